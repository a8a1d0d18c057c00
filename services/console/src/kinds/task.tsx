import type { TaskCheck, TaskNode, TaskResult, TaskVote } from "@runassay/core";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Tone } from "../parts/badge.tsx";
import { Facts } from "../parts/facts.tsx";
import { Fold } from "../parts/fold.tsx";
import { Section } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { counted, inWords, Output } from "../parts/text.tsx";
import { Patch } from "./diff.tsx";
import { type Step, TimeLine } from "./time-line.tsx";
import type { ViewProps } from "./view.ts";

const percent = (share: number): string => `${Math.floor(100 * share)}%`;

const callTones: Record<TaskNode["status"], Tone> = {
  complete: "busy",
  truncated: "doubt",
  refused: "doubt",
  empty: "doubt",
  failed: "bad",
  skipped: "plain",
};

function callStep(node: TaskNode): Step {
  const { id, role, status, provider, model, dependsOn, error, text, inputTokens, outputTokens } = node;
  const facts = {
    role,
    status,
    model: `${provider} ${model}`,
    after: dependsOn.join(", ") || undefined,
    tokens: `${inputTokens} in, ${outputTokens} out`,
  };
  const detail = (
    <>
      <Facts of={facts} />
      {error && <p className="note bad">{error.message}</p>}
      {text && <Output>{text}</Output>}
      {node.textTruncated && <p className="muted">The artifact replies.json has all of it.</p>}
    </>
  );
  return { ...node, label: id, note: status === "complete" ? model : status, tone: callTones[status], detail };
}

function checkStep(check: TaskCheck, index: number): Step {
  const { name, nodes, status, summary, runId } = check;
  const detail = (
    <>
      <Facts of={{ status, judged: nodes.join(", "), summary }} />
      {runId && <Link href={`/runs/${runId}`}>Open its run</Link>}
    </>
  );
  const tone = status === "PASS" ? "good" : status === "FAIL" ? "bad" : "doubt";
  return {
    ...check,
    id: `check ${index}`,
    label: name === "verify_patch" ? `Tests of ${nodes[0]}` : inWords(name),
    note: inWords(status),
    tone,
    dependsOn: nodes,
    detail,
  };
}

function Answer({ result }: { result: TaskResult }): ReactNode {
  const { answer, text, abstained, confidence, confidenceNote, textTruncated } = result;
  return (
    <Section title="Answer">
      <div className="card stack">
        {abstained && <p className="note doubt">The run held its answer back, as it was not confident enough.</p>}
        {answer !== null && <strong className="figure">{answer}</strong>}
        {text !== null && <p className="prose">{text}</p>}
        {textTruncated && <p className="muted">The artifact output.txt has all of it.</p>}
        <p className="muted">
          <strong>{confidence === null ? "No confidence is given." : `${percent(confidence)} confident.`}</strong>{" "}
          {confidenceNote}
        </p>
      </div>
    </Section>
  );
}

function Votes({ result: { votes, nodes } }: { result: TaskResult }): ReactNode {
  const total = votes.reduce((sum, { count }) => sum + count, 0);
  const modelOf = (id: string): string => nodes.find((node) => node.id === id)?.model ?? id;
  return (
    <Section title="Votes">
      <Table
        rows={votes}
        columns={{
          Answer: ({ answer }) => <strong>{answer}</strong>,
          Votes: ({ count }) => (
            <div className="stack tight">
              {count} of {total}
              <div className="meter">
                <span className="busy" style={{ flexGrow: count }} />
                {count < total && <span style={{ flexGrow: total - count }} />}
              </div>
            </div>
          ),
          From: (vote) => [...new Set(vote.nodes.map(modelOf))].join(", "),
          ...(votes.some(({ probability }) => probability !== null) && {
            "Chance it is right": ({ probability }: TaskVote) => probability !== null && percent(probability),
          }),
        }}
      />
    </Section>
  );
}

export function TaskView({ result, ...view }: ViewProps & { result: TaskResult }): ReactNode {
  const { nodes, checks, votes, topology, route, usage, synthesisModeUsed, consistency, decision, correctnessWall } =
    result;
  const { verdict, blockers, advisories, evidenceNotes } = correctnessWall;
  const cost = usage.costUsd === null ? "" : `, $${usage.costUsd.toFixed(4)}`;
  const about = `${inWords(topology)}: ${counted(usage.calls, "call")}, ${counted(usage.inputTokens + usage.outputTokens, "token")}${cost}. Choose a step to read it.`;
  return (
    <>
      {result.verificationSource !== "verify_engine" && <Answer result={result} />}
      <Patch {...view} />
      {votes.length > 0 && <Votes result={result} />}
      <Section title="Time line" about={about}>
        <TimeLine steps={[...nodes.map(callStep), ...checks.map(checkStep)]} />
        <div className="card flush">
          <Fold summary="How it was routed and combined">
            <Facts of={{ topology, ...route, synthesisModeUsed, consistency }} />
          </Fold>
          <Fold summary="Advice, which selects and authorises nothing">
            <Facts of={{ decision, correctnessWall: verdict }} />
            {[...blockers, ...advisories, ...evidenceNotes].map((note, index) => (
              <p key={index}>{note}</p>
            ))}
          </Fold>
        </div>
      </Section>
    </>
  );
}
