// How long the command line takes to start, beside a bare Node. Run `make build` first.
import { execFileSync } from "node:child_process";
import { bin, cliEnv } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { median, timed } from "./lib/measure.ts";
import { atMost, figure, table } from "./lib/report.ts";

const rounds = 21;
using folder = tempFolder({ "empty.js": "" });
const env = cliEnv({ home: `${folder.path}/home` });
const commands = [[`${folder.path}/empty.js`], [bin, "--help"], [bin, "runs", "list"]];

const times = commands.map((): number[] => []);
for (let round = 0; round < rounds; round++) {
  for (const [at, args] of commands.entries()) {
    times[at].push((await timed(() => execFileSync(process.execPath, args, { env }))).wall);
  }
}
const [bare, help, list] = times.map(median);
table(`Start-up: medians of ${rounds}, in turns`, [
  figure("Node on an empty script", bare, "ms"),
  figure("`runassay --help`", help, "ms"),
  atMost("`runassay --help`, against Node", help / bare, 2, "times"),
  figure("`runassay runs list`, which opens the data folder", list, "ms"),
]);
