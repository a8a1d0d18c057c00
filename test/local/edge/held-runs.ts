import { openLocal } from "../../support/local.ts";

/** The real services, with a verify engine that holds each run whose patch starts with "held" until it is released. */
export async function openHeldRuns() {
  const gates = new Map<string, PromiseWithResolvers<void>>();
  const gate = (patch: string) => gates.get(patch) ?? gates.set(patch, Promise.withResolvers()).get(patch)!;
  async function verify({ patch }: { patch: string }, job: any) {
    job.signal.addEventListener("abort", () => gate(patch).resolve());
    if (patch === "items") patch.split("").forEach((id, at) => job.item(at, { id }));
    if (patch.startsWith("held")) await gate(patch).promise;
    return { verdict: "PASSED" as const, summary: `Saw ${patch}.` };
  }
  const local = await openLocal({ engines: { verify: async () => verify } });
  return { ...local, release: (patch: string) => gate(patch).resolve() };
}
