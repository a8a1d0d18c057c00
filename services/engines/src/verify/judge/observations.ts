import { merge, type Outcome } from "../outcome.ts";
import type { Split } from "../trees/split.ts";
import type { Trials } from "../trials.ts";
import type { Outcomes } from "./evidence.ts";

type Side = keyof Outcomes;

/** The outcomes of the base, the patched code and the patched tree. Equal trees run once, and share theirs. */
export class Observations {
  readonly #trials: Trials;
  readonly #split: Split;
  /** The side whose runs stand for the patched code's. */
  readonly #codeSide: Side;
  #outcomes: Outcomes;

  private constructor(trials: Trials, split: Split, base: Outcome) {
    this.#trials = trials;
    this.#split = split;
    const unchanged = split.code.changes.size === 0;
    this.#codeSide = unchanged ? "base" : split.code.digest() === split.patched.digest() ? "patched" : "code";
    this.#outcomes = { base, code: base, patched: base };
  }

  static async make(trials: Trials, split: Split, base: Outcome): Promise<Observations> {
    const observations = new Observations(trials, split, base);
    if (observations.#codeSide === "code") await observations.replace("code");
    await observations.replace("patched");
    return observations;
  }

  get outcomes(): Outcomes {
    return this.#outcomes;
  }

  /** Runs a side, and forgets what was known of it. */
  async replace(side: Side): Promise<void> {
    this.#set(side, await this.#run(side));
  }

  /** Runs these sides once more, so that a test which flips is known as flaky. */
  async repeat(...sides: Side[]): Promise<void> {
    for (const side of new Set(sides.map((each) => (each === "code" ? this.#codeSide : each)))) {
      const known = this.#outcomes[side];
      if (known.ending.by !== "limit") this.#set(side, merge(known, await this.#run(side)));
    }
  }

  #run(side: Side): Promise<Outcome> {
    if (side === "base") return this.#trials.runBase();
    return this.#trials.run(side === "code" ? "patched-code" : "patched", this.#split[side]);
  }

  #set(side: Side, outcome: Outcome): void {
    this.#outcomes = { ...this.#outcomes, [side]: outcome, ...(side === this.#codeSide && { code: outcome }) };
  }
}
