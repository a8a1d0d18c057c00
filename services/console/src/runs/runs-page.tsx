import { kinds, Phase, type RunFilter, type RunSummary } from "@runassay/core";
import { type ReactNode, useCallback } from "react";
import { Link, useSearchParams } from "wouter";
import { client } from "../data/client.ts";
import { useLive } from "../data/live.ts";
import { Choice } from "../parts/form.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Empty, Page } from "../parts/page.tsx";
import { Pager } from "../parts/pager.tsx";
import { duration, When } from "../parts/text.tsx";
import { FirstRun } from "./first-run.tsx";
import { headline, phases, StatusBadge, tookMs } from "./status.tsx";

const limit = 50;

function RunRow({ run }: { run: RunSummary }): ReactNode {
  const took = tookMs(run);
  return (
    <li>
      <Link href={`/runs/${run.id}`}>
        <StatusBadge run={run} />
        <span className="summary">{headline(run)}</span>
        <span className="origin muted">
          {run.kind} · <code>{run.id}</code>
        </span>
        <span className="times muted">
          <When at={run.createdAt} />
          <span>{took !== undefined && duration(took)}</span>
        </span>
      </Link>
    </li>
  );
}

/** The newest page is live. Older ones are read once. */
function RunList({ kind, phase, cursor, setCursor }: RunFilter & { setCursor: (cursor?: string) => void }): ReactNode {
  const page = useLive(
    useCallback(
      async function* (signal: AbortSignal) {
        if (cursor) yield await client.listRuns({ kind, phase, limit, cursor });
        else yield* client.watchRuns({ kind, phase, limit, signal });
      },
      [kind, phase, cursor],
    ),
  );
  const nothing = (kind ?? phase ?? cursor) ? <Empty title="No run matches" /> : <FirstRun />;
  return (
    <Loaded from={page}>
      {({ runs, nextCursor }) => (
        <>
          {runs.length === 0 ? (
            nothing
          ) : (
            <ul className="runs card flush" aria-label="Runs">
              {runs.map((run) => (
                <RunRow key={run.id} run={run} />
              ))}
            </ul>
          )}
          <Pager {...{ cursor, nextCursor, setCursor }} />
        </>
      )}
    </Loaded>
  );
}

export function RunsPage(): ReactNode {
  const [query, setQuery] = useSearchParams();
  const [kind, cursor] = [query.get("kind") ?? undefined, query.get("cursor") ?? undefined];
  const phase = Phase.safeParse(query.get("phase")).data;
  const changed = (change: Record<string, string | undefined>): URLSearchParams =>
    new URLSearchParams(
      Object.entries({ kind, phase, ...change }).flatMap(([name, value]) => (value ? [[name, value]] : [])),
    );

  const filters = (
    <>
      <Choice
        label="Kind"
        value={kind ?? ""}
        onChange={({ target }) => setQuery(changed({ kind: target.value }))}
        options={[["", "All"], ...Object.keys(kinds).map((name): [string, string] => [name, name])]}
      />
      <Choice
        label="Phase"
        value={phase ?? ""}
        onChange={({ target }) => setQuery(changed({ phase: target.value }))}
        options={[["", "All"], ...Phase.options.map((name): [string, string] => [name, phases[name][0]])]}
      />
    </>
  );
  return (
    <Page title="Runs" about="From every client, as they happen." aside={filters}>
      <RunList
        key={query.toString()}
        {...{ kind, phase, cursor }}
        setCursor={(next) => setQuery(changed({ cursor: next }))}
      />
    </Page>
  );
}
