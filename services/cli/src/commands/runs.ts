import { text } from "node:stream/consumers";
import { limits, parseInput, Phase, type RunEvent, type RunSummary } from "@runassay/core";
import { followRun } from "../follow.ts";
import { columns, print, printable, printJson, type GlobalOptions } from "../output.ts";
import { concludeWith, printRun } from "../run-text.ts";
import { openSession } from "../session.ts";

export async function list(options: GlobalOptions & { kind?: string; phase?: string; limit: number }): Promise<void> {
  const typed = Phase.options.find((name) => name.toLowerCase() === options.phase?.toLowerCase());
  const filter = {
    kind: options.kind?.toLowerCase(),
    phase: parseInput(Phase.optional(), typed ?? options.phase, "--phase"),
  };
  await using session = await openSession();
  const runs: RunSummary[] = [];
  for (let cursor: string | undefined; runs.length < options.limit;) {
    const limit = Math.min(options.limit - runs.length, limits.listPageRuns);
    const page = await session.api.listRuns({ ...filter, cursor, limit });
    runs.push(...page.runs);
    if (!(cursor = page.nextCursor)) break;
  }
  print(options, { runs }, () => {
    if (runs.length === 0) return "No runs.";
    const rows = runs.map((run) => [run.id, run.kind, run.phase, run.verdict ?? "", run.createdAt, run.summary]);
    return columns([["ID", "KIND", "PHASE", "VERDICT", "CREATED", "SUMMARY"], ...rows]);
  });
}

export async function get(id: string, options: GlobalOptions): Promise<void> {
  await using session = await openSession();
  await printRun(await session.api.getRun(id), options);
}

export async function wait(id: string, options: GlobalOptions & { timeout?: number }): Promise<void> {
  await using session = await openSession();
  await concludeWith(await followRun(session, id, options.timeout), options);
}

export async function cancel(id: string, options: GlobalOptions): Promise<void> {
  await using session = await openSession();
  await printRun(await session.api.cancelRun(id), options);
}

export async function logs(id: string, { json }: GlobalOptions): Promise<void> {
  await using session = await openSession();
  const { api } = session;
  const events: RunEvent[] = [];
  for (let page; (page = await api.listEvents(id, { after: events.at(-1)?.sequence })).length > 0;)
    events.push(...page);
  const texts: Record<string, string> = {};
  for (const { name } of await api.listArtifacts(id)) {
    if (name.startsWith("logs/")) texts[name] = await text(api.readArtifact(id, name));
  }
  if (json) return printJson({ events, logs: texts });
  console.log(columns(events.map(({ at, type, message }) => [at, type, message])));
  for (const [name, content] of Object.entries(texts))
    console.log(printable(`\n==> ${name} <==\n${content.trimEnd()}`));
}
