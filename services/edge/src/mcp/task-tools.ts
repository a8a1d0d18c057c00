import {
  CallSpan,
  chooseTopology,
  Dependency,
  graphOf,
  limits,
  Price,
  routeOf,
  Run,
  Subtask,
  TaskRoute,
  TaskSpec,
  Thresholds,
} from "@runassay/core";
import * as z from "zod";
import { EvidenceEdge, EvidenceNode, neighbourhood } from "./evidence-graph.ts";
import { defineTool, submitAndAwait } from "./tool.ts";

const { shape } = TaskSpec;
const Block = z.looseObject({}).optional();

/** Hosts pay for the list in every conversation, so a block names its fields in a line, and plain fields go unexplained. */
const ListedTask = z.strictObject({
  ...shape,
  subtasks: z.array(Block.unwrap()).optional().describe("{id, prompt, dependsOn?, estimatedTokens?}"),
  dependencies: z.array(Block.unwrap()).optional().describe("{from, to, coupling}"),
  provider: z.string().optional(),
  model: z.string().optional(),
  temperature: z.number().optional(),
  price: Block.describe("{input, output}: dollars a million tokens"),
  ensemble: z.array(Block.unwrap()).optional().describe("{provider, model}, each with a vote"),
  thresholds: Block,
  verify: Block.describe("The arguments of verify_patch, without patch."),
  budget: Block.describe("{maxTokens, maxCalls, maxCostUsd, maxSeconds}"),
});

export const taskTools = [
  defineTool({
    name: "run_task",
    title: "Run a task on models",
    description:
      "Runs a prompt or a graph of subtasks on your models. An ensemble votes, with a confidence learned from goldLabels. " +
      "With verify, candidates are patches and the tests decide. Agreement is no check. If it is still running, call get_run.",
    readOnly: false,
    openWorld: true,
    input: TaskSpec,
    listedInput: ListedTask,
    output: Run,
    call: (task, call) => submitAndAwait(call, { task }),
  }),
];

const Share = z.number().min(0).max(1);
/** Parsing by this leaves out a node's text. */
const Span = z.object({ ...CallSpan.shape, status: z.string() });

export const fullTools = [
  defineTool({
    name: "route_topology",
    title: "Route a task graph",
    description: "Says which topology the rules give a graph of subtasks, and what that costs. It calls no model.",
    readOnly: true,
    scope: "full",
    input: z.strictObject({
      subtasks: z
        .array(Subtask.partial({ prompt: true }).extend({ description: z.string().optional() }))
        .min(1)
        .max(limits.routedSubtasks),
      dependencies: z.array(Dependency).max(limits.dependencies).optional(),
      preferEnsembleSingleton: z.boolean().nullish().describe("Whether a lone task goes to an ensemble."),
      ensembleSize: z
        .int()
        .min(1)
        .max(limits.attempts)
        .optional()
        .describe("By default 1, or 3 if an ensemble is preferred."),
      thresholds: Thresholds.optional(),
      model: z.string().max(255).optional().describe("Names the model that `price` is for."),
      price: Price.optional(),
      measuredQualityGain: Share.optional().describe("What you have measured an ensemble to gain."),
      minQualityGain: Share.optional().describe("The least gain that is worth its price."),
    }),
    output: TaskRoute.extend({ model: z.string().optional() }),
    async call(args) {
      const graph = graphOf(args);
      const options = { ...args, seats: args.ensembleSize ?? (args.preferEnsembleSingleton ? 3 : 1) };
      return { ...routeOf(graph, chooseTopology(graph.measures, options), options), model: args.model };
    },
  }),
  defineTool({
    name: "get_traces",
    title: "Get a run's model calls",
    description:
      "Lists a finished run's model calls: times, attempts, tokens and stop reasons. No prompt or reasoning.",
    readOnly: true,
    scope: "full",
    input: z.strictObject({
      runId: z.string(),
      offset: z.int().min(0).default(0),
      limit: z.int().min(1).max(200).default(50),
    }),
    output: z.strictObject({ spans: z.array(Span), total: z.int(), nextOffset: z.int().optional() }),
    async call({ runId, offset, limit }, { api }) {
      const { result } = await api.getRun(runId);
      const spans = z.array(Span).safeParse(result?.nodes ?? result?.calls).data ?? [];
      const end = offset + limit;
      return { spans: spans.slice(offset, end), total: spans.length, nextOffset: end < spans.length ? end : undefined };
    },
  }),
  defineTool({
    name: "navigate_evidence",
    title: "Walk a run's evidence",
    description: "Gives the subtasks, candidates, checks and artifacts around one node of a run, with their digests.",
    readOnly: true,
    scope: "full",
    input: z.strictObject({
      runId: z.string(),
      nodeId: z.string().default("run").describe("An id from an earlier answer."),
      depth: z.int().min(1).max(10).default(1),
      limit: z.int().min(1).max(200).default(20),
      algorithmVersion: z.literal("graph_v5").default("graph_v5"),
    }),
    output: z.strictObject({
      nodes: z.array(EvidenceNode).describe("The node asked for, then the nearest first."),
      edges: z.array(EvidenceEdge),
      truncated: z.boolean(),
    }),
    async call({ runId, ...walk }, { api }) {
      return neighbourhood(await api.getRun(runId), await api.listArtifacts(runId), walk);
    },
  }),
];
