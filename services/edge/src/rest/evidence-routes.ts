import { Artifact, Digest, Envelope, isFinished, ReceiptKey } from "@runassay/core";
import { tenantOf } from "@runassay/mesh";
import * as z from "zod";
import { limitTenant } from "../door/admit.ts";
import { artifactNamed, tenantApi } from "../tenant-api.ts";
import { readBytes } from "./body.ts";
import { defineRoute } from "./route.ts";
import { RunReply } from "./run-routes.ts";

const Bytes = z.coerce.number().int().min(0);
const Stored = z.strictObject({ digest: Digest, sizeBytes: z.int() });

/** Takes the first chunk before answering, so that damage found there is an error and not a short body. */
async function started(content: AsyncIterable<Uint8Array>): Promise<ReadableStream<Uint8Array>> {
  const rest = content[Symbol.asyncIterator]();
  const first = await rest.next();
  async function* whole(): AsyncIterable<Uint8Array> {
    if (first.done) return;
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return ReadableStream.from(whole());
}

export const evidenceRoutes = [
  defineRoute({
    method: "get",
    path: "/v1/runs/{id}/evidence",
    operationId: "getEvidence",
    summary: "Read a run with its artifacts' digests and, once it has finished, its receipt.",
    reply: z.strictObject({ run: RunReply, artifacts: z.array(Artifact), receipt: Envelope.nullable() }),
    async handle({ api, param }) {
      const run = await api.getRun(param("id"));
      const receipt = isFinished(run.phase) ? await api.getReceipt(run.id) : null;
      return { run, artifacts: await api.listArtifacts(run.id), receipt };
    },
  }),
  defineRoute({
    method: "get",
    path: "/v1/runs/{id}/receipt",
    operationId: "getReceipt",
    summary: "Read a finished run's receipt: an in-toto Statement in a DSSE envelope.",
    reply: Envelope,
    handle: ({ api, param }) => api.getReceipt(param("id")),
  }),
  defineRoute({
    method: "get",
    path: "/v1/runs/{id}/artifacts",
    operationId: "listArtifacts",
    summary: "List a run's artifacts.",
    reply: z.strictObject({ artifacts: z.array(Artifact) }),
    handle: async ({ api, param }) => ({ artifacts: await api.listArtifacts(param("id")) }),
  }),
  defineRoute({
    method: "get",
    path: "/v1/runs/{id}/artifacts/{name}",
    slashesIn: "name",
    operationId: "readArtifact",
    summary: "Download an artifact, or a range of its bytes.",
    query: z.strictObject({ offset: Bytes.optional(), length: Bytes.optional() }),
    reply: "application/octet-stream",
    async handle({ api, param, query }) {
      const { name, sizeBytes } = artifactNamed(await api.listArtifacts(param("id")), param("name"));
      const length = Math.max(0, Math.min(query.length ?? Infinity, sizeBytes - (query.offset ?? 0)));
      // An artifact is a stranger's bytes, so no browser may take it for a page.
      const headers = {
        "content-type": "application/octet-stream",
        "content-disposition": "attachment",
        "content-length": String(length),
        "content-security-policy": "sandbox; default-src 'none'",
      };
      return new Response(await started(api.readArtifact(param("id"), name, query)), { headers });
    },
  }),
  defineRoute({
    method: "get",
    path: "/v1/receipt-keys",
    operationId: "listReceiptKeys",
    summary: "List every public key that has signed receipts here.",
    public: true,
    reply: z.strictObject({ keys: z.array(ReceiptKey) }),
    handle: ({ edge }) => edge.backend.receipts.listKeys({}),
  }),
  defineRoute({
    method: "post",
    path: "/v1/sources",
    operationId: "uploadSource",
    summary: "Store a tar.gz of a source tree, and get its digest for source.archive.",
    body: "application/gzip",
    reply: Stored,
    handle: ({ api, http }) => api.uploadSource(readBytes(http.req.raw)),
  }),
  defineRoute({
    method: "put",
    path: "/v1/uploads/{grant}",
    operationId: "uploadSourceByGrant",
    summary: "The same, at a short-lived address from the MCP tool create_upload.",
    public: true,
    body: "application/gzip",
    reply: Stored,
    async handle({ edge, http, param }) {
      const tenant = tenantOf({ grant: param("grant") }, { key: edge.sessionKey, call: undefined, covers: () => true });
      limitTenant(edge, http, tenant);
      return tenantApi(edge.backend, tenant).uploadSource(readBytes(http.req.raw));
    },
  }),
];
