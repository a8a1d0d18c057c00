// Sends input past each limit to `runassay serve`, under a memory cap, and times each refusal.
// `--all` prints every refusal, with its words, and `--only PATTERN` chooses limits by name.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { limits } from "@runassay/core";
import { createKey, startServer } from "../support/cli.ts";
import { excesses, isClear } from "../support/excesses.ts";
import { tempFolder } from "../support/folders.ts";
import { cpuMs, peakMb, timed } from "./lib/measure.ts";
import { atLeast, atMost, shown, table } from "./lib/report.ts";

const { all, only = "" } = parseArgs({
  options: { data: { type: "string" }, all: { type: "boolean" }, only: { type: "string" } },
}).values;
/** As the chart caps a service. */
const capMb = 1024;

using folder = tempFolder();
const home = join(folder.path, "home");
const env = {
  RUNASSAY_EMBEDDINGS: "none",
  RUNASSAY_PROXY_HOPS: "1",
  NODE_OPTIONS: `--max-old-space-size=${capMb / 2}`,
};
await using server = await startServer({ home, env });
const { url } = server;
const door = { url, key: await createKey(home), folder: folder.path };
const pid = server.child.pid!;
// The heap has half of the cap. This holds the whole process to it, as a kubelet would.
using _cap = setInterval(() => server.child.kill(0) && peakMb(pid) > capMb && server.child.kill("SIGKILL"), 50);
// A command is a child of this process.
const spent = () => cpuMs(pid) + cpuMs(process.pid, true) - cpuMs(process.pid);

const refusals = [];
for (const excess of excesses.filter(({ limit }) => new RegExp(only).test(limit))) {
  const send = await excess.prepare(door);
  const before = spent();
  const { value: answer, wall } = await timed(() => send().catch((error) => String(error.cause ?? error)));
  if (!(await fetch(`${url}/healthz`).catch(() => undefined)))
    throw new Error(`The server died of ${excess.limit}:\n${server.output.stderr.slice(-2000)}`);
  refusals.push({ ...excess, answer, wall, cpu: spent() - before, clear: isClear(excess, answer) });
}

const slowest = refusals.toSorted((a, b) => b.wall - a.wall);
table(
  all ? "Refusals" : "The slowest refusals, and any that is unclear",
  slowest
    .filter(({ clear }, rank) => all || rank < 8 || !clear)
    .map(({ limit, what, wall, cpu, answer, clear }) => ({
      Limit: `\`${limit}\``,
      Input: what,
      Time: shown(wall, "ms"),
      CPU: shown(cpu, "ms"),
      ...((all || !clear) && { Answer: answer.replaceAll(/\s+/g, " ").slice(0, 240) }),
    })),
);
const untried = Object.keys(limits).filter((name) => !refusals.some(({ limit }) => limit === name));
table(`${refusals.length} inputs past ${Object.keys(limits).length - untried.length} limits`, [
  atLeast("Refusals that state the limit", refusals.filter(({ clear }) => clear).length, refusals.length),
  atMost("The slowest refusal", slowest[0].wall, 1000, "ms"),
  atMost("The server's peak memory", peakMb(pid), capMb, "MiB"),
]);
console.log(`Not tried, as they bound a run's work, a stored value or a rare input: ${untried.join(", ")}.`);
