// Callers: each submits one run, sends again while the answer is a failure to be retried, and waits for the end.
import { setTimeout as sleep } from "node:timers/promises";
import { isFinished, RunassayError } from "@runassay/core";
import { unless } from "@runassay/operator/kube/client";
import { condition, uniqueName } from "../support/cluster.ts";
import { shuffled } from "../support/paired.ts";
import { cases, outcomeOf, type CaseName } from "./cases.ts";
import type { Stage } from "./stage.ts";

export interface Submission {
  /** The idempotency key, or the Run's name. */
  name: string;
  case: CaseName;
  via: "REST" | "Run";
  acknowledged?: boolean;
  runId?: string;
  /** What a caller over REST was told when its wait ended. */
  firstOutcome?: string;
  /** An answer that told the caller not to try again. */
  refusal?: string;
  tookMs?: number;
}

/** Past this, the load waits: it is bounded however long the release stalls. */
const mostOpen = 300;

export function createLoad({ api, release, credentials }: Stage, signal: AbortSignal, runFields = {}) {
  const submissions: Submission[] = [];
  const open = new Set<Promise<unknown>>();
  /** Failed requests, by their code. */
  const retried = new Map<string, number>();

  async function persist<T>(request: () => Promise<T>): Promise<T> {
    for (; ; await sleep(250, undefined, { signal })) {
      try {
        return await request();
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof RunassayError && error.httpStatus < 500) throw error;
        const code = error instanceof RunassayError ? error.code : "API server";
        retried.set(code, (retried.get(code) ?? 0) + 1);
      }
    }
  }

  async function overRest(submission: Submission, spec: any) {
    let run = await persist(() => api.submit(spec, { idempotencyKey: submission.name, credentials, signal }));
    Object.assign(submission, { acknowledged: true, runId: run.id });
    while (!isFinished(run.phase)) run = await persist(() => api.getRun(run.id, { waitSeconds: 25, signal }));
    submission.firstOutcome = outcomeOf(run);
  }

  async function asResource(submission: Submission, spec: object) {
    const { name } = submission;
    await persist(() => unless([409], release.createRun({ ...spec, ...runFields }, { name })));
    submission.acknowledged = true;
    for (let pauseMs = 100; ; pauseMs = Math.min(1.5 * pauseMs, 500)) {
      await sleep(pauseMs, undefined, { signal });
      const resource = await persist(() => release.get("runs", name));
      submission.runId ??= resource.status?.runId;
      if (condition(resource, "Finished")?.status === "True") return;
    }
  }

  /** `spec` may replace the case's own with one that has the same outcome. `ended` never rejects. */
  function submit(name: CaseName, via: Submission["via"], spec: object = cases[name].spec) {
    const submission: Submission = { name: `${uniqueName("load")}-${submissions.length}`, case: name, via };
    submissions.push(submission);
    const started = performance.now();
    const ended: Promise<unknown> = (via === "REST" ? overRest : asResource)(submission, spec)
      .then(() => (submission.tookMs = performance.now() - started))
      .catch((error) => signal.aborted || (submission.refusal = String(error)))
      .finally(() => open.delete(ended));
    open.add(ended);
    return { submission, ended };
  }

  return {
    submissions,
    retried,
    submit,
    /** Settles when every run submitted so far has been seen to end. */
    drained: () => Promise.all(open),
    /** Submits the mix at a steady rate, every fourth run or so as a Run resource. */
    async flow(perSecond: number, random: () => number, enough: () => boolean) {
      const hundred = Object.entries(cases).flatMap(([name, { share }]) => Array(share).fill(name) as CaseName[]);
      for (let deck: CaseName[] = []; !enough() && !signal.aborted; await sleep(1000 / perSecond)) {
        if (deck.length === 0) deck = shuffled(hundred, random);
        if (open.size < mostOpen) submit(deck.pop()!, random() < 0.25 ? "Run" : "REST");
      }
    },
  };
}
export type Load = ReturnType<typeof createLoad>;
