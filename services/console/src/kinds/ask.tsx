import type { AskResult, Citation, Run } from "@runassay/core";
import type { ReactNode } from "react";
import useSWRImmutable from "swr/immutable";
import * as z from "zod";
import { client } from "../data/client.ts";
import { PassageLink, useDocument } from "../documents/passage.tsx";
import { Facts } from "../parts/facts.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Section } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { counted } from "../parts/text.tsx";
import { type Step, TimeLine } from "./time-line.tsx";

/** Characters of the source on each side of a quote. */
const context = 160;

const Asked = z.object({ question: z.string(), collection: z.string() });

/** A run holds no spec, but its receipt states the question. The page checks that receipt further down. */
async function askedIn(runId: string): Promise<z.output<typeof Asked>> {
  const { payload } = await client.getReceipt(runId);
  const bytes = Uint8Array.from(atob(payload), (character) => character.charCodeAt(0));
  return Asked.parse(JSON.parse(new TextDecoder().decode(bytes)).predicate.conditions);
}

/** The rest of a quote's paragraph, cut at a word if it is long. */
function around(text: string, { start, end }: Citation): { before: string; after: string } {
  const [before = ""] = text
    .slice(Math.max(0, start - context), start)
    .split(/\n\s*\n/)
    .slice(-1);
  const [after = ""] = text.slice(end, end + context).split(/\n\s*\n/);
  return {
    before: before.length === context ? before.replace(/^\S*\s/, "… ") : before,
    after: after.length === context ? after.replace(/\s\S*$/, " …") : after,
  };
}

function Source({ collection, citation }: { collection: string; citation: Citation }): ReactNode {
  const { documentId, digest, quote } = citation;
  const { data, error } = useDocument(collection, documentId);
  const text = data?.digest === digest ? data.text : "";
  const { before, after } = around(text, citation);
  return (
    <div className="stack tight">
      <PassageLink collection={collection} passage={citation} />
      <blockquote>
        {before}
        <mark>{quote}</mark>
        {after}
      </blockquote>
      {data && !text && <p className="muted">The document has changed since, so only the quote is shown.</p>}
      {Boolean(error) && <p className="muted">The document cannot be read now, so only the quote is shown.</p>}
    </div>
  );
}

/** The answer's text, with each [1] as a link to its source. */
function withMarks({ answer, citations }: AskResult): ReactNode {
  return answer?.split(/(\[\d+\])/).map((part, index) => {
    const number = index % 2 === 1 ? Number(part.slice(1, -1)) : 0;
    if (!citations[number - 1]) return part;
    return (
      <a key={index} href={`#source-${number}`} aria-label={`Source ${number}`}>
        {part}
      </a>
    );
  });
}

function stepsOf({ calls, searches }: AskResult): Step[] {
  const turns = calls.map((call, index): Step => {
    const { provider, model, status, inputTokens, outputTokens } = call;
    const dependsOn = searches.flatMap(({ iteration }, at) => (iteration === index ? [`search ${at}`] : []));
    const detail = <Facts of={{ provider, model, status, inputTokens, outputTokens }} />;
    return { ...call, label: `Turn ${index + 1}`, note: model, tone: "busy", dependsOn, detail };
  });
  return turns.concat(
    searches.map(({ query, hits, iteration, ...times }, at) => ({
      ...times,
      id: `search ${at}`,
      label: query,
      note: counted(hits, "passage"),
      tone: "plain",
      dependsOn: [calls[iteration - 1]?.id ?? ""],
      detail: <p className="muted">This search found {counted(hits, "passage")}.</p>,
    })),
  );
}

export function AskView({ run, result }: { run: Run; result: AskResult }): ReactNode {
  const asked = useSWRImmutable(["asked", run.id], () => askedIn(run.id));
  return (
    <>
      <Section title="Answer">
        <div className="card stack">
          <strong>{asked.data?.question}</strong>
          <p className="prose">{withMarks(result) ?? "No answer was found in the documents."}</p>
        </div>
      </Section>
      {result.citations.length > 0 && (
        <Section title="Sources" about="Each quote was found word for word in its document.">
          <Loaded from={asked}>
            {({ collection }) => (
              <ol className="card flush divided sources">
                {result.citations.map((citation, index) => (
                  <li key={index} id={`source-${index + 1}`}>
                    <span className="muted">[{index + 1}]</span>
                    <Source collection={collection} citation={citation} />
                  </li>
                ))}
              </ol>
            )}
          </Loaded>
        </Section>
      )}
      <Section title="Time line">
        <TimeLine steps={stepsOf(result)} />
        <Table
          rows={result.tasks}
          columns={{
            "Sub-question": ({ description }) => description,
            "Unchecked note": ({ result: note }) => note ?? "Left open",
          }}
        />
      </Section>
    </>
  );
}
