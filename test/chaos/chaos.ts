// `make chaos`. It ends with status 1 if an invariant breaks, and then keeps the logs and the database's dump.
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { seeded, shuffled } from "../support/paired.ts";
import { faults, type FaultName } from "./faults.ts";
import { printTrial } from "./report.ts";
import { withStage } from "./stage.ts";
import { runTrial, trialValues } from "./trial.ts";

const { values: flags } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    faults: { type: "string", default: "100" },
    runs: { type: "string", default: "2000" },
    rate: { type: "string", default: "3" },
    minutes: { type: "string", default: "30" },
    /** A pattern for the names of the faults to strike. */
    only: { type: "string", default: "" },
    /** More values for the chart, as JSON. */
    values: { type: "string", default: "{}" },
  },
});
const [seed, count] = [Number(flags.seed), Number(flags.faults)];

const names = (Object.keys(faults) as FaultName[]).filter((name) => new RegExp(flags.only, "i").test(name));
if (names.length === 0) throw new Error(`--only matches none of: ${Object.keys(faults).join("; ")}`);
const random = seeded(seed);
const deck: FaultName[] = [];
while (deck.length < count) {
  // One of each comes first, so that a short trial misses none.
  const repeats = names.flatMap((name) => Array(faults[name].share - 1).fill(name));
  deck.push(...shuffled(names, random), ...shuffled(repeats, random));
}

await withStage("chaos", [trialValues, JSON.parse(flags.values)], async (stage) => {
  const trial = await runTrial(stage, {
    seed,
    faults: deck.slice(0, count),
    runs: Number(flags.runs),
    perSecond: Number(flags.rate),
    minutes: Number(flags.minutes),
    onRecovery({ fault, ...seconds }) {
      const times = Object.entries(seconds).flatMap(([name, value]) => (value ? [`${name} ${value.toFixed(1)}`] : []));
      console.error(`${new Date().toISOString().slice(11, 19)} ${fault}: ${times.join(", ")}`);
    },
  });
  console.log(`Seed ${seed}, ${(process.uptime() / 60).toFixed(1)} minutes.\n`);
  printTrial(trial);
  if (!trial.halted && Object.values(trial.breaches).flat().length === 0) return;
  const folder = mkdtempSync(join(tmpdir(), "runassay-chaos-"));
  for (const [name, text] of trial.texts) writeFileSync(join(folder, name), text);
  console.log(`The logs and the database are in ${folder}.`);
  process.exitCode = 1;
});
