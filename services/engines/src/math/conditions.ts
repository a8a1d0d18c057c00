import { isDeepStrictEqual } from "node:util";
import type { Result } from "@runassay/core";
import { trustedJson } from "@runassay/mesh";
import type { Job } from "../job.ts";

/** Tables by name, such as `versions` or `solvers`. One that is not known yet is undefined. */
export type Tables = Record<string, Record<string, unknown> | undefined>;

const key = "conditions/1";

/** What a batch's items were computed with, over all of the run's attempts. */
export async function conditionsOf(job: Job, current: () => Tables): Promise<{ save(): Promise<void>; all(): Result }> {
  const stored = job.finishedItems.size > 0 ? (await job.checkpoints.get(key)).value : undefined;
  const earlier = trustedJson<Tables[]>(JSON.stringify(stored ?? []));
  let saved = "{}";
  return {
    async save() {
      const text = JSON.stringify(current());
      if (text === saved) return;
      await job.checkpoints.put(key, [...earlier, trustedJson<Tables>(text)]);
      saved = text;
    },
    all() {
      const merged: Tables = {};
      for (const [name, table] of [...earlier, current()].flatMap((tables) => Object.entries(tables))) {
        if (table) merged[name] = { ...merged[name], ...table };
      }
      // After an upgrade or a rebuild, one name has had two values.
      const earlierAttempts = earlier.filter((tables) =>
        Object.entries(tables).some(([name, table]) => !isDeepStrictEqual({ ...merged[name], ...table }, merged[name])),
      );
      return { ...merged, ...(earlierAttempts.length > 0 && { earlierAttempts }) };
    },
  };
}
