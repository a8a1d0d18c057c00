import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { choiceLetter } from "../../src/task/answers/choice-letter.ts";
import { extractorFor, plainLabel, textQuality } from "../../src/task/answers/extractors.ts";
import { finalAnswer } from "../../src/task/answers/final-answer.ts";
import { lexicalSimilarities } from "../../src/task/answers/similarity.ts";

describe("final_answer", () => {
  it.each([
    ["so \\boxed{1{,}200} in 3 days", "1200"],
    ["\\boxed{\\frac{3}{4}}", "3/4"],
    ["\\boxed{\\text{Paris}}", "paris"],
    ["\\boxed{x^2+1}", "x^2+1"],
    ["3 + 4\n#### 7", "7"],
    ["#### Step 1\nAdd 3 and 4 to get 7.", "7"],
    ["Answer: 5\nNo, wait.\nAnswer: 6", "6"],
    ["**Final Answer:** **$1,234.50**", "1234.5"],
    ["Answer:\r\n\r\n42\r\n", "42"],
    ["The answer is 12 apples, for 3 people.", "12"],
    ["The answer is 5 + 3 = 8.", "8"],
    ["Answer: Janet makes $18 every day.", "18"],
    ["Answer: First we add 2 and 2.\nThat gives 4.", "4"],
    ["A: -$5", "-5"],
    ["A: −0.50", "-0.5"],
    ["A: .5", "0.5"],
    ["A: 100", "100"],
    ["A: 25%", "25"],
    ["A: 1.5e-3", "1.5e-3"],
    ["Answer: 2 million", "2 million"],
    ["Answer: 3, 4", "3, 4"],
    ["Answer: 3 or 4", "3 or 4"],
    ["Answer: 3 hours 45 minutes", "3 hours 45 minutes"],
    ["Answer: 3 hours and 45 minutes", "3 hours and 45 minutes"],
    ["Answer: 4 July 1776", "4 july 1776"],
    ["Answer: 2√3", "2√3"],
    ["Answer: 2π", "2π"],
    ["Answer: x = 1, y = 3", "x = 1, y = 3"],
    ["Answer: x=9,y=3", "x = 9, y = 3"],
    ["Answer: width = 1 and height = 3", "width = 1 and height = 3"],
    ["Answer: x = 1,000 + 2 = 1,002", "1002"],
    ["Answer: 12 cm²", "12"],
    ["Answer: 60 km/h", "60"],
    ["The answer is 12 because each of 3 has 4.", "12"],
    ["Answer: $18 (9 eggs at $2)", "18"],
    ["Answer: 10:30", "10:30"],
    ["Answer: The Hague.", "the hague"],
    ["Answer: H2O", "h2o"],
    ["Answer: Apollo 11", "apollo 11"],
    ["答案是：４２", "42"],
    ["정답은 42입니다", "42"],
    ["It falls from 3 to -4", "-4"],
    ["pages 10-12", "12"],
    ["It took 3 hours 45 minutes", "3 hours 45 minutes"],
    ["Of 2 trips, the last took 3 hours and 45 minutes.", "3 hours and 45 minutes"],
    ["Answer: The trip took 3h 45min.", "3h 45min"],
    ["He is 5 feet, 11 inches tall.", "5 feet, 11 inches"],
    ["He is 5'11\" tall.", "5'11"],
    ["It costs 4 dollars and 50 cents.", "4 dollars and 50 cents"],
    ["They meet at 10:30.", "10:30"],
    ["She needs 2 1/2 cups.", "2 1/2"],
    ["She needs 2½ cups.", "2 1/2"],
    ["Answer: 2½", "2 1/2"],
    ["\\boxed{2\\frac{1}{2}}", "2 1/2"],
    ["So it is worth $2.5 million.", "2.5 million"],
    ["That makes 1 250 000 in all.", "1 250 000"],
    ["It was on 4 July 1776.", "4 july 1776"],
    ["It was on July 4, 1776.", "july 4, 1776"],
    ["It was on 1776-07-04.", "1776-07-04"],
    ["The side is 2√3.", "2√3"],
    ["The area is 4π.", "4π"],
    ["There are 2^10 ways.", "2^10"],
    ["There are 2¹⁰ ways.", "2^10"],
    ["Answer: 10²", "10^2"],
    ["It is 3 × 10^8 m/s.", "3 × 10^8"],
    ["So it is 3 or 4.", "3 or 4"],
    ["With 3 apples and 4 pears, that is 7 fruits.", "7"],
    ["3 hours 45 minutes is 225 minutes.", "225"],
    ["I cannot tell.", undefined],
    ["Answer:", undefined],
  ])("reads %j as %j", (text, answer) => expect(finalAnswer(text)).toBe(answer));

  it("passes over a closing number that only repeats the question", () => {
    expect(finalAnswer("She earns $90 in 4 weeks.", "What does she earn in 4 weeks?")).toBe("90");
    expect(finalAnswer("That is 16 / 4 = 4 a week.", "What does she earn in 4 weeks?")).toBe("4");
  });

  it("reads every way of writing an amount alike", () =>
    fc.assert(
      fc.property(fc.integer({ min: -1e9, max: 1e9 }), fc.constantFrom("So ", "Answer: ", "#### "), (cents, lead) => {
        const written = (cents / 100).toLocaleString("en-US", { style: "currency", currency: "USD" });
        expect(finalAnswer(`${lead}${written}.`)).toBe(String(cents / 100));
      }),
      { seed: 1 },
    ));

  it("reads a label as it reads a reply", () => {
    const extractor = extractorFor("final_answer", "")!;
    const labels = [1200, " $1,200.00\r\n", "He has 3.\n#### 1,200", "\uFEFF1200"];
    expect(labels.map((label) => plainLabel(label, extractor))).toEqual(labels.map(() => "1200"));
  });
});

