import { predicateType, statementType, type Artifact, type Item, type Outcome, type Statement } from "@runassay/core";
import { sha256Hex, trustedJson, version } from "@runassay/mesh";
import type { RunRow } from "./tables.ts";

interface Ended {
  run: RunRow & { pod_json: string | null };
  outcome: Outcome;
  items: Item[];
  artifacts: Artifact[];
  children: Pick<RunRow, "id" | "node" | "statement_json">[];
}

/** All that a receipt says of a run. */
export function statementOf({ run, outcome, items, artifacts, children }: Ended): Statement {
  const { subjects, ...concluded } = outcome;
  return {
    _type: statementType,
    subject: [
      { name: "spec", digest: { sha256: run.spec_sha256 } },
      ...subjects,
      ...artifacts.map(({ name, digest }) => ({
        name: `artifacts/${name}`,
        digest: { sha256: digest.slice("sha256:".length) },
      })),
    ],
    predicateType,
    predicate: {
      runId: run.id,
      tenant: run.tenant,
      kind: run.kind,
      ...concluded,
      items,
      children: children.map((child) => ({
        node: child.node ?? "",
        runId: child.id,
        statement: child.statement_json === null ? undefined : `sha256:${sha256Hex(child.statement_json)}`,
      })),
      version,
      worker: run.worker ?? undefined,
      pod: run.pod_json === null ? undefined : trustedJson(run.pod_json),
      attempt: run.attempt,
      createdAt: new Date(run.created_at).toISOString(),
      finishedAt: new Date().toISOString(),
    },
  };
}
