// The judges of `make chaos` and `make soak` can fail, each for its own cause.
import { describe, expect, it } from "vitest";
import { growthOf } from "../chaos/growth.ts";
import { check, keySightings, type Observation } from "../chaos/invariants.ts";

function sound(): Observation {
  const run = { phase: "Succeeded", verdict: "PASSED", finished: true, leased: false, hasKey: false, receipts: 1 };
  const evidenceOf = (runId: string) => ({
    outcome: "right",
    eventTypes: ["queued", "started", "requeued", "started", "finished"],
    signed: { runId, outcome: "right" },
    badArtifacts: [],
  });
  return {
    submissions: [
      { name: "rest", case: "rightPatch", via: "REST", acknowledged: true, runId: "r0", firstOutcome: "right" },
      { name: "applied", case: "rightPatch", via: "Run", acknowledged: true, runId: "r1" },
    ],
    expected: { rightPatch: "right" },
    runs: ["rest", "uid", null].map((key, at) => ({ ...run, id: `r${at}`, key })),
    resources: [{ name: "applied", key: "uid", runId: "r1", phase: "Succeeded", verdict: "PASSED" }],
    pods: (["live", "ended", "ended", "ended"] as const).map((state, at) => ({ name: `p${at}`, pool: "task", state })),
    minPods: { task: 1 },
    evidence: new Map(["r0", "r1", "r2"].map((id) => [id, evidenceOf(id)])),
    keySightings: [],
  };
}

const brokenIn = (seen: Observation) => Object.entries(check(seen)).flatMap(([name, found]) => found.map(() => name));
const pod = (pool, state) => (seen) => seen.pods.push({ name: "extra", pool, state });

const breaches: [invariant: string, cause: string, change: (seen: any) => unknown][] = [
  ["is lost", "a run is gone", (seen) => seen.runs.shift()],
  ["is lost", "a Run is gone", (seen) => seen.resources.pop()],
  ["is lost", "its key names another run", (seen) => (seen.submissions[0].runId = "r9")],
  ["is lost", "a caller was refused", (seen) => (seen.submissions[0].refusal = "NOT_FOUND")],
  ["is stuck", "a child is unfinished", (seen) => (seen.runs[2].finished = false)],
  ["twice", "one submission made two runs", (seen) => (seen.runs[2].key = "rest")],
  ["twice", "a caller saw another outcome", (seen) => (seen.submissions[0].firstOutcome = "earlier")],
  ["twice", "it has two last events", (seen) => seen.evidence.get("r2").eventTypes.push("finished")],
  ["twice", "it started after its end", (seen) => seen.evidence.get("r2").eventTypes.push("started")],
  ["differs", "a Run's outcome is another", (seen) => (seen.submissions[1].case = "wrongPatch")],
  ["receipt", "there is none", (seen) => (seen.runs[2].receipts = 0)],
  ["receipt", "there are two", (seen) => (seen.runs[2].receipts = 2)],
  ["receipt", "its signature is bad", (seen) => (seen.evidence.get("r2").signed = undefined)],
  ["receipt", "it is another run's", (seen) => (seen.evidence.get("r2").signed.runId = "r1")],
  ["receipt", "it states another outcome", (seen) => (seen.evidence.get("r2").signed.outcome = "wrong")],
  ["receipt", "an artifact is missing", (seen) => seen.evidence.get("r2").badArtifacts.push("log")],
  ["resource", "its phase is behind", (seen) => (seen.resources[0].phase = "Running")],
  ["resource", "its verdict is another", (seen) => (seen.resources[0].verdict = "FAILED")],
  ["resource", "it names no run", (seen) => (seen.resources[0].runId = undefined)],
  ["No pod", "a pool is over its minimum", pod("task", "live")],
  ["No pod", "too many have ended", pod("task", "ended")],
  ["No pod", "one never goes", pod("task", "terminating")],
  ["No pod", "one has no Engine", pod("gone", "live")],
  ["No lease", "a finished run has one", (seen) => (seen.runs[0].leased = true)],
  ["No model key", "a sealed one is stored", (seen) => (seen.runs[0].hasKey = true)],
  ["No model key", "one is in a log", (seen) => seen.keySightings.push("edge.log")],
];

describe("the checker", () => {
  it("finds nothing in a sound trial, and has a breach below for each invariant", () => {
    expect(brokenIn(sound())).toEqual([]);
    const untried = Object.keys(check(sound())).filter((name) => !breaches.some(([words]) => name.includes(words)));
    expect(untried).toEqual([]);
  });

  it.each(breaches)("breaks only '%s' where %s", (invariant, _cause, change) => {
    const seen = sound();
    change(seen);
    expect(brokenIn(seen)).toEqual([expect.stringContaining(invariant)]);
  });

  it("sees a key as text, and as the bytes of a dump", () => {
    const texts = new Map(Object.entries({ log: "Bearer sk-1", dump: "\\x00736b2d31", clean: "sk-2" }));
    expect(keySightings(texts, ["sk-1"])).toEqual(["log", "dump"]);
  });
});

it.each([
  ["level under a sawtooth", false, (at: number) => 100 + 4 * (at % 10)],
  ["warming up", false, (at: number) => 100 + Math.min(at, 40)],
  ["a single late step", false, (at: number) => (at < 90 ? 100 : 150)],
  ["a leak", true, (at: number) => 100 + at / 10],
  ["a leak under a sawtooth", true, (at: number) => 100 + 4 * (at % 10) + at / 8],
])("judges memory that is %s", (_name, keepsGrowing, mibAt) => {
  expect(growthOf(Array.from({ length: 120 }, (_, at) => mibAt(at))).keepsGrowing).toBe(keepsGrowing);
});
