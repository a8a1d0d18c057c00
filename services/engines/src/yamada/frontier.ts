import type { Work } from "../math/budget.ts";
import { at } from "../math/numbers.ts";
import { joinAll, type Term, type Weight } from "./skein.ts";

/** Partitions of the frontier, a row each. A row has each arc's block, numbered in order of appearance. */
export interface States {
  count: number;
  width: number;
  blocks: Uint16Array;
}

/** Adds a vertex's ends after the frontier's, in each of its `terms`, and then joins pairs of ends. */
export interface Step {
  terms: Term[];
  joins: [number, number][];
}

/** State `sources[i]` adds its polynomial, times `weights[i]`, to the next state `targets[i]`. */
export interface Moves {
  sources: number[];
  targets: number[];
  weights: Weight[];
}

/** Up to this width a row without lone arcs has blocks below 8, and so fits a double. */
const packedWidth = 17;
/** Joins touch at most four of the frontier's blocks, and a rule's key has three bits for each. */
const ruleBits = 3;

/** What a step does to a state depends only on which joined arcs share a block, and which of those blocks go on. */
class Rules {
  /** The frontier's joined and remaining slots. */
  readonly joined: number[];
  readonly kept: number[];
  readonly #step: Step;
  readonly #width: number;
  readonly #known = new Map<number, Term[]>();

  constructor(step: Step, width: number) {
    const slots = step.joins.flat();
    this.joined = slots.filter((slot) => slot < width);
    this.kept = Array.from({ length: width }, (_, slot) => slot).filter((slot) => !slots.includes(slot));
    this.#step = step;
    this.#width = width;
  }

  /** The terms partition one end for each touched block that goes on, and then the new ends that remain. */
  termsFor(key: number): Term[] {
    let terms = this.#known.get(key);
    if (!terms) this.#known.set(key, (terms = this.#derive(key)));
    return terms;
  }

  #derive(key: number): Term[] {
    const digits = this.joined.map((_, index) => (key >> (ruleBits * index)) & 7);
    const goingOn = new Set(digits.filter((digit) => digit & 4).map((digit) => digit & 3));
    const old = [...digits.map((digit) => digit & 3), ...goingOn];
    const local = (slot: number): number =>
      slot < this.#width ? this.joined.indexOf(slot) : old.length + slot - this.#width;
    return joinAll(
      this.#step.terms.map(({ blocks, weight }) => ({ weight, blocks: [...old, ...blocks.map((block) => block + 4)] })),
      this.#step.joins.map(([first, second]) => [local(first), local(second)]),
    );
  }
}

/** Gives each distinct row a number. */
class Numbering {
  readonly states: States;
  readonly #numbers = new Map<number | string, number>();
  readonly #renamed: Int32Array;
  readonly #sizes: Int32Array;

  constructor(width: number, labels: number) {
    this.states = { count: 0, width, blocks: new Uint16Array(2 * width) };
    this.#renamed = new Int32Array(labels);
    this.#sizes = new Int32Array(labels);
  }

  /** Gives -1 if a block has one arc: that arc is a bridge, and the state's worth is 0. It rewrites `row`. */
  numberOf(row: Uint16Array): number {
    const { states } = this;
    const renamed = this.#renamed.fill(-1);
    const sizes = this.#sizes;
    let count = 0;
    let lone = 0;
    let packed = 0;
    for (let slot = 0; slot < row.length; slot++) {
      const label = row[slot] ?? 0;
      let block = renamed[label] ?? 0;
      if (block < 0) {
        block = renamed[label] = count++;
        sizes[block] = 1;
        lone++;
      } else if (sizes[block] === 1) {
        sizes[block] = 2;
        lone--;
      }
      row[slot] = block;
      packed = packed * 8 + block;
    }
    if (lone > 0) return -1;
    const key = row.length <= packedWidth ? packed : row.join();
    const known = this.#numbers.get(key);
    if (known !== undefined) return known;
    if ((states.count + 1) * row.length > states.blocks.length) {
      const larger = new Uint16Array(2 * states.blocks.length);
      larger.set(states.blocks);
      states.blocks = larger;
    }
    states.blocks.set(row, states.count * row.length);
    this.#numbers.set(key, states.count);
    return states.count++;
  }
}

/** Takes one step from every state. It stops early once there are more than `maxStates` new ones. */
export function* advance(from: States, step: Step, maxStates: number): Work<{ states: States; moves: Moves }> {
  const { width, blocks } = from;
  const rules = new Rules(step, width);
  const { joined, kept } = rules;
  const row = new Uint16Array(width + at(step.terms, 0).blocks.length - 2 * step.joins.length);
  const numbering = new Numbering(row.length, width + row.length + 4);
  const moves: Moves = { sources: [], targets: [], weights: [] };
  // By block: how many of its arcs remain, its number among the touched, and its end in the rule's terms.
  const [remaining, touched, ruleEnd] = [new Int32Array(width), new Int32Array(width), new Int32Array(width)];

  function expand(source: number): void {
    const base = source * width;
    for (let block = 0; block < width; block++) {
      remaining[block] = 0;
      touched[block] = ruleEnd[block] = -1;
    }
    for (const slot of kept) remaining[blocks[base + slot] ?? 0] = 1;
    let key = 0;
    let touchedCount = 0;
    let goingOn = 0;
    for (let index = 0; index < joined.length; index++) {
      const block = blocks[base + (joined[index] ?? 0)] ?? 0;
      if (touched[block] === -1) {
        touched[block] = touchedCount++;
        if (remaining[block]) ruleEnd[block] = goingOn++;
      }
      key |= ((touched[block] ?? 0) + 4 * (remaining[block] ?? 0)) << (ruleBits * index);
    }
    for (const { blocks: ends, weight } of rules.termsFor(key)) {
      let filled = 0;
      for (const slot of kept) {
        const block = blocks[base + slot] ?? 0;
        const end = ruleEnd[block] ?? -1;
        row[filled++] = end < 0 ? block : width + (ends[end] ?? 0);
      }
      for (let end = goingOn; end < ends.length; end++) row[filled++] = width + (ends[end] ?? 0);
      const target = numbering.numberOf(row);
      if (target < 0) continue;
      moves.sources.push(source);
      moves.targets.push(target);
      moves.weights.push(weight);
    }
  }

  for (let source = 0; source < from.count && numbering.states.count <= maxStates; source++) {
    expand(source);
    if (source % 512 === 511) yield;
  }
  return { states: numbering.states, moves };
}
