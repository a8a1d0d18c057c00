import * as z from "zod";
import { limits } from "./limits.ts";
import { Finding, Item, Phase, Result, Verdict } from "./run.ts";

export const payloadType = "application/vnd.in-toto+json";
export const statementType = "https://in-toto.io/Statement/v1";
export const predicateType = "https://runassay.dev/receipt/v1";

/** An in-toto resource: digests by algorithm, such as `sha256`, `gitTree` or `gitCommit`. */
export const Subject = z.object({ name: z.string(), digest: z.record(z.string(), z.string()) });
export type Subject = z.output<typeof Subject>;

/** What an engine concludes. The receipt signs all of it. */
export const Outcome = z.strictObject({
  phase: Phase.exclude(["Queued", "Running"]),
  verdict: Verdict,
  summary: z.string(),
  findings: z.array(Finding),
  result: Result.nullable(),
  /** Digests of the inputs as the engine resolved them. */
  subjects: z.array(Subject),
  /** How the work was done, as far as the caller or the host chose it: command, exemptions, isolation. */
  conditions: Result,
});
export type Outcome = z.output<typeof Outcome>;

/** Reading is loose about added fields, so that an older release still checks a newer receipt. */
export const Statement = z.object({
  _type: z.literal(statementType),
  subject: z.array(Subject).min(1),
  predicateType: z.literal(predicateType),
  predicate: z.looseObject({
    ...Outcome.omit({ subjects: true }).shape,
    findings: z.array(Finding.loose()),
    items: z.array(Item.loose()),
    runId: z.string(),
    tenant: z.string(),
    kind: z.string(),
    version: z.string(),
    worker: z.string().optional(),
    /** What the kubelet says it ran: each container's image by digest, and the RuntimeClass. */
    pod: z.looseObject({ images: z.record(z.string(), z.string()), runtimeClass: z.string().optional() }).optional(),
    attempt: z.int(),
    children: z.array(z.object({ node: z.string(), runId: z.string(), statement: z.string().optional() })),
    createdAt: z.string(),
    finishedAt: z.string(),
  }),
});
export type Statement = z.output<typeof Statement>;

/** A DSSE envelope. */
export const Envelope = z.object({
  payloadType: z.string(),
  payload: z.string().describe("The in-toto Statement, in base64."),
  signatures: z.array(z.object({ keyid: z.string().optional(), sig: z.string() })).max(limits.receiptSignatures),
});
export type Envelope = z.output<typeof Envelope>;

export const ReceiptKey = z.strictObject({
  keyId: z.string(),
  publicKey: z.string().describe("An Ed25519 public key, as PEM."),
  current: z.boolean().describe("Whether new receipts are signed with it."),
});
export type ReceiptKey = z.output<typeof ReceiptKey>;

/** The bytes that a DSSE signature covers. */
export function preAuthEncoding(type: string, payload: Uint8Array): Uint8Array<ArrayBuffer> {
  const encoder = new TextEncoder();
  const head = encoder.encode(`DSSEv1 ${encoder.encode(type).length} ${type} ${payload.length} `);
  const bytes = new Uint8Array(head.length + payload.length);
  bytes.set(head);
  bytes.set(payload, head.length);
  return bytes;
}
