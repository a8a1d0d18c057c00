import { isUtf8 } from "node:buffer";
import { buffer } from "node:stream/consumers";
import { Artifact, Envelope, limits, Phase, ReceiptKey, Run, RunPage } from "@runassay/core";
import * as z from "zod";
import { artifactNamed } from "../tenant-api.ts";
import { awaitRun, defineTool, toolWaitSeconds } from "./tool.ts";

const OfRun = z.strictObject({ runId: z.string() });

/** Text if the page is UTF-8 but for a character that its end cuts; the next page then starts with that one. */
function encodePage(page: Buffer, isLast: boolean): { bytes: number; encoding: "utf-8" | "base64"; content: string } {
  for (const cut of isLast ? [0] : [0, 1, 2, 3]) {
    const whole = page.subarray(0, page.length - cut);
    if (isUtf8(whole)) return { bytes: whole.length, encoding: "utf-8", content: whole.toString() };
  }
  return { bytes: page.length, encoding: "base64", content: page.toString("base64") };
}

export const runTools = [
  defineTool({
    name: "get_run",
    title: "Get a run",
    description: "Reads a run. With waitSeconds, waits for it to finish.",
    readOnly: true,
    input: OfRun.extend({
      waitSeconds: z.number().min(0).max(toolWaitSeconds).default(0),
      itemOffset: z.int().min(0).optional(),
      itemLimit: z.int().min(0).optional(),
    }),
    output: Run,
    async call({ runId, waitSeconds, itemOffset, itemLimit }, call) {
      const run = await awaitRun(call, runId, waitSeconds);
      return { ...run, items: run.items.slice(itemOffset).slice(0, itemLimit) };
    },
  }),
  defineTool({
    name: "list_runs",
    title: "List runs",
    description: "Lists runs, newest first.",
    readOnly: true,
    input: z.strictObject({
      kind: z.string().optional(),
      phase: Phase.optional(),
      limit: z.int().min(1).max(limits.listPageRuns).optional(),
      cursor: z.string().optional(),
    }),
    output: RunPage,
    call: (filter, { api }) => api.listRuns(filter),
  }),
  defineTool({
    name: "cancel_run",
    title: "Cancel a run",
    description: "Ends a run and all its processes. Finished items stay.",
    readOnly: false,
    destructive: true,
    input: OfRun,
    output: Run,
    call: ({ runId }, { api }) => api.cancelRun(runId),
  }),
  defineTool({
    name: "get_artifacts",
    title: "List artifacts",
    description: "Lists a run's logs and other files, for read_artifact.",
    readOnly: true,
    input: OfRun,
    output: z.strictObject({ artifacts: z.array(Artifact) }),
    call: async ({ runId }, { api }) => ({ artifacts: await api.listArtifacts(runId) }),
  }),
  defineTool({
    name: "read_artifact",
    title: "Read an artifact",
    description: "Reads a page of an artifact. Pass nextOffset as offset for the next.",
    readOnly: true,
    input: OfRun.extend({
      name: z.string(),
      offset: z.int().min(0).default(0),
      length: z.int().min(4).max(limits.artifactPageBytes).default(16_384),
    }),
    output: z.strictObject({
      content: z.string(),
      encoding: z.enum(["utf-8", "base64"]),
      sizeBytes: z.int(),
      nextOffset: z.int().optional(),
    }),
    async call({ runId, name, offset, length }, { api }) {
      const { sizeBytes } = artifactNamed(await api.listArtifacts(runId), name);
      const page = await buffer(api.readArtifact(runId, name, { offset, length }));
      const { bytes, ...encoded } = encodePage(page, offset + length >= sizeBytes);
      return { ...encoded, sizeBytes, nextOffset: offset + bytes < sizeBytes ? offset + bytes : undefined };
    },
  }),
  defineTool({
    name: "get_receipt",
    title: "Get a receipt",
    description: "Gives a finished run's signed receipt and the server's public keys, for `runassay receipt check`.",
    readOnly: true,
    input: OfRun,
    output: z.strictObject({ receipt: Envelope, keys: z.array(ReceiptKey) }),
    call: async ({ runId }, { api }) => ({ receipt: await api.getReceipt(runId), keys: await api.listReceiptKeys() }),
  }),
];
