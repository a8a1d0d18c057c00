// A short `make chaos`: the faults that are over in seconds, once each.
import { expect, it } from "vitest";
import { printTrial } from "../../chaos/report.ts";
import { setStage } from "../../chaos/stage.ts";
import { runTrial, trialValues } from "../../chaos/trial.ts";

it("keeps every invariant under load and faults", { timeout: 900_000 }, async () => {
  await using cleanUp = new AsyncDisposableStack();
  const trial = await runTrial(await setStage(cleanUp, "chaos", trialValues), {
    seed: 1,
    runs: 100,
    perSecond: 3,
    minutes: 10,
    faults: [
      "Kill an orchestrator",
      "Kill a task pod during a model call",
      "Kill NATS, and delete its data",
      "Kill Postgres",
      "Kill an evidence service",
      "Cut off from Postgres for 3 s",
      "Kill an edge",
      "Fill the artifact store",
      "Kill a vector store",
      "Restart the API server",
    ],
  });
  printTrial(trial);
  expect([trial.halted, Object.values(trial.breaches).flat()]).toEqual(["", []]);
});
