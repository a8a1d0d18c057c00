import type { Api } from "@runassay/core";
import { beforeAll, it, vi } from "vitest";
import { sharedRelease } from "../support/cluster.ts";
import { patchCases } from "../support/patch-cases.ts";

let api: Api;
beforeAll(async () => void (api = await (await sharedRelease()).client()));

// Three at once hide the start of each pod, and leave the cases with a short time limit enough of two cores.
vi.setConfig({ maxConcurrency: 3 });

const cases = patchCases().filter((_, at) => process.env.RUNASSAY_TEST_ALL_CASES || at % 5 === 0);

it.concurrent.for(cases)(
  "gives $id an allowed verdict",
  { timeout: 600_000 },
  async ({ verify, expect: allowed }, { expect }) => {
    let run = await api.submit({ verify }, { waitSeconds: 300 });
    // A replica that an upgrade is replacing answers a wait early.
    while (!run.finishedAt) run = await api.getRun(run.id, { waitSeconds: 300 });
    expect(run.phase, run.summary).toBe("Succeeded");
    expect(allowed, run.summary).toContain(run.verdict);
    // A broken pod would give the environment cases their verdict too.
    expect(run.findings.map(({ code }) => code).join()).not.toMatch(/SANDBOX_|NETWORK_/);
  },
);
