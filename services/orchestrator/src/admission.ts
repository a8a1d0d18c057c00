import { randomBytes } from "node:crypto";
import { formatBytes, hasCode, kindNamed, limits, RunassayError, type Kind } from "@runassay/core";
import { canonicalJson, currentTraceparent, sha256Hex } from "@runassay/mesh";
import type { Context } from "./context.ts";
import { sealCredentials } from "./credentials.ts";
import { recordEvents } from "./events.ts";
import { enforceCaps } from "./fairness.ts";
import { insertRows, type Db, type RunInputs, type RunRow } from "./tables.ts";

export interface Submission {
  tenant: string;
  kind: string;
  /** Already checked by its kind's schema. */
  spec: unknown;
  credentialsJson?: string | undefined;
  hostJson?: string | undefined;
  /** The quota of the tenant's plan, if the edge knows of one. */
  monthlyRuns?: number | undefined;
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

/** A run that is ready to be stored. */
export interface Applicant {
  submission: Submission;
  row: RunRow;
  inputs: RunInputs;
}

export interface Admitted {
  run: RunRow;
  isNew: boolean;
}

export function applicantOf(context: Context, submission: Submission): Applicant {
  const { tenant, spec, credentialsJson } = submission;
  const kind = requireKind(submission.kind);
  const specJson = canonicalJson(spec);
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
    spec_sha256: sha256Hex(`{"${submission.kind}":${specJson}}`),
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
  const credentials =
    kind.credentials && credentialsJson ? sealCredentials(context.credentialKey, row.id, credentialsJson) : null;
  const inputs = { tenant, run_id: row.id, spec_json: specJson, host_json: submission.hostJson ?? null, credentials };
  return { submission, row, inputs };
}

async function sameRun(tx: Db, { submission: { tenant, identity }, row }: Applicant): Promise<RunRow> {
  const run = await tx
    .selectFrom("runs")
    .selectAll()
    .where((each) => each.and({ tenant, ...identity }))
    .executeTakeFirstOrThrow();
  if (run.spec_sha256 !== row.spec_sha256) {
    throw new RunassayError(
      "CONFLICT",
      `That idempotency key already names run ${run.id}, whose spec differs. Use a new key.`,
    );
  }
  return run;
}

/** Stores runs in the caller's transaction, or finds those that the same submissions made before. */
export async function admit(context: Context, tx: Db, applicants: Applicant[]): Promise<Admitted[]> {
  // In one order everywhere, so that no two transactions wait for each other's keys.
  const keyOf = (row: RunRow): string => `${row.tenant} ${row.idempotency_key}`;
  const rows = applicants
    .map(({ row }) => row)
    .toSorted((a, b) => Number(keyOf(a) > keyOf(b)) - Number(keyOf(a) < keyOf(b)));
  const inserted = await tx
    .insertInto("runs")
    .values(rows)
    .onConflict((conflict) => conflict.doNothing())
    .returning("id")
    .execute();
  const fresh = applicants.filter(({ row }) => inserted.some(({ id }) => id === row.id));
  const runs = fresh.map(({ row }) => row);
  await insertRows(
    fresh.map(({ inputs }) => inputs),
    (some) => tx.insertInto("run_inputs").values(some),
  );
  await recordEvents(tx, runs, () => [{ type: "queued", message: waitingSummary }]);
  await enforceCaps(context, tx, runs, "queued");
  const admitted: Admitted[] = [];
  for (const applicant of applicants) {
    const isNew = fresh.includes(applicant);
    admitted.push({ run: isNew ? applicant.row : await sameRun(tx, applicant), isNew });
  }
  return admitted;
}
