import { RunassayError } from "./errors.ts";

export interface Dependent {
  id: string;
  dependsOn: readonly string[];
}

interface Place<Node> {
  node: Node;
  successors: Place<Node>[];
  waitingFor: number;
}

const refusal = (message: string): RunassayError => new RunassayError("INVALID_INPUT", message);

/** Every node that is still waiting waits on another such, so walking back from one must meet a cycle. */
function cycleAmong(places: Map<string, Place<Dependent>>): string[] {
  const isWaiting = (id: string): boolean => Boolean(places.get(id)?.waitingFor);
  const path = new Set<string>();
  let id = places.keys().find(isWaiting) ?? "";
  while (!path.has(id)) {
    path.add(id);
    id = places.get(id)?.node.dependsOn.find(isWaiting) ?? "";
  }
  const walked = [...path];
  return [...walked.slice(walked.indexOf(id)), id];
}

/**
 * Puts each node one layer after its deepest predecessor, in O(nodes + edges). Refuses a repeated
 * id or edge, an unknown id and a cycle, by name.
 */
export function layersOf<Node extends Dependent>(nodes: readonly Node[]): Node[][] {
  const places = new Map<string, Place<Node>>();
  for (const node of nodes) {
    if (places.has(node.id)) throw refusal(`the id "${node.id}" is used twice`);
    places.set(node.id, { node, successors: [], waitingFor: node.dependsOn.length });
  }
  for (const place of places.values()) {
    for (const id of place.node.dependsOn) {
      const successors = places.get(id)?.successors;
      if (!successors) throw refusal(`"${place.node.id}" depends on "${id}", which is no subtask's id`);
      if (successors.at(-1) === place) throw refusal(`"${place.node.id}" depends on "${id}" twice`);
      successors.push(place);
    }
  }
  const layers: Node[][] = [];
  let placed = 0;
  for (let layer = [...places.values()].filter(({ waitingFor }) => waitingFor === 0); layer.length > 0;) {
    layers.push(layer.map(({ node }) => node));
    placed += layer.length;
    const next: Place<Node>[] = [];
    for (const { successors } of layer) {
      for (const successor of successors) if (--successor.waitingFor === 0) next.push(successor);
    }
    layer = next;
  }
  if (placed < nodes.length) throw refusal(`these wait on each other: ${cycleAmong(places).join(" → ")}`);
  return layers;
}
