import { buffer } from "node:stream/consumers";
import { afterAll, expect, it } from "vitest";
import { meshAuthority } from "../../../test/support/certificates.ts";
import { log } from "../../../test/support/columns.ts";
import { readBlob } from "../src/blobs.ts";
import { BlobsDefinition } from "../src/generated/runassay/v1/evidence.ts";
import { tenantOf } from "../src/grant.ts";
import { connect, type Peer } from "../src/rpc/client.ts";
import type { Blobs } from "../src/rpc/contract.ts";
import { offer, serveRpc } from "../src/rpc/server.ts";

const resources = new AsyncDisposableStack();
afterAll(() => resources.disposeAsync());
const [authority, foreign] = [resources.use(meshAuthority()), resources.use(meshAuthority())];

const streamEnded = Promise.withResolvers<void>();
const service: Blobs = {
  put: () => Promise.reject(new Error("a secret cause")),
  stat: async (request, call) => ({
    digest: tenantOf(request, { key: Buffer.of(1), call, covers: () => true }),
    sizeBytes: 0,
  }),
  async *read({ digest }) {
    if (digest === "broken") throw new Error("a secret cause");
    try {
      for (;;) yield { data: new Uint8Array(65_536) };
    } finally {
      streamEnded.resolve();
    }
  },
};

async function clientOf(callers: string[], peer: Partial<Peer>) {
  const options = { address: "127.0.0.1:0", tlsFolder: authority.tlsFolder("evidence"), log };
  const { port } = resources.use(await serveRpc([offer(BlobsDefinition, service, callers)], options));
  const channel = connect({
    service: "evidence",
    address: `127.0.0.1:${port}`,
    tlsFolder: authority.tlsFolder("edge"),
    ...peer,
  });
  return resources.use(channel).client(BlobsDefinition);
}

const request = { tenant: "acme", digest: "" };

it("admits only the services that it names", async () => {
  expect(await (await clientOf(["edge"], {})).stat(request)).toMatchObject({ digest: "acme" });
  await expect((await clientOf(["orchestrator"], {})).stat(request)).rejects.toMatchObject({ code: "FORBIDDEN" });
});

it.each([
  { who: "a caller without a certificate", peer: () => ({ token: () => "t" }) },
  { who: "a caller of another authority", peer: () => ({ tlsFolder: foreign.tlsFolder("edge") }) },
  { who: "a caller that expects another service", peer: () => ({ service: "orchestrator" }) },
])("makes no connection with $who", async ({ peer }) => {
  const call = (await clientOf(["edge"], peer())).stat(request, { signal: AbortSignal.timeout(700) });
  await expect(call).rejects.toMatchObject({ name: "TimeoutError" });
});

it("lets no engine name a tenant", async () => {
  const client = await clientOf(["engine"], { token: () => "t" });
  await expect(client.stat(request)).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
});

it("keeps the cause of a fault from the caller", async () => {
  const reading = buffer(readBlob(await clientOf(["edge"], {}), { digest: "broken" }));
  await expect(reading).rejects.toMatchObject({ code: "INTERNAL", message: expect.not.stringContaining("secret") });
});

it("stops a stream whose reader has left", async () => {
  for await (const chunk of readBlob(await clientOf(["edge"], {}), request)) {
    expect(chunk).toHaveLength(65_536);
    break;
  }
  await streamEnded.promise;
});
