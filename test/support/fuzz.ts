import * as fc from "fast-check";

const seed = Number(process.env.FUZZ_SEED ?? 1);
const times = Number(process.env.FUZZ_TIMES ?? 1);

/** Checks a property on `runs` inputs. `make fuzz` multiplies them, and chooses the seed. */
export const fuzz = (runs: number, property: Parameters<typeof fc.assert>[0]) =>
  fc.assert(property, { seed, numRuns: runs * times });

/** Text made of these pieces, in any order. */
export const soup = (pieces: string[], maxLength = 30) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: "max" }).map((chosen) => chosen.join(""));

const odd = [
  "",
  "\0",
  "\r",
  "\n",
  "\t",
  " ",
  '"',
  "\\",
  "/",
  "..",
  "é",
  "\uD800",
  "\uFEFF",
  "\u2028",
  "-1",
  "1e999",
  "9".repeat(30),
  "__proto__",
  "constructor",
];

/** A sample with a few of its characters, words or lines dropped, doubled, swapped or replaced, or with its end cut off. */
export function mutated(samples: fc.Arbitrary<string>, pieces: string[] = []) {
  const change = fc.record({
    unit: fc.constantFrom(/(?<=\n)/, /\b/, /(?:)/),
    how: fc.constantFrom("drop", "double", "swap", "replace", "insert", "cut"),
    places: fc.noBias(fc.tuple(fc.nat(), fc.nat())),
    piece: fc.constantFrom(...odd, ...pieces),
  });
  return fc.tuple(samples, fc.array(change, { minLength: 1, maxLength: 4 })).map(([sample, changes]) =>
    changes.reduce((text, { unit, how, places, piece }) => {
      const parts = text.split(unit);
      const [at, other] = places.map((place) => place % (parts.length || 1));
      if (how === "cut") return parts.slice(0, at).join("");
      if (how === "swap") [parts[at], parts[other]] = [parts[other], parts[at]];
      else
        parts[at] = { drop: "", double: parts[at]?.repeat(2), replace: piece, insert: piece + (parts[at] ?? "") }[how];
      return parts.join("");
    }, sample),
  );
}

/** A JSON value with one part replaced by anything, or left out. */
export function altered(samples: fc.Arbitrary<unknown>) {
  const anything = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(undefined, 0, 1e308, 5e-324, ...odd));
  return fc.tuple(samples, fc.noBias(fc.nat()), anything).map(([sample, place, value]) => {
    let count = 0;
    JSON.stringify(sample, (_, part) => (count++, part));
    let left = place % count;
    return JSON.parse(JSON.stringify(sample, (_, part) => (left-- === 0 ? value : part)) ?? "null");
  });
}
