import { type Artifact, isFinished, type Run, type RunEvent } from "@runassay/core";
import { type ReactNode, useCallback } from "react";
import { Link } from "wouter";
import { client } from "../data/client.ts";
import { useLive } from "../data/live.ts";
import { KindView } from "../kinds/kind-view.tsx";
import { Boundary } from "../parts/boundary.tsx";
import { Fold } from "../parts/fold.tsx";
import { Danger } from "../parts/form.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Page, Section } from "../parts/page.tsx";
import { counted, duration, inWords, When } from "../parts/text.tsx";
import { RunReceipt } from "../receipts/run-receipt.tsx";
import { Artifacts } from "./artifacts.tsx";
import { Findings } from "./findings.tsx";
import { Banner, headline, tookMs } from "./status.tsx";

interface Watched {
  run: Run;
  artifacts: Artifact[];
  events: RunEvent[];
}

/** The whole run, again after each batch of its events. */
async function* watchRun(id: string, signal: AbortSignal): AsyncIterable<Watched> {
  let events: RunEvent[] = [];
  for (let waitSeconds = 0; ; waitSeconds = 25) {
    const fresh = await client.listEvents(id, { after: events.at(-1)?.sequence, waitSeconds, signal });
    events = [...events, ...fresh];
    const run = await client.getRun(id, { signal });
    yield { run, events, artifacts: await client.listArtifacts(id) };
    if (isFinished(run.phase) && (fresh.length === 0 || fresh.at(-1)?.type === "finished")) return;
  }
}

function History({ run, events }: Watched): ReactNode {
  return (
    <Section title="History">
      <div className="card flush">
        <Fold summary={counted(events.length, "event")} open={!isFinished(run.phase)}>
          <ol className="events">
            {events.map(({ sequence, at, message, done, total }) => (
              <li key={sequence}>
                <span className="muted">{duration(Date.parse(at) - Date.parse(run.createdAt))}</span>
                <span>{total ? `${message} (${done} of ${total})` : message}</span>
              </li>
            ))}
          </ol>
        </Fold>
      </div>
    </Section>
  );
}

function About({ run }: { run: Run }): ReactNode {
  const took = tookMs(run);
  return (
    <>
      <code>{run.id}</code> · <When at={run.createdAt} />
      {took !== undefined && ` · took ${duration(took)}`}
      {run.attempt > 1 && ` · attempt ${run.attempt}`}
      {run.parentId && (
        <>
          {" · "}
          <Link href={`/runs/${run.parentId}`}>part of another run</Link>
        </>
      )}
    </>
  );
}

export function RunPage({ id }: { id: string }): ReactNode {
  const live = useLive(useCallback((signal: AbortSignal) => watchRun(id, signal), [id]));
  const known = live.data?.run;
  const cancel = known && !isFinished(known.phase) && (
    <Danger ask="Cancel this run?" act={() => client.cancelRun(id)}>
      Cancel the run
    </Danger>
  );
  return (
    <Page title={known ? `${inWords(known.kind)} run` : "Run"} about={known && <About run={known} />} aside={cancel}>
      <Loaded from={live}>
        {({ run, artifacts, events }) => (
          <>
            <Banner run={run}>{headline(run)}</Banner>
            <Findings findings={run.findings} />
            <Boundary>
              <KindView run={run} artifacts={artifacts} />
            </Boundary>
            {isFinished(run.phase) && <RunReceipt run={run} />}
            <Artifacts runId={id} artifacts={artifacts} />
            <History {...{ run, artifacts, events }} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
