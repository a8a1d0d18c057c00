import { type TestChange, type TestRun, VerifyResult } from "@runassay/core";
import type { ReactNode } from "react";
import { Badge, type Tone } from "../parts/badge.tsx";
import { Fold } from "../parts/fold.tsx";
import { Icon, type IconName } from "../parts/icon.tsx";
import { Section } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { counted, duration, inWords, Output } from "../parts/text.tsx";
import { ReadArtifact } from "../runs/artifacts.tsx";
import { Patch } from "./diff.tsx";
import type { ViewProps } from "./view.ts";

type Tally = Pick<TestRun, "passed" | "failed" | "skipped">;

const outcomes: Record<TestChange["base"], [Tone, IconName]> = {
  passed: ["good", "check"],
  failed: ["bad", "cross"],
  skipped: ["plain", "dash"],
  absent: ["plain", "dash"],
};

const changeTones: Record<TestChange["change"], Tone> = {
  broken: "bad",
  failing: "bad",
  flaky: "doubt",
  lost: "doubt",
  removed: "doubt",
  fixed: "good",
  added: "good",
};

const trees: Record<TestRun["tree"], string> = {
  base: "The base",
  "patched-code": "The patched code, under the base's tests",
  patched: "The patched tree as it is",
  "new-tests": "The patch's new tests, on the base",
};

function tallyText({ passed, failed, skipped }: Tally): string {
  return `${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`;
}

function TallyCard({ title, tally }: { title: string; tally: Tally }): ReactNode {
  return (
    <div className="card stack tight">
      <span className="muted">{title}</span>
      <strong className="figure">{tallyText(tally)}</strong>
      <div className="meter">
        {(["passed", "failed", "skipped"] as const).map(
          (status) =>
            tally[status] > 0 && (
              <span key={status} className={outcomes[status][0]} style={{ flexGrow: tally[status] }} />
            ),
        )}
      </div>
    </div>
  );
}

function Outcome({ status }: { status: TestChange["base"] }): ReactNode {
  const [tone, icon] = outcomes[status];
  return (
    <span className={`toned ${tone}`}>
      <Icon name={icon} /> {status}
    </span>
  );
}

function Tests({ result }: { result: VerifyResult }): ReactNode {
  const base = result.runs.findLast(({ tree }) => tree === "base");
  return (
    <Section title="Tests" about={result.changes.length === 0 && "No test changed its outcome."}>
      <div className="tiles">
        {base && <TallyCard title="Before the patch" tally={base} />}
        <TallyCard title="After the patch" tally={result.counts} />
        {result.hidden && <TallyCard title="Hidden tests" tally={result.hidden} />}
      </div>
      <Table
        rows={result.changes}
        columns={{
          Test: ({ test, file, message }) => (
            <div className="stack tight">
              <span>
                <strong>{test}</strong> <code className="muted">{file}</code>
              </span>
              {message && <Output>{message.trim()}</Output>}
            </div>
          ),
          Before: (test) => <Outcome status={test.base} />,
          After: (test) => <Outcome status={test.patched} />,
          Change: ({ change }) => <Badge tone={changeTones[change]}>{inWords(change)}</Badge>,
        }}
      />
      {result.changesLeftOut > 0 && (
        <p className="muted">The artifact tests.json has {counted(result.changesLeftOut, "more change")}.</p>
      )}
      {result.putBack.length > 0 && (
        <p className="muted">
          The patched code was judged by the base's version of the tests in <code>{result.putBack.join(", ")}</code>.
        </p>
      )}
    </Section>
  );
}

function TestRuns({ run, artifacts, runs }: ViewProps & { runs: TestRun[] }): ReactNode {
  return (
    <Section title="Test output">
      <div className="card flush">
        {runs.map((each, index) => {
          const log = artifacts.find(({ name }) => name === each.log);
          const summary = (
            <>
              {trees[each.tree]}
              {runs.findIndex(({ tree }) => tree === each.tree) < index && ", again"}
              <span className="end muted">
                {tallyText(each)} · {each.ending} · {each.cached ? "cached" : duration(each.durationMs)}
              </span>
            </>
          );
          return (
            <Fold key={index} summary={summary}>
              {log ? (
                <ReadArtifact runId={run.id} artifact={log}>
                  {(text) => <Output>{text}</Output>}
                </ReadArtifact>
              ) : (
                <p className="muted">This run kept no output of it.</p>
              )}
            </Fold>
          );
        })}
      </div>
    </Section>
  );
}

export function VerifyView({ run, artifacts }: ViewProps): ReactNode {
  const result = VerifyResult.safeParse(run.result).data;
  return (
    <>
      {result && <Tests result={result} />}
      <Patch {...{ run, artifacts }} />
      {result && <TestRuns {...{ run, artifacts }} runs={result.runs} />}
    </>
  );
}
