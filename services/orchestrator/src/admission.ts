import { randomBytes } from "node:crypto";
import { formatBytes, hasCode, kindNamed, limits, RunassayError, type Kind } from "@runassay/core";
import { canonicalJson, currentTraceparent, sha256Hex } from "@runassay/mesh";
import type { Context } from "./context.ts";
import { sealCredentials } from "./credentials.ts";
import { recordEvents } from "./events.ts";
import { enforceCap } from "./fairness.ts";
import type { Db, RunRow } from "./tables.ts";

export interface Submission {
  tenant: string;
  kind: string;
  /** Already checked by its kind's schema. */
  spec: unknown;
  credentialsJson?: string | undefined;
  hostJson?: string | undefined;
  /** What makes a second submission the same run: the caller's key, or a child's place under its parent. */
  identity: { idempotency_key: string | null } | { parent_id: string; node: string };
}

export const waitingSummary = "Waiting for an engine.";

let lastTick = 0;

const idPrefix = (tick: number): string => `r${tick.toString(36).padStart(11, "0")}`;

/** No run made at or after this time has a smaller id. */
export function firstIdAt(ms: number): string {
  return idPrefix(ms * 1000);
}

/** Ids sort by age, strictly so within one process, and can serve as Kubernetes names. */
function newRunId(): string {
  lastTick = Math.max(lastTick + 1, Date.now() * 1000);
  return idPrefix(lastTick) + randomBytes(4).toString("hex");
}

export function requireKind(name: string): Kind {
  const kind = kindNamed(name);
  if (!kind) throw new RunassayError("INVALID_INPUT", `This release has no kind of run called ${name}.`);
  return kind;
}

export function queueDueAt({ timing }: Context): number | null {
  return timing.queueMs === undefined ? null : Date.now() + timing.queueMs;
}

/** Refuses a spec that names a stored input which the tenant does not have. */
export async function requireInputs({ blobs }: Context, { tenant, kind, spec }: Submission): Promise<void> {
  for (const digest of requireKind(kind).digests?.(spec) ?? []) {
    await blobs.stat({ tenant, digest }).catch((error: unknown) => {
      if (!hasCode(error, "NOT_FOUND")) throw error;
      throw new RunassayError("INVALID_INPUT", `spec.${kind}: ${digest} is not stored here. Upload it first.`);
    });
  }
}

async function sameRun(tx: Db, { tenant, identity }: Submission, specSha256: string): Promise<RunRow> {
  const run = await tx
    .selectFrom("runs")
    .selectAll()
    .where((row) => row.and({ tenant, ...identity }))
    .executeTakeFirstOrThrow();
  if (run.spec_sha256 !== specSha256) {
    throw new RunassayError(
      "CONFLICT",
      `That idempotency key already names run ${run.id}, whose spec differs. Use a new key.`,
    );
  }
  return run;
}

/** Stores a run in the caller's transaction, or finds the one that the same submission made before. */
export async function admit(
  context: Context,
  tx: Db,
  submission: Submission,
): Promise<{ run: RunRow; isNew: boolean }> {
  const { tenant, spec, credentialsJson } = submission;
  const kind = requireKind(submission.kind);
  const specJson = JSON.stringify(spec);
  if (Buffer.byteLength(specJson) > limits.specBytes) {
    const limit = formatBytes(limits.specBytes);
    throw new RunassayError("TOO_LARGE", `spec: is over ${limit}. Upload a source as an archive, or split a batch.`);
  }
  const row: RunRow = {
    id: newRunId(),
    tenant,
    kind: submission.kind,
    pool: kind.pool(spec),
    state: "queued",
    phase: "Queued",
    verdict: null,
    summary: waitingSummary,
    check_requested: Number(kind.checkRequested(spec)),
    spec_sha256: sha256Hex(canonicalJson({ [submission.kind]: spec })),
    idempotency_key: null,
    parent_id: null,
    node: null,
    ...submission.identity,
    owner: context.owner?.id ?? null,
    traceparent: currentTraceparent() ?? null,
    timeout_ms: Math.ceil(1000 * kind.timeoutSeconds(spec)),
    attempt: 0,
    worker: null,
    lease_id: null,
    due_at: queueDueAt(context),
    deadline_at: null,
    sequence: 1,
    progress_json: null,
    created_at: Date.now(),
    started_at: null,
    finished_at: null,
    statement_json: null,
  };
  const inserted = await tx
    .insertInto("runs")
    .values(row)
    .onConflict((conflict) => conflict.doNothing())
    .returning("id")
    .executeTakeFirst();
  if (!inserted) return { run: await sameRun(tx, submission, row.spec_sha256), isNew: false };

  const credentials =
    kind.credentials && credentialsJson ? sealCredentials(context.credentialKey, row.id, credentialsJson) : null;
  await tx
    .insertInto("run_inputs")
    .values({ tenant, run_id: row.id, spec_json: specJson, host_json: submission.hostJson ?? null, credentials })
    .execute();
  await recordEvents(tx, row, [{ type: "queued", message: waitingSummary }]);
  await enforceCap(context, tx, row, "queued");
  return { run: row, isNew: true };
}
