import { RunassayError } from "@runassay/core";

/** What the image can run in a cluster. */
const services = new Map<string, () => Promise<{ main(): Promise<void> }>>([
  ["edge", () => import("@runassay/edge/main")],
  ["orchestrator", () => import("@runassay/orchestrator/main")],
  ["evidence", () => import("@runassay/evidence/main")],
  ["vectorstore", () => import("@runassay/vectorstore/main")],
  ["fetch-model", async () => ({ main: (await import("@runassay/vectorstore/main")).fetchModel })],
  ["operator", () => import("@runassay/operator/main")],
  ["prepare", () => import("@runassay/operator/install/prepare")],
  ["wind-down", () => import("@runassay/operator/install/wind-down")],
  ["self-test", () => import("./self-test.ts")],
  ["engine", () => import("@runassay/engines/main")],
]);

export async function service(name: string): Promise<void> {
  const load = services.get(name);
  if (!load) throw new RunassayError("INVALID_INPUT", `The services are: ${[...services.keys()].join(", ")}.`);
  await (await load()).main();
}
