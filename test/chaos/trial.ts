// One trial: fault-free outcomes, then load and faults together, then the check.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { seeded } from "../support/paired.ts";
import { cases, type CaseName } from "./cases.ts";
import type { FaultName } from "./faults.ts";
import { check, keySightings } from "./invariants.ts";
import { createLoad, type Load } from "./load.ts";
import { observeEvidence, observeState, observeTexts } from "./observe.ts";
import { strike, type Recovery } from "./recovery.ts";
import type { Stage } from "./stage.ts";

export interface Plan {
  seed: number;
  faults: FaultName[];
  /** The load goes on until there have been this many runs, and the faults are over. */
  runs: number;
  perSecond: number;
  /** No fault is struck after this many, and the trial counts as cut short. */
  minutes: number;
  onRecovery?: (recovery: Recovery) => void;
}

/** The values that a stage needs for a trial: a database volume that can be filled. */
export const trialValues = { postgres: { storageClassName: "bounded", storage: "768Mi" } };

/** What takes longer than this is stuck. */
const patienceMs = 180_000;

function inTime<T>(what: string, work: Promise<T>) {
  const late = sleep(patienceMs, undefined, { ref: false }).then(() => Promise.reject(new Error(`${what} is stuck.`)));
  return Promise.race([work, late]);
}

/** Runs each case once. An outcome that is wrong already would make every comparison with it empty. */
export async function faultFreeOutcomes(load: Load) {
  const firsts = Object.keys(cases).map((name) => load.submit(name as CaseName, "REST").submission);
  await inTime("A fault-free run", load.drained());
  for (const { case: name, firstOutcome = "{}", refusal } of firsts) {
    const { phase, verdict } = JSON.parse(firstOutcome);
    if (phase !== "Succeeded" || verdict !== cases[name].verdict) {
      throw new Error(`Without a fault, ${name} gave ${refusal ?? firstOutcome}`);
    }
  }
  return Object.fromEntries(firsts.map((first) => [first.case, first.firstOutcome!]));
}

export async function runTrial(stage: Stage, plan: Plan) {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  using _ = { [Symbol.dispose]: () => stop.abort() };
  const load = createLoad(stage, stop.signal);
  const { submissions } = load;
  const expected = await faultFreeOutcomes(load);

  const random = seeded(plan.seed + 1);
  const scene = { ...stage, load, pick: <T>(values: T[]) => values[Math.floor(random() * values.length)]! };
  const recoveries: Recovery[] = [];
  let [striking, halted] = [true, ""];
  const enough = () => !striking && (Boolean(halted) || submissions.length >= plan.runs);
  const flowing = load.flow(plan.perSecond, seeded(plan.seed), enough);
  const end = Date.now() + 60_000 * plan.minutes;
  try {
    for (const fault of plan.faults) {
      if (Date.now() > end) throw new Error(`The ${plan.minutes} minutes are up.`);
      const recovery = await inTime(`The recovery from "${fault}"`, strike(fault, scene));
      recoveries.push(recovery);
      plan.onRecovery?.(recovery);
    }
  } catch (error) {
    // The check still runs, and says what is stuck.
    halted = `After ${recoveries.length} faults: ${String(error)}`;
  }
  striking = false;
  await flowing;

  const look = async () => ({ submissions, expected, ...(await observeState(stage)) });
  const deadline = Date.now() + patienceMs;
  await inTime("A run", load.drained()).catch((error) => (halted ||= String(error)));
  let state = await look();
  for (; Date.now() < deadline && Object.values(check(state)).flat().length > 0; state = await look())
    await sleep(1000);
  const ids = state.runs.filter(({ finished }) => finished).map(({ id }) => id);
  const [evidence, texts] = await Promise.all([observeEvidence(stage, ids), observeTexts(stage)]);
  const breaches = check({ ...state, evidence, keySightings: keySightings(texts, stage.modelKeys) });
  return { ...state, recoveries, retried: load.retried, breaches, halted, texts };
}
export type Trial = Awaited<ReturnType<typeof runTrial>>;
