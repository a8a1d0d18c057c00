import * as fc from "fast-check";
import { expect, it } from "vitest";
import { fuzz, mutated, soup } from "../../../../test/support/fuzz.ts";
import { choiceLetter } from "../../src/task/answers/choice-letter.ts";
import { textQuality } from "../../src/task/answers/extractors.ts";
import { finalAnswer } from "../../src/task/answers/final-answer.ts";

const markers = ["Answer: ", "\\boxed{", "#### ", "the answer is ", "A: ", "答案是"];
const pieces = [
  ...markers,
  "}",
  "\\frac{",
  "1",
  "0",
  ",000",
  ".",
  "-",
  "/",
  "$",
  "=",
  " ",
  "\n",
  "B",
  "(c)",
  " hours ",
  " or ",
  "**",
  "½",
  "²",
  "😀",
];
const reasoning = soup(pieces);
const whole = fc.integer({ min: 1, max: 59 });

const compounds = fc
  .tuple(
    whole,
    whole,
    fc.constantFrom(
      "% hours % minutes",
      "% feet and % inches",
      "% lb % oz",
      "%:1%",
      "% 1/1%",
      "%√%",
      "%^%",
      "% May 19%0",
      "%.%5 million",
    ),
  )
  .map(([first, second, form]) =>
    form.replace("%", `${first}`).replace("%", `${form.includes(":") || form.includes("19") ? second % 10 : second}`),
  );
const amounts = fc.tuple(
  fc.integer({ min: -1e9, max: 1e9 }),
  fc.constantFrom({}, { useGrouping: false }, { style: "currency", currency: "USD" } as const),
);

it("reads the closing answer, whatever came before it", () =>
  fuzz(
    500,
    fc.property(
      reasoning,
      amounts,
      fc.constantFrom("Answer: %", "**Answer:** **%**", "\\boxed{%}", "#### %", "The answer is % apples."),
      (before, [cents, style], form) => {
        const written = (cents / 100).toLocaleString("en-US", style);
        expect(finalAnswer(`${before}\n${form.replace("%", () => written)}`)).toBe(String(cents / 100));
      },
    ),
  ));

it("reads an answer of several parts alike, marked or in a sentence, and never as one of them", () =>
  fuzz(
    300,
    fc.property(
      compounds,
      fc.constantFrom("It comes to %.", "So 2 of them make % in all.", "Answer: That would come to %."),
      (answer, form) => {
        expect([finalAnswer(`Answer: ${answer}`), finalAnswer(form.replace("%", answer))]).toEqual([
          answer.toLowerCase(),
          answer.toLowerCase(),
        ]);
      },
    ),
  ));

it("reads the closing letter, whatever came before it", () =>
  fuzz(
    300,
    fc.property(
      reasoning,
      fc.constantFrom(..."ABCD".split("")),
      fc.constantFrom("Answer: %", "The answer is (%).", "\\boxed{\\text{%}}"),
      (before, letter, form) => {
        expect(choiceLetter(`${before}\n${form.replace("%", letter)}`, "A. a B. b C. c D. d")).toBe(letter);
      },
    ),
  ));

it("gives any reply a short answer that can be stored, an offered letter, or none", () =>
  fuzz(
    1000,
    fc.property(
      fc
        .oneof(
          mutated(reasoning),
          reasoning.map((text) => `Answer: ${text.repeat(200)}`),
        )
        .map((text) => text.toWellFormed()),
      (text) => {
        const answer = finalAnswer(text) ?? "none";
        expect([answer.length > 0 && answer.length <= 500, answer.isWellFormed()]).toEqual([true, true]);
        expect(["A", "B", undefined]).toContain(choiceLetter(text, "(A) yes (B) no"));
        expect(Math.abs(textQuality(text, "1 hour") - 0.5)).toBeLessThanOrEqual(0.5);
      },
    ),
  ));
