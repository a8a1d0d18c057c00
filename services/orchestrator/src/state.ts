import { formatBytes, hasCode, limits, RunassayError } from "@runassay/core";
import { trustedJson } from "@runassay/mesh";
import type { GetStateReply, GetStateRequest, PutStateRequest } from "@runassay/mesh/generated/runassay/v1/leases";
import type { Context } from "./context.ts";
import { grantFor, leasedRun, withLease } from "./fence.ts";
import type { RunRow } from "./tables.ts";

function placeOf(run: RunRow, { checkpoint, key }: GetStateRequest): { tenant: string; scope: string; key: string } {
  return { tenant: run.tenant, scope: checkpoint ? run.id : run.kind, key };
}

export async function getState(context: Context, request: GetStateRequest): Promise<GetStateReply> {
  const run = await leasedRun(context.db, request);
  const state = await context.db
    .selectFrom("engine_state")
    .selectAll()
    .where((row) => row.and(placeOf(run, request)))
    .executeTakeFirst();
  if (!state) return { version: 0, digests: [] };
  const digests = trustedJson<string[]>(state.digests_json);
  try {
    for (const digest of digests) await context.blobs.stat({ tenant: run.tenant, digest });
  } catch (error) {
    // A value whose blobs have expired is no value.
    if (hasCode(error, "NOT_FOUND")) return { version: state.version, digests: [] };
    throw error;
  }
  const grant = digests.length > 0 ? grantFor(context, run, { digests }) : undefined;
  return { valueJson: state.value_json, version: state.version, digests, grant };
}

/** Says whether the value was stored, which it is not over another version than `ifVersion`. */
export async function putState(context: Context, request: PutStateRequest): Promise<boolean> {
  if (Buffer.byteLength(request.valueJson) > limits.stateValueBytes) {
    throw new RunassayError(
      "TOO_LARGE",
      `An engine's state may be at most ${formatBytes(limits.stateValueBytes)} a key.`,
    );
  }
  const { ifVersion } = request;
  const value = { value_json: request.valueJson, digests_json: JSON.stringify(request.digests) };
  const stored = await withLease(context, request, (tx, run) =>
    tx
      .insertInto("engine_state")
      .values({ ...placeOf(run, request), ...value, version: 1 })
      .onConflict((conflict) => {
        const update = conflict
          .columns(["tenant", "scope", "key"])
          .doUpdateSet((column) => ({ ...value, version: column("engine_state.version", "+", 1) }));
        return ifVersion === undefined ? update : update.where("engine_state.version", "=", ifVersion);
      })
      .returning("version")
      .executeTakeFirst(),
  );
  return stored !== undefined;
}
