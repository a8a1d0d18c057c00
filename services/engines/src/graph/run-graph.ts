import { layersOf } from "@runassay/core";

export interface GraphNode<Value> {
  id: string;
  dependsOn: readonly string[];
  /** How long it may take, in any unit. When nodes must queue, the one that heads the costliest path goes first. */
  cost?: number;
  /** Gets the values of `dependsOn`, in that order. */
  run(inputs: Value[]): Promise<Value>;
}

export interface GraphOptions<Value> {
  concurrency?: number;
  signal?: AbortSignal;
  /** A node whose value fails this has its descendants skipped. */
  usable?(value: Value): boolean;
}

interface Entry<Value> {
  node: GraphNode<Value>;
  successors: Entry<Value>[];
  waitingFor: number;
  pathCost: number;
}

function entriesOf<Value>(nodes: readonly GraphNode<Value>[]): Entry<Value>[] {
  const ordered = layersOf(nodes).flat();
  const entries = new Map<string, Entry<Value>>();
  for (const node of ordered) {
    const entry = { node, successors: [], waitingFor: node.dependsOn.length, pathCost: 0 };
    entries.set(node.id, entry);
    for (const id of node.dependsOn) entries.get(id)?.successors.push(entry);
  }
  const list = [...entries.values()];
  for (const entry of list.toReversed()) {
    entry.pathCost = (entry.node.cost ?? 1) + Math.max(0, ...entry.successors.map(({ pathCost }) => pathCost));
  }
  return list;
}

/**
 * Starts each node the moment its own predecessors have finished, and gives the values by id; a
 * skipped node has none. After a throw or an abort nothing more starts, and the graph rejects once
 * the running nodes have ended. A cycle or an unknown id is INVALID_INPUT.
 */
export async function runGraph<Value>(
  nodes: readonly GraphNode<Value>[],
  options: GraphOptions<Value> = {},
): Promise<Map<string, Value>> {
  const { concurrency = 8, signal } = options;
  const ready = entriesOf(nodes).filter(({ waitingFor }) => waitingFor === 0);
  const values = new Map<string, Value>();
  const errors: unknown[] = [];
  const idle = Promise.withResolvers<void>();
  let running = 0;

  async function run({ node, successors }: Entry<Value>): Promise<void> {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- every predecessor has its value by now
    const value = await node.run(node.dependsOn.map((id) => values.get(id) as Value));
    values.set(node.id, value);
    if (options.usable?.(value) === false) return;
    for (const successor of successors) if (--successor.waitingFor === 0) ready.push(successor);
  }

  function startReady(): void {
    ready.sort((a, b) => b.pathCost - a.pathCost);
    const room = errors.length > 0 || signal?.aborted ? 0 : concurrency - running;
    for (const entry of ready.splice(0, room)) {
      running++;
      void run(entry)
        .catch((error: unknown) => errors.push(error))
        .finally(() => {
          running--;
          startReady();
        });
    }
    if (running === 0) idle.resolve();
  }

  startReady();
  await idle.promise;
  signal?.throwIfAborted();
  if (errors.length > 0) throw errors[0];
  return values;
}
