// How long routing takes, and how close a graph of uneven subtasks comes to its critical path.
import { setTimeout as sleep } from "node:timers/promises";
import { chooseTopology, graphOf, routeOf } from "@runassay/core";
import { seeded, shuffled } from "../support/paired.ts";
import { members, openTasks } from "../support/tasks.ts";
import { medianMs } from "./lib/measure.ts";
import { atMost, figure, table, type Row } from "./lib/report.ts";

const random = seeded(1);
const rows: Row[] = [];

function randomGraph(nodes: number, edges: number) {
  const ids = Array.from({ length: nodes }, (_, at) => `n${at}`);
  const pairs = ids.flatMap((to, at) => ids.slice(0, at).map((from) => ({ from, to, coupling: random() / 2 })));
  const subtasks = ids.map((id) => ({ id, estimatedTokens: 100 + Math.round(1900 * random() ** 2) }));
  return { subtasks, dependencies: shuffled(pairs, random).slice(0, edges) };
}

for (const edges of [512, 4096]) {
  // As it arrives: no two ids are one string in memory.
  const input = JSON.parse(JSON.stringify(randomGraph(256, edges)));
  const ms = await medianMs(501, () => {
    const graph = graphOf(input);
    return routeOf(graph, chooseTopology(graph.measures, { seats: 1 }), { seats: 1 });
  });
  rows.push(atMost(`Routing 256 nodes with ${edges} edges`, ms, 1, "ms"));
}

await using tasks = await openTasks(({ prompt }) =>
  sleep(Number(/Your subtask: wait (\d+)/.exec(prompt)?.[1] ?? 0), "done"),
);
const alone = await medianMs(101, () => tasks.run({ prompt: "?" }));
const eight = await medianMs(51, () => tasks.run({ prompt: "?", ensemble: members(..."abcdefgh".split("")) }));
rows.push(
  figure("A run whose model answers at once, signed", alone, "ms"),
  figure("The same with eight members", eight, "ms"),
);

// Each subtask takes as many milliseconds as it has estimated tokens.
for (const [nodes, edges] of [
  [6, 6],
  [50, 100],
] as const) {
  const input = randomGraph(nodes, edges);
  const { layers, measures } = graphOf(input);
  const byLayers = layers.reduce(
    (sum, layer) => sum + Math.max(...layer.map(({ subtask }) => subtask.estimatedTokens)),
    0,
  );
  const subtasks = input.subtasks.map((subtask) => ({ ...subtask, prompt: `wait ${subtask.estimatedTokens}` }));
  const ms = await medianMs(1, () => tasks.run({ ...input, subtasks, synthesisMode: "robust_lite" }));
  rows.push(
    atMost(`${nodes} uneven subtasks, against their critical path`, ms / measures.depth, 1.05, "times"),
    figure("The same layer by layer, computed with no overhead", byLayers / measures.depth, "times"),
  );
}
table("Tasks, from submission to receipt", rows);
