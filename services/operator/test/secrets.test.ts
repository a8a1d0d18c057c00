import { createPrivateKey, X509Certificate } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { createLog, readBlob } from "@runassay/mesh";
import { BlobsDefinition } from "@runassay/mesh/generated/runassay/v1/evidence";
import { connect } from "@runassay/mesh/rpc/client";
import { offer, serveRpc } from "@runassay/mesh/rpc/server";
import { expect, it } from "vitest";
import { tempFolder, writeFiles } from "../../../test/support/folders.ts";
import { ensureKeys, ensureMesh, type EditSecret } from "../src/install/secrets.ts";

const [hourMs, dayMs] = [3_600_000, 86_400_000];
type Secrets = Record<string, Record<string, string>>;

/** Edits secrets in memory, and crashes instead of making the numbered write. */
function editor(secrets: Secrets, crashAt = Infinity): EditSecret {
  let writes = 0;
  return async (name, edit) => {
    const files = await edit({ ...secrets[name] });
    if (++writes === crashAt) throw new Error("crash");
    secrets[name] = files;
  };
}

const renew = (secrets: Secrets, version: number, nowMs: number, crashAt?: number) =>
  ensureMesh(editor(secrets, crashAt), "r", ["edge", "evidence"], { version, overlapMs: hourMs, nowMs });
const authorities = (secrets: Secrets, service = "edge") =>
  secrets[`r-${service}-tls`]!["ca.crt"]!.split(/(?=-----BEGIN)/).map((pem) => new X509Certificate(pem));
const leaf = (secrets: Secrets, service = "edge") => new X509Certificate(secrets[`r-${service}-tls`]!["tls.crt"]!);

it("makes keys once, replaces only one whose version rose, and changes none on a rollback", async () => {
  const secrets: Secrets = {};
  const ensure = async (version: number) => {
    await ensureKeys(editor(secrets), "keys", { "signing-key.pem": version, "grant-key": 1 });
    return { ...secrets.keys };
  };
  const first = await ensure(1);
  expect(createPrivateKey(first["signing-key.pem"]!).asymmetricKeyType).toBe("ed25519");
  expect(await ensure(1)).toEqual(first);
  const second = await ensure(2);
  expect(second["signing-key.pem"]).not.toBe(first["signing-key.pem"]);
  expect(second["grant-key"]).toBe(first["grant-key"]);
  expect(await ensure(1)).toEqual(second);
  expect(await ensure(2)).toEqual(second);
});

it("leaves certificates alone until their last month", async () => {
  const [secrets, now]: [Secrets, number] = [{}, Date.now()];
  await renew(secrets, 1, now);
  const first = structuredClone(secrets);
  await renew(secrets, 1, now + 59 * dayMs);
  expect(secrets).toEqual(first);
  await renew(secrets, 1, now + 61 * dayMs);
  expect(leaf(secrets).validToDate.getTime()).toBeGreaterThan(now + 150 * dayMs);
  expect(authorities(secrets).map(String)).toEqual(authorities(first).map(String));
});

it.each([1, 2, 3, 4, 5, Infinity])(
  "keeps all trusting each other through a rotation that crashes at write %d",
  async (crashAt) => {
    const [secrets, start]: [Secrets, number] = [{}, Date.now()];
    await renew(secrets, 1, start);
    const oldIssuer = leaf(secrets).issuer;
    for (let hour = 1; hour <= 6; hour++) {
      const before = structuredClone(secrets);
      await renew(secrets, 2, start + hour * hourMs, hour % 2 === 1 ? crashAt : Infinity).catch(String);
      // A pod may still have the files of before this step.
      for (const [shown, trusting] of [
        [before, secrets],
        [secrets, before],
        [secrets, secrets],
      ] as const) {
        for (const [service, peer] of [
          ["edge", "evidence"],
          ["evidence", "edge"],
          ["evidence", "engine"],
        ]) {
          expect(authorities(trusting, peer).some(({ publicKey }) => leaf(shown, service).verify(publicKey))).toBe(
            true,
          );
        }
      }
    }
    expect(authorities(secrets)).toHaveLength(1);
    expect(leaf(secrets).issuer).not.toBe(oldIssuer);
  },
);

it("issues certificates that the mesh accepts, and a running server takes up new ones", async () => {
  async function issued() {
    const secrets: Secrets = {};
    await renew(secrets, 1, Date.now());
    return { server: secrets["r-evidence-tls"]!, client: secrets["r-edge-tls"]! };
  }
  const [first, second] = [await issued(), await issued()];
  using serverFolder = tempFolder(first.server);
  const service: any = {
    put: String,
    stat: String,
    read: async function* () {
      yield { data: Buffer.from("served") };
    },
  };
  const options = { address: "127.0.0.1:0", tlsFolder: serverFolder.path, log: createLog("test", "silent") };
  await using server = await serveRpc([offer(BlobsDefinition, service, ["edge"])], options);
  async function read(files: Record<string, string>) {
    using folder = tempFolder(files);
    using channel = connect({ service: "evidence", address: `127.0.0.1:${server.port}`, tlsFolder: folder.path });
    return String(await buffer(readBlob(channel.client(BlobsDefinition), { digest: "" })));
  }
  expect(await read(first.client)).toBe("served");
  writeFiles(serverFolder.path, second.server);
  expect(await read(second.client)).toBe("served");
});