describe("multiple_choice_letter", () => {
  it.each([
    ["Answer should be C", "C"],
    ["**Answer:** (b)", "B"],
    ["The answer is **B** because A is too small.", "B"],
    ["The answer is A because B is too large.", "A"],
    ["Answer: A\nOn second thoughts, the answer is option D.", "D"],
    ["\\boxed{\\text{C}}", "C"],
    ["[D]", "D"],
    ["B. two", "B"],
    ["A careful reader picks C.", "C"],
    ["The answer is a matter of taste, but I think B.", "B"],
    ["A: too small\nB: too large\nAnswer: C", "C"],
    ["Answer: E", undefined],
    ["Answer: A or B", undefined],
    ["Both B and C could be right.", undefined],
    ["A hard question.", undefined],
  ])("reads %j as %j", (text, letter) => {
    expect(choiceLetter(text, "Which?\n(A) one\n(B) two\n(C) three\n(D) four")).toBe(letter);
  });
});

it.each(["1", "1,", "0", " ", "-", "\\boxed{", "answer: ", "\n", ".", "A ", "\\text{", "*", "답"])(
  "reads a reply that repeats %j without end",
  (piece) => {
    const text = `${piece.repeat(300_000 / piece.length)}x\nAnswer: B`;
    expect([finalAnswer(text), choiceLetter(text, "")]).toEqual(["B", "B"]);
    expect(finalAnswer(`${text.slice(0, -10)} 7`)).toBeDefined();
  },
);

it.each([
  ["巴黎是法国的首都", "法国的首都是巴黎", "今天天气很好"],
  ["서울은 한국의 수도입니다", "한국의 수도는 서울입니다", "오늘 날씨가 좋네요"],
])("scores %s near its rewording, and far from another sentence", (...texts) => {
  const [, near, far] = lexicalSimilarities(texts)[0]!;
  expect(near).toBeGreaterThanOrEqual(0.7);
  expect(far).toBe(0);
});

it.each([
  ["So the total is 41.", "41", 1],
  ["So 41 and 1 make 42.", "41", 0],
  ["It is in New York, I believe.", "new york", 1],
  ["York", "new york", 2 / 3],
])("rates %j against the label %j", (text, label, quality) => expect(textQuality(text, label)).toBe(quality));
