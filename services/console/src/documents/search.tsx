import type { SearchResult } from "@runassay/core";
import type { ReactNode } from "react";
import useSWR from "swr";
import { useLocation, useSearchParams } from "wouter";
import { useAction } from "../data/action.ts";
import { client } from "../data/client.ts";
import { Field, Form } from "../parts/form.tsx";
import { Loaded, Problem } from "../parts/loaded.tsx";
import { Empty, Section } from "../parts/page.tsx";
import { PassageLink } from "./passage.tsx";

function Hits({ collection, hits, notice }: SearchResult & { collection: string }): ReactNode {
  if (hits.length === 0) return <Empty title="No passage matches">Try other words.</Empty>;
  return (
    <>
      {notice && <p className="note doubt">Only the words were matched, not their meaning. {notice}</p>}
      <ol className="card flush divided">
        {hits.map((hit) => (
          <li key={hit.passageId} className="stack tight">
            <PassageLink collection={collection} passage={{ ...hit, end: hit.start + hit.text.length }} />
            <p className="prose">{hit.text.trim().replaceAll(/\n\s*\n/g, "\n")}</p>
          </li>
        ))}
      </ol>
    </>
  );
}

function Results({ collection, query }: { collection: string; query: string }): ReactNode {
  const [, navigate] = useLocation();
  const found = useSWR(["search", collection, query], () => client.knowledge.search(collection, { query, limit: 10 }));
  const ask = useAction(async () =>
    navigate(`/runs/${(await client.submit({ ask: { question: query, collection } })).id}`),
  );
  const button = (
    <button type="button" aria-disabled={ask.busy} onClick={() => ask.start()}>
      Have a model answer this
    </button>
  );
  return (
    <Section title="Passages" aside={button}>
      <Problem error={ask.error} />
      <Loaded from={found}>{(result) => <Hits {...result} collection={collection} />}</Loaded>
    </Section>
  );
}

/** The query is kept in the address, so that Back returns to its results. */
export function Search({ collection }: { collection: string }): ReactNode {
  const [params, setParams] = useSearchParams();
  const query = params.get("q") ?? "";
  return (
    <>
      <Form submit="Search" act={async (field) => setParams({ q: field("q") })} keep inline>
        <Field label="Words, or a question" name="q" type="search" defaultValue={query} maxLength={4096} required />
      </Form>
      {query && <Results key={query} collection={collection} query={query} />}
    </>
  );
}
