// The exact decision beside Atlas's own outcome, on 1,000 random polynomials of degree 2 to 8. It needs no data set.
import { openLocal } from "../../support/local.ts";
import { randomQuestion, seeded } from "../../support/math-cases.ts";
import { atMost, figure, table } from "../lib/report.ts";

const random = seeded(1);
const questions = Array.from({ length: 1000 }, (_, k) => randomQuestion(random, 2 + (k % 7), k));
await using local = await openLocal();
const items: any[] = [];
for (let start = 0; start < questions.length; start += 250) {
  const run = await local.run({ atlas: { operation: "verify_batch", items: questions.slice(start, start + 250) } });
  items.push(...run.items);
}
const count = (test: (item: any) => unknown) => items.filter(test).length;
const undecided = questions.length - count(({ result }) => typeof result?.holds === "boolean");
table("1,000 random polynomials", [
  figure(
    "Have their property",
    count(({ result }) => result?.holds),
  ),
  atMost("Undecided", undecided, 0),
  atMost(
    "Contradictions with Atlas, or errors",
    count(({ error }) => error),
    0,
  ),
  figure(
    "Undecided by Atlas alone",
    count(({ result }) => result?.atlas.grade === "numerical_screen"),
  ),
]);
