import { tenantApi } from "@runassay/edge";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { calibrationError, compare, inBatches, seeded } from "../../../../test/support/paired.ts";
import { members, openTasks } from "../../../../test/support/tasks.ts";
import { recordOutcome, trustIn, type Reliability } from "../../src/task/learning/reliability.ts";
import { seatsToSettle, tally } from "../../src/task/vote.ts";

/** The expert is right four times in five. The twins are right half the time, and always say the same. */
function ballots(random: () => number) {
  const twins = random() < 0.5 ? "right" : "their mistake";
  const answers = { expert: random() < 0.8 ? "right" : "a slip", twin1: twins, twin2: twins };
  return Object.entries(answers).map(([member, answer]) => ({ member, answer }));
}

it.each([[["expert", "twin1", "twin2"]], [["expert"]], [["twin2", "twin1"]]])(
  "gives confidences that come true for %j, though some members err together",
  (seats) => {
    const [random, reliability] = [seeded(7), [] as Reliability];
    for (let run = 0; run < 6000; run++) recordOutcome(reliability, ballots(random), "right");
    const trust = trustIn(reliability, seats);
    const answers = Array.from({ length: 4000 }, () => {
      const cast = ballots(random).filter(({ member }) => seats.includes(member));
      const [answer, confidence] = [...trust.probabilitiesOf(cast)!].toSorted((a, b) => b[1] - a[1])[0]!;
      return { confidence, right: answer === "right" };
    });
    expect(calibrationError(answers)).toBeLessThan(0.03);
    expect(trustIn(reliability, [...seats, "newcomer"]).probabilitiesOf([])).toBeUndefined();
  },
);

it("learns from labels alone, for one tenant and one domain, and then outweighs a majority", async () => {
  await using tasks = await openTasks(({ model, prompt }) =>
    model === "good" || /easy/.test(prompt) ? "A: 1" : "A: 2",
  );
  const spec = { prompt: "hard", ensemble: members("bad", "worse", "good"), outputExtractor: "final_answer" } as const;
  const thirty = Array.from({ length: 30 }, (_, at) => ({ ...spec, prompt: at < 20 ? "easy" : "hard" }));
  await inBatches(thirty, 15, (each) => tasks.run(each));
  const early = await tasks.run({ ...spec, minConfidence: 0.1 });
  expect(early.result).toMatchObject({
    abstained: true,
    answer: null,
    confidenceNote: expect.stringMatching(/have 0 of/),
  });

  const taught = await inBatches(thirty, 15, (each) => tasks.run({ ...each, goldLabel: "1.000" }));
  // The label had no say in its own run.
  expect(taught.at(-1)!.result).toMatchObject({ answer: "2", matchesLabel: false });
  expect(JSON.stringify(tasks.mock.requests.map(({ body }) => body))).not.toContain("1.000");

  const { result } = await tasks.run({ ...spec, minConfidence: 0.6 });
  expect(result).toMatchObject({
    answer: "1",
    abstained: false,
    confidenceNote: expect.stringMatching(/on 30 labelled/),
  });
  const strict = await tasks.run({ ...spec, minConfidence: result.confidence! + 0.001 });
  expect(strict).toMatchObject({
    codes: ["BELOW_MIN_CONFIDENCE"],
    result: { text: null, answer: null, abstained: true },
  });
  expect((await tasks.run({ ...spec, economy: true })).result).toMatchObject({ answer: "1", usage: { calls: 1 } });

  const untaught = { answer: "2", confidence: null };
  expect((await tasks.run({ ...spec, domain: "law" })).result).toMatchObject(untaught);
  const stranger = tenantApi(tasks.local.backend, "other");
  const theirs = await stranger.submit({ task: spec }, { credentials: tasks.mock.env, waitSeconds: 60 });
  expect(theirs.result).toMatchObject(untaught);
});

it("stops a vote only when the rest cannot change it", () => {
  const seat = fc.record({
    weight: fc.integer({ min: -2, max: 5 }),
    answer: fc.constantFrom("a", "b", "c", undefined),
  });
  const counted = (seats: { weight: number; answer?: string }[]) =>
    tally(seats.map(({ weight, answer }) => ({ member: String(weight), answer })) as any, Number);
  return fc.assert(
    fc.property(fc.array(seat, { maxLength: 5 }), fc.array(seat, { minLength: 1, maxLength: 3 }), (heard, rest) => {
      const groups = counted(heard);
      fc.pre(
        seatsToSettle(
          groups,
          rest.map(({ weight }) => weight),
        ) === 0,
      );
      expect(counted([...rest, ...heard])[0]?.answer).toBe(groups[0]?.answer);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it("allows no claim from a benchmark that misses a gate, however large its difference", () => {
  const pairs = (items: number) =>
    Array.from({ length: items }, (_, item) => ({ item, batch: 0, ours: 1, baseline: Number(item % 30 >= 4) }));
  const flags = (value: boolean) => ({
    significant: value,
    aggregateSignificant: value,
    gatePassed: value,
    officialClaimAllowed: value,
  });
  const gates = { minItems: 100, minDifference: 0.05 };
  expect(compare(pairs(30), gates)).toMatchObject({ low: 1 / 30, high: 8 / 30, ...flags(false) });
  expect(compare(pairs(300), gates)).toMatchObject(flags(true));
});
