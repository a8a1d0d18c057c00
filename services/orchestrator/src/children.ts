import assert from "node:assert";
import { parseInput, RunassayError } from "@runassay/core";
import type { Call } from "@runassay/mesh";
import type { CancelChildRequest, RunChildReply, RunChildRequest } from "@runassay/mesh/generated/runassay/v1/leases";
import { admit, applicantOf, requireKind } from "./admission.ts";
import { hold, topics, type Context } from "./context.ts";
import { openCredentials } from "./credentials.ts";
import { announce } from "./events.ts";
import { grantFor, leasedRun, withLease } from "./fence.ts";
import { cancel } from "./finishing.ts";
import { artifactsOf, findRun, runJson } from "./views.ts";

const holdSeconds = 25;

export async function runChild(context: Context, request: RunChildRequest, call?: Call): Promise<RunChildReply> {
  const kind = requireKind(request.kind);
  const spec = parseInput(kind.spec, JSON.parse(request.specJson), request.kind);
  const { parent, admitted } = await withLease(context, request, async (tx, leased) => {
    // Parents that filled a pool would wait for ever on children in the same one.
    if (kind.pool(spec) === leased.pool) {
      throw new RunassayError("INVALID_INPUT", `A child cannot run in its parent's pool, ${leased.pool}.`);
    }
    const { host_json, credentials } = await tx
      .selectFrom("run_inputs")
      .select(["host_json", "credentials"])
      .where("run_id", "=", leased.id)
      .executeTakeFirstOrThrow();
    const inherits = credentials && kind.credentials === requireKind(leased.kind).credentials;
    const applicant = applicantOf(context, {
      tenant: leased.tenant,
      kind: request.kind,
      spec,
      identity: { parent_id: leased.id, node: request.node },
      hostJson: host_json ?? undefined,
      credentialsJson: inherits ? openCredentials(context.credentialKey, leased.id, credentials) : undefined,
    });
    return { parent: leased, admitted: await admit(context, tx, [applicant]) };
  });
  const [first] = admitted;
  assert(first);
  const { run, isNew } = first;
  if (isNew) announce(context, run);

  const child = await hold(
    context,
    { topic: topics.run(run.id), seconds: holdSeconds, call },
    () => findRun(context.db, { tenant: run.tenant, runId: run.id }),
    ({ state }) => state === "done",
  );
  const artifacts = child.state === "done" ? await artifactsOf(context.db, child.id) : [];
  const grant = grantFor(context, parent, { digests: artifacts.map(({ digest }) => digest) });
  return { runJson: await runJson(context.db, child), artifacts, grant };
}

export async function cancelChild(context: Context, request: CancelChildRequest): Promise<void> {
  const parent = await leasedRun(context.db, request);
  const child = await context.db
    .selectFrom("runs")
    .select("id")
    .where((row) => row.and({ parent_id: parent.id, node: request.node }))
    .executeTakeFirst();
  if (child) await cancel(context, child.id, "Its parent run no longer needs it.");
}
