import { RunassayError, TaskResult, type Artifact, type Run } from "@runassay/core";
import * as z from "zod";

export const EvidenceNode = z.strictObject({
  id: z.string(),
  type: z.string().describe("run, check, artifact, or the role of a model call, such as subtask or candidate."),
  status: z.string().optional(),
  summary: z.string().optional(),
  digest: z.string().optional().describe("Of a call's text, a check's input or an artifact."),
  runId: z.string().optional().describe("The run behind it, which can be walked in turn."),
});
type EvidenceNode = z.output<typeof EvidenceNode>;

export const EvidenceEdge = z.strictObject({ from: z.string(), to: z.string().describe("What `from` rests on.") });
type EvidenceEdge = z.output<typeof EvidenceEdge>;

interface Pack {
  nodes: EvidenceNode[];
  edges: EvidenceEdge[];
}

/** A run rests on its checks and artifacts, a check on its candidates, and a call on those that it was given. */
function packOf(run: Run, artifacts: Artifact[]): Pack {
  const { nodes: calls = [], checks = [] } = TaskResult.safeParse(run.result).data ?? {};
  const nodes: EvidenceNode[] = [];
  const edges: EvidenceEdge[] = [];
  function add(node: EvidenceNode, restsOn: string[] = []): void {
    nodes.push(node);
    edges.push(...restsOn.map((id) => ({ from: node.id, to: `call:${id}` })));
  }
  for (const [at, { status, summary, basis, runId, nodes: judged }] of checks.entries()) {
    add({ id: `check:${at + 1}`, type: "check", status, summary, digest: basis.digest, runId }, judged);
  }
  for (const { id, role, status, provider, model, digest, dependsOn } of calls) {
    add({ id: `call:${id}`, type: role, status, summary: `${provider}/${model}`, digest }, dependsOn);
  }
  for (const { name, digest } of artifacts) add({ id: `artifact:${name}`, type: "artifact", digest });
  const supporting = new Set(edges.map(({ to }) => to));
  const tops = nodes.filter(({ id }) => !supporting.has(id)).map(({ id }) => ({ from: "run", to: id }));
  const root = { id: "run", type: "run", status: run.verdict ?? run.phase, summary: run.summary, runId: run.id };
  return { nodes: [root, ...nodes], edges: [...tops, ...edges] };
}

/** The nodes within `depth` steps of one, along edges in either direction, in an order that never changes. */
export function neighbourhood(
  run: Run,
  artifacts: Artifact[],
  { nodeId, depth, limit }: { nodeId: string; depth: number; limit: number },
): Pack & { truncated: boolean } {
  const pack = packOf(run, artifacts);
  const found = new Set(pack.nodes.filter(({ id }) => id === nodeId));
  if (found.size === 0) {
    throw new RunassayError(
      "NOT_FOUND",
      `The run has no node ${JSON.stringify(nodeId.slice(0, 200))}. Start from "run".`,
    );
  }
  for (let step = 0; step < depth; step++) {
    const ids = new Set(Array.from(found, ({ id }) => id));
    const near = new Set(pack.edges.flatMap(({ from, to }) => (ids.has(from) || ids.has(to) ? [from, to] : [])));
    for (const node of pack.nodes) if (near.has(node.id)) found.add(node);
  }
  const nodes = [...found].slice(0, limit);
  const shown = new Set(nodes.map(({ id }) => id));
  return {
    nodes,
    edges: pack.edges.filter(({ from, to }) => shown.has(from) && shown.has(to)),
    truncated: found.size > limit,
  };
}
