// Strikes one fault, and times the way back. The next fault waits for all of it, so each time has one cause.
import { faults, type FaultName, type Scene } from "./faults.ts";

/** In seconds. The last three count from the end of the fault, which for a kill is the kill. */
export interface Recovery {
  fault: FaultName;
  lasted: number;
  /** A trefoil over REST, another as a Run, and a question, all submitted as the fault ends, have finished. */
  newRuns: number;
  /** So has every run that was submitted before. */
  caughtRuns: number;
  /** What was killed is ready again. */
  restored: number | undefined;
}

export async function strike(fault: FaultName, scene: Scene): Promise<Recovery> {
  const { load } = scene;
  const started = performance.now();
  const { restored } = (await faults[fault].strike(scene)) ?? {};
  const ended = performance.now();
  const secondsFor = (work: Promise<unknown>) => work.then(() => (performance.now() - ended) / 1000);
  const caught = load.drained();
  const probes = [load.submit("trefoil", "REST"), load.submit("trefoil", "Run"), load.submit("question", "REST")];
  const [newRuns, caughtRuns, whole] = await Promise.all([
    secondsFor(Promise.all(probes.map((probe) => probe.ended))),
    secondsFor(caught),
    restored && secondsFor(restored()),
  ]);
  return { fault, lasted: (ended - started) / 1000, newRuns, caughtRuns, restored: whole };
}
