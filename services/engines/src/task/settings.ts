import { parseInput } from "@runassay/core";
import * as z from "zod";

const Share = z.coerce.number().min(0).max(1);
const Count = z.coerce.number().int().min(1);

const Knobs = z.object({
  ROUTER_ACCURACY_GATE: z.enum(["point", "wilson"]).default("point"),
  ROUTER_RETRAIN_WINDOW: Count.default(50),
  ROUTER_MIN_LOO_ACCURACY: Share.default(0.7),
  ROUTER_MIN_POSTERIOR: Share.default(0.6),
  ROUTER_QUALITY_FLOOR: Share.default(0.5),
  ROUTER_USE_QUALITY_WEIGHTS: z.stringbool().default(true),
  ROUTER_USE_FAILURE_EVIDENCE: z.stringbool().default(false),
  ROUTER_EXPLORATION_RATE: Share.default(0),
  ROUTER_MAX_OBSERVATIONS: Count.max(20_000).default(5000),
  ROUTER_CV: z.enum(["loo", "kfold"]).default("loo"),
  ROUTER_KFOLD_K: Count.min(2).default(5),
  ROUTER_PASS_RATE_CREDIT: z.stringbool().default(false),
  PAPER_SEMANTIC_WEIGHT: Share.default(0.35),
  TASK_EMBEDDING_MODEL: z.string().optional(),
});

/** The administrator's knobs, each a variable with the prefix RUNASSAY_. */
export type Settings = z.output<typeof Knobs>;

export function settingsOf(env: NodeJS.ProcessEnv): Settings {
  const given = Object.keys(Knobs.shape).map((name) => [name, env[`RUNASSAY_${name}`]?.trim() || undefined]);
  return parseInput(Knobs, Object.fromEntries(given), "RUNASSAY_*");
}
