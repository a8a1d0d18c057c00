import {
  isFinished,
  Label,
  limits,
  parseInput,
  parseRunSpec,
  Phase,
  RunassayError,
  type RunPage,
} from "@runassay/core";
import { batched, type Call, type Runs } from "@runassay/mesh";
import type { GetRequest, RunReply } from "@runassay/mesh/generated/runassay/v1/runs";
import * as z from "zod";
import { admit, applicantOf, requireInputs, requireKind, type Applicant, type Submission } from "./admission.ts";
import { hold, topics, type Context } from "./context.ts";
import { requireCredentials } from "./credentials.ts";
import { announce } from "./events.ts";
import { cancel } from "./finishing.ts";
import { enforceQuotas, usageAt } from "./quota.ts";
import type { RunRow } from "./tables.ts";
import { artifactsOf, findRun, runJson, summaryColumns, summaryOf } from "./views.ts";

const IdempotencyKey = z
  .string()
  .max(limits.idempotencyKeyLength)
  .regex(/^[ -~]+$/, "must be printable ASCII")
  .optional();

const Word = z.string().regex(/^[\w-]{1,64}$/, "is not a value that this server gave or knows");
const Filter = z.object({ kind: Word.optional(), phase: Phase.optional(), cursor: Word.optional() });

const eventsPerPage = 1000;

const store = batched(
  (context: Context, applicants: Applicant[]) =>
    context.db.transaction().execute(async (tx) => {
      const admitted = await admit(context, tx, applicants);
      const fresh = applicants.filter((_, index) => admitted[index]?.isNew);
      for (const { submission } of fresh) await requireCredentials(context, requireKind(submission.kind), submission);
      await enforceQuotas(context, tx, fresh);
      return admitted;
    }),
  ({ inputs }) => inputs.spec_json.length,
);

export function runsService(context: Context): Runs {
  const { db } = context;

  /** `known` is the run as this very turn of the event loop stored it, which spares the first look. */
  async function get(request: GetRequest, call?: Call, known: RunRow[] = []): Promise<RunReply> {
    const { runId, waitSeconds, whilePhase } = request;
    const row = await hold(
      context,
      { topic: whilePhase === undefined ? topics.finished(runId) : topics.run(runId), seconds: waitSeconds, call },
      async () => known.pop() ?? findRun(db, request),
      ({ phase }) => isFinished(phase) || (whilePhase !== undefined && phase !== whilePhase),
    );
    return { runJson: await runJson(db, row) };
  }

  return {
    async submit(request, call) {
      if (request.hostJson !== undefined && call?.caller) {
        throw new RunassayError("FORBIDDEN", "Only a local command can choose how its host runs a run.");
      }
      const { name, spec } = parseRunSpec(JSON.parse(request.specJson));
      const submission: Submission = {
        ...request,
        tenant: parseInput(Label, request.tenant, "tenant"),
        kind: name,
        spec,
        identity: { idempotency_key: parseInput(IdempotencyKey, request.idempotencyKey, "Idempotency-Key") ?? null },
      };
      await requireInputs(context, submission);
      const { run, isNew } = await store(context, applicantOf(context, submission));
      if (isNew) {
        announce(context, run);
        context.log.info({ run_id: run.id, tenant: run.tenant, kind: run.kind }, "run admitted");
      }
      if (!request.waitSeconds) return { runJson: await runJson(db, run) };
      return get({ tenant: run.tenant, runId: run.id, waitSeconds: request.waitSeconds }, call, isNew ? [run] : []);
    },

    get,

    async list(request) {
      const { cursor, ...filter } = parseInput(Filter, request);
      const limit = Math.min(request.limit || 20, limits.listPageRuns);
      const rows = await db
        .selectFrom("runs")
        .select(summaryColumns)
        .where((row) => row.and({ tenant: request.tenant, parent_id: null }))
        .where((row) => row.and(filter))
        .$call((query) => (cursor ? query.where("id", "<", cursor) : query))
        .orderBy("id", "desc")
        .limit(limit + 1)
        .execute();
      const runs = rows.slice(0, limit).map(summaryOf);
      const page: RunPage = { runs, nextCursor: rows.length > limit ? runs.at(-1)?.id : undefined };
      return { pageJson: JSON.stringify(page) };
    },

    async cancel(request, call) {
      await cancel(context, (await findRun(db, request)).id, "The run was cancelled.");
      // Another ending may have come first, and be waiting for its signature.
      return get({ ...request, waitSeconds: 5 }, call);
    },

    async listEvents(request, call) {
      const { runId, after = 0, waitSeconds } = request;
      await hold(
        context,
        { topic: topics.run(runId), seconds: waitSeconds, call },
        () => findRun(db, request),
        ({ sequence, state }) => sequence > after || state === "done",
      );
      const events = await db
        .selectFrom("run_events")
        .select("event_json")
        .where("run_id", "=", runId)
        .where("sequence", ">", after)
        .orderBy("sequence")
        .limit(eventsPerPage)
        .execute();
      return { eventsJson: `[${events.map(({ event_json }) => event_json).join(",")}]` };
    },

    getUsage: ({ tenant }) => usageAt(db, tenant, Date.now()),

    listArtifacts: async (request) => ({ artifacts: await artifactsOf(db, (await findRun(db, request)).id) }),
  };
}
