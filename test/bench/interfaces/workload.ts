import type { Run, RunSpecInput } from "@runassay/core";

/** How often each figure is taken. The table shows the median. */
export const rounds = Number(process.env.ROUNDS ?? 3);

/** One row of the table. */
export interface Workload {
  input: string;
  /** The same work without runassay. */
  baselineMs: number;
  /** Documents that the runs search. */
  corpus?: { collection: string; documents: object[] };
  spec(): RunSpecInput;
  /** Throws unless the run's result is right. */
  check(run: Run & { result: any; items: any[] }): void;
}

export type Generate = (random: () => number, size: "small" | "large") => Workload | Promise<Workload>;

export const below = (random: () => number, bound: number) => Math.floor(bound * random());
export const times = <T>(length: number, make: (at: number) => T) => Array.from({ length }, (_, at) => make(at));
