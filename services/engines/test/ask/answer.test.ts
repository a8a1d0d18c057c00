import { describe, expect, it } from "vitest";
import { Checker } from "../../src/ask/answer.ts";
import { findQuote, Sources } from "../../src/ask/quotes.ts";

describe("findQuote", () => {
  it.each([
    ["other white space", "It  runs\n far.", "runs far", "runs\n far"],
    ["another Unicode form", "😀 a cafe\u0301 here", "café here", "cafe\u0301 here"],
    ["another letter case", "It runs", "it runs", undefined],
    ["an accent less", "a café", "a cafe", undefined],
    ["a flattened power", "10² m", "102 m", undefined],
    ["words left out", "It is not safe", "It is … safe", undefined],
    ["nothing", "text.", " ", undefined],
    ["only punctuation", "text.", ".", undefined],
  ])("with %s", (_, text, quote, expected) => {
    const found = findQuote(text, quote);
    expect(found && text.slice(found.start, found.end)).toBe(expected);
  });
});

describe("an answer", () => {
  const text = "The pump weighs 4 kg. It is blue. See https://docs.example/pump for more.";
  const [weight, colour, invented] = ["weighs 4 kg", "It is blue", "It costs nine euros"].map((quote) => ({
    passageId: "p1",
    quote,
  }));
  function checker() {
    const sources = new Sources();
    sources.add({
      passageId: "p1",
      documentId: "d",
      version: 1,
      digest: "",
      title: "Pump",
      text,
      start: 100,
      location: {},
      score: 1,
    });
    return new Checker(sources, 'What is the "big one"?');
  }

  it.each([
    [
      "stands if all holds",
      'The big one isn\'t light. It "weighs 4 kg." [1]',
      [weight],
      'The big one isn\'t light. It "weighs 4 kg." [1]',
      0,
    ],
    ["loses the claim of a failed citation", "Cheap [1]. Heavy [2]. Buy it.", [invented, weight], "Heavy [1].", 1],
    [
      "loses it with the mark after the stop",
      "Heavy. [1] Cheap. [2] Blue. [3]",
      [weight, invented, colour],
      "Heavy. [1] Blue. [2]",
      1,
    ],
    [
      "loses a claim that half rests on one",
      "Cheap and heavy [1, 2]. Blue [3].",
      [invented, weight, colour],
      "Blue [2].",
      1,
    ],
    ["loses a misquote in its text", 'It says "made of gold. Really" [1]. Heavy [1].', [weight], "Heavy [1].", 1],
    [
      "loses one in single marks or a block",
      "It says 'made of gold' [1].\n> pure gold\nHeavy [1].",
      [weight],
      "Heavy [1].",
      2,
    ],
    [
      "loses a misquote that spans lines",
      "It says \"made of\ngold\" [1]. Or “of\ntin” [1]. Or 'of\nlead' [1]. Heavy [1].",
      [weight],
      "Heavy [1].",
      3,
    ],
    ["keeps a true quote that spans lines", 'It "weighs\n4 kg" [1].', [weight], 'It "weighs\n4 kg" [1].', 0],
    ["loses a quote that only the question holds", 'It says "big one" [1]. Heavy [1].', [weight], "Heavy [1].", 1],
    ["loses a mark that points nowhere", "Gold [7]. Heavy [1].", [weight], "Heavy [1].", 1],
    ["falls back on its quotes", "Cheap and heavy.", [invented, weight], '"weighs 4 kg" [1]', 1],
    ["is none without a citation that holds", "Heavy [1].", [{ ...weight, passageId: "p2" }], null, 1],
  ])("%s", (_, answer, citations, expected, problems) => {
    const checked = checker().check({ answer, citations: citations as never });
    expect([checked.answer, checked.problems.length]).toEqual([expected, problems]);
  });

  it("has notes that may quote the question", () => {
    expect(checker().note('Find the "big one"')).toBe('Find the "big one"');
  });

  it("gives offsets in the document", () => {
    expect(checker().check({ answer: "", citations: [weight!] }).citations).toMatchObject([{ start: 109, end: 120 }]);
  });

  it("never repeats a quote that failed earlier", () => {
    const checking = checker();
    checking.check({ answer: "", citations: [invented!] });
    expect(checking.check({ answer: "Well, it costs nine euros [1]. Heavy [1].", citations: [weight!] }).answer).toBe(
      "Heavy [1].",
    );
    expect(checking.note("Found: It costs nine euros.")).toContain("withheld");
  });

  it("carries no image, and no link that it does not quote", () => {
    const answer =
      "See https://docs.example/pump [1] ![x](https://leak.example/a) [here](//leak.example) <img src=//leak.example> www.leak.example ![y][1]\n[1]: https://leak.example/b";
    const checked = checker().check({
      answer,
      citations: [{ passageId: "p1", quote: "See https://docs.example/pump" }],
    });
    expect(checked.answer).toContain("https://docs.example/pump [1]");
    expect(checked.answer).not.toMatch(/leak|!\[|<img/);
  });
});
