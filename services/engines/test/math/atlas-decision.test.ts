import * as fc from "fast-check";
import { expect, it } from "vitest";
import { atlasCases, finish, randomCoefficients, seeded } from "../../../../test/support/math-cases.ts";
import { negativeOnCircle } from "../../src/atlas/boundary.ts";
import { decide } from "../../src/atlas/decision.ts";
import { isBinary64, rationalOf, textOf } from "../../src/atlas/rational.ts";
import { oddPart } from "../../src/atlas/square-free.ts";
import { hasZeroInDisc } from "../../src/atlas/zeros.ts";

const product = (...factors: bigint[][]) =>
  factors.reduce(
    (a, b) =>
      Array.from({ length: a.length + b.length - 1 }, (_, n) =>
        a.reduce((sum, x, k) => sum + x * (b[n - k] ?? 0n), 0n),
      ),
    [1n],
  );

/** Decides, and checks any witness term by term, apart from the engine's own evaluation. */
function holds(texts: string[], property: any = "starlike") {
  const coefficients = texts.map(rationalOf);
  const decision = finish(decide(coefficients, property));
  if (decision.holds) return true;
  const { re, im } = decision.witness;
  const [x, y, d] = [re[0] * im[1], im[0] * re[1], re[1] * im[1]];
  const common = [...new Set(coefficients.map(([, own]) => own))].reduce((a, b) => a * b, 1n);
  let [zRe, zIm, pRe, pIm, qRe, qIm] = [1n, 0n, 0n, 0n, 0n, 0n];
  for (const [k, [top, bottom]] of [[1n, 1n] as const, ...coefficients].entries()) {
    const n = BigInt(k + 1);
    const a = ((top * common) / bottom) * (property === "convex" ? n : 1n) * d ** BigInt(texts.length - k);
    [pRe, pIm, qRe, qIm] = [pRe + a * zRe, pIm + a * zIm, qRe + n * a * zRe, qIm + n * a * zIm];
    [zRe, zIm] = [zRe * x - zIm * y, zRe * y + zIm * x];
  }
  if (x * x + y * y >= d * d || qRe * pRe + qIm * pIm > 0n) throw new Error("The witness is none.");
  return false;
}

/** The least of the criterion on circles in the disc, in floating point. */
function sampled(texts: string[], property: string) {
  const p = [
    1,
    ...texts.map(rationalOf).map(([a, b], k) => (Number(a) / Number(b)) * (property === "convex" ? k + 2 : 1)),
  ];
  let least = Infinity;
  for (const radius of [0.3, 0.6, 0.8, 0.9, 1]) {
    for (let angle = 0; angle < 3.15; angle += 0.01) {
      const sum = (part: any, weight: number) =>
        p.reduce((all, a, k) => all + (1 + weight * k) * a * radius ** k * part(k * angle), 0);
      const [pRe, pIm] = [sum(Math.cos, 0), sum(Math.sin, 0)];
      least = Math.min(least, (sum(Math.cos, 1) * pRe + sum(Math.sin, 1) * pIm) / (pRe ** 2 + pIm ** 2));
    }
  }
  return least;
}

it("decides every reference case, with a witness for each no", () => {
  const cases = atlasCases();
  expect(cases.map(({ coefficients, property }) => holds(coefficients, property))).toEqual(
    cases.map((each) => each.holds),
  );
});

const tiny = `1${"0".repeat(90)}`;
it.each([
  [[], true],
  [["1/2"], true],
  [["4/5", "3/10"], true],
  [["1"], false],
  [["2"], false],
  [["0", "1"], false],
  [["2", "1"], false],
  [["64"], false],
  [[tiny], false],
  [["4/5", `0.3${"0".repeat(80)}1`], false],
  [[`0.5${"0".repeat(80)}1`], false],
  [[`0.4${"9".repeat(80)}`], true],
  // z + z^n/n touches zero at n - 1 angles.
  [[...Array.from({ length: 62 }, () => "0"), "1/64"], true],
  [[...Array.from({ length: 127 }, () => "0"), "1/129"], true],
  [[...Array.from({ length: 62 }, () => "0"), `0.015625${"0".repeat(30)}1`], false],
  [[...Array.from({ length: 62 }, () => "0"), "1"], false],
  // z·(1 + z)^24.
  [
    product(...Array.from({ length: 24 }, () => [1n, 1n]))
      .slice(1)
      .map(String),
    false,
  ],
])("decides the boundary case %#", (coefficients, expected) => {
  expect(holds(coefficients)).toBe(expected);
});

it("agrees with dense sampling wherever that is clear", () => {
  const random = seeded(1);
  const answers = Array.from({ length: 300 }, (_, k) => {
    const property = k % 2 ? "convex" : "starlike";
    const coefficients = randomCoefficients(random, 2 + (k % 7), property);
    return { holds: holds(coefficients, property), least: sampled(coefficients, property) };
  });
  expect(answers.filter(({ holds: yes, least }) => Math.abs(least) > 0.01 && yes !== least > 0)).toEqual([]);
  expect(answers.filter((answer) => answer.holds).length).toBeGreaterThan(50);
  expect(answers.filter((answer) => !answer.holds).length).toBeGreaterThan(50);
});

it("finds a zero in the closed disc exactly when one was put there", async () => {
  // a + b·z + c·z² with b² < 4ac has two zeros of modulus √(a/c). Large terms put them within 2^-1500 of the circle.
  const factor = fc
    .tuple(
      fc.constantFrom(3n, 10n, 2n ** 70n, 2n ** 1500n),
      fc.constantFrom(-1n, 0n, 1n, 1n, 1n, 2n, 2n),
      fc.bigInt(-3n, 3n),
    )
    .map(([c, step, b]) => [c + step, b, c]);
  const property = fc.property(fc.array(factor, { maxLength: 5 }), (factors) => {
    expect(finish(hasZeroInDisc(product(...factors)))).toBe(factors.some(([a, , c]) => a! <= c!));
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

it("keeps just the factors of odd multiplicity, and the sign", async () => {
  const factors = [
    [1n, 3n],
    [-2n, 0n, 7n],
    [10n ** 30n + 1n, -(10n ** 29n), 0n, 3n],
    [5n, 1n],
  ];
  const counts = fc.array(fc.nat(4), { minLength: 4, maxLength: 4 });
  const property = fc.property(counts, fc.constantFrom(-6n, 1n), (powers, constant) => {
    const raised = (counted: number[]) =>
      product([constant], ...factors.flatMap((each, k) => Array.from({ length: counted[k]! }, () => each)));
    expect(finish(oddPart(raised(powers)))).toEqual(raised(powers.map((count) => count % 2)));
  });
  await fc.assert(property, { seed: 2, numRuns: 60 });
});

it("finds no negative value where the boundary only touches zero", () => {
  expect(finish(negativeOnCircle([10n, 8n, 3n]))).toBeUndefined();
});

it.each([
  [0.1, "3602879701896397/36028797018963968", true],
  ["0.1", "1/10", false],
  ["-0.25", "-1/4", true],
  ["+6/4", "3/2", true],
  [{ numerator: "9007199254740993", denominator: 1 }, "9007199254740993", false],
  [5e-324, `1/${2n ** 1074n}`, true],
  [Number.MAX_VALUE, String(BigInt(Number.MAX_VALUE)), true],
  [-0, "0", true],
])("reads the rational %j", (input, text, exact) => {
  expect([textOf(rationalOf(input)), isBinary64(rationalOf(input))]).toEqual([text, exact]);
});
