import { randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { checkReceipt } from "@runassay/core";
import { openEvidence } from "@runassay/evidence";
import { issueGrant, putBlob, readBlob, sha256Hex } from "@runassay/mesh";
import * as fc from "fast-check";
import { sql } from "kysely";
import { describe, expect, it } from "vitest";
import { columns } from "../../support/columns.ts";
import { finishRequest, openServices, signingKey, spec, useColumn } from "./services.ts";

const tenant = "acme";
const chunk = 512 * 1024;

describe.each(columns)("evidence on $name", ({ open }) => {
  const column = useColumn(open);

  it.each([0, 1, chunk, 2 * chunk + 5, 10 * chunk])("keeps one copy of %i bytes when writers race", async (size) => {
    await using services = await openServices(column());
    const { blobs } = services.backend;
    const content = randomBytes(size);
    const stored = await Promise.all([1, 2, 3].map(() => putBlob(blobs, { tenant, content })));
    const digest = `sha256:${sha256Hex(content)}`;
    expect(stored).toEqual([1, 2, 3].map(() => ({ digest, sizeBytes: size })));
    expect((await buffer(readBlob(blobs, { tenant, digest }))).equals(content)).toBe(true);
    const { rows } = await sql`select position from blob_chunks`.execute(services.database.kysely);
    expect(rows).toHaveLength(Math.floor(size / chunk));
  });

  it("reads any range", async () => {
    await using services = await openServices(column());
    const content = randomBytes(2 * chunk + 100);
    const { digest } = await putBlob(services.backend.blobs, { tenant, content });
    const nearEdge = fc
      .tuple(fc.nat(3), fc.integer({ min: -2, max: 101 }))
      .map(([chunks, off]) => Math.max(0, chunks * chunk + off));
    const reads = fc.asyncProperty(nearEdge, nearEdge, async (offset, length) => {
      const page = await buffer(readBlob(services.backend.blobs, { tenant, digest, offset, length }));
      expect(page.equals(content.subarray(offset, offset + length))).toBe(true);
    });
    await fc.assert(reads, { seed: 1, numRuns: 30 });
  });

  it("keeps nothing of an upload that breaks", async () => {
    await using services = await openServices(column());
    async function* broken() {
      yield randomBytes(3 * chunk);
      await expect.poll(() => stored("blob_chunks")).toBeGreaterThan(0);
      throw new Error("broke");
    }
    const stored = async (table: string) =>
      (await sql`select tenant from ${sql.table(table)}`.execute(services.database.kysely)).rows.length;
    await expect(putBlob(services.backend.blobs, { tenant, content: broken() })).rejects.toThrow("broke");
    await expect.poll(() => stored("blob_chunks")).toBe(0);
    expect(await stored("blobs")).toBe(0);
  });

  it("never sends a byte that changed in storage", async () => {
    await using services = await openServices(column());
    const { blobs } = services.backend;
    const { digest } = await putBlob(blobs, { tenant, content: randomBytes(2 * chunk + 1) });
    await sql`update blob_chunks set data = ${randomBytes(chunk)} where position = 1`.execute(services.database.kysely);
    expect(await buffer(readBlob(blobs, { tenant, digest, length: 10 }))).toHaveLength(10);
    for (const range of [{}, { offset: chunk + 5, length: 1 }]) {
      await expect(buffer(readBlob(blobs, { tenant, digest, ...range }))).rejects.toMatchObject({
        code: "CORRUPT_DATA",
      });
    }
  });

  it("grants nothing for a digest alone", async () => {
    await using services = await openServices(column());
    const { api, stranger, backend, engineBlobs } = services;
    const [input, other] = await Promise.all(
      ["input", "other"].map((content) => putBlob(backend.blobs, { tenant, content })),
    );
    const withInput = spec("p", { source: { archive: input!.digest } });
    await expect(stranger.submit(withInput)).rejects.toMatchObject({ code: "INVALID_INPUT" });
    await expect(buffer(readBlob(backend.blobs, { tenant: "other", ...input! }))).rejects.toMatchObject({
      code: "NOT_FOUND",
    });

    await api.submit(withInput);
    const { grant } = await services.lease();
    const read = (token: string, digest: string) => buffer(readBlob(engineBlobs, { grant: token, digest }));
    expect(String(await read(grant, input!.digest))).toBe("input");
    await expect(read(grant, other!.digest)).rejects.toMatchObject({ code: "FORBIDDEN" });
    const forged = issueGrant(randomBytes(32), {
      tenant,
      digests: [other!.digest],
      collections: [],
      expiresAt: Date.now() + 1e6,
    });
    await expect(read(forged, other!.digest)).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
    await expect(putBlob(engineBlobs, { grant: forged, content: randomBytes(8 * chunk) })).rejects.toMatchObject({
      code: "UNAUTHENTICATED",
    });
  });

  it("still lists the key of an old receipt after a rotation", async () => {
    await using services = await openServices(column());
    const { id } = await services.api.submit(spec());
    await services.leases.finish(finishRequest(await services.lease()));
    const receipt = JSON.stringify(await services.api.getReceipt(id));
    const rotated = await openEvidence({
      database: services.database,
      signingKey: signingKey(),
      grantKey: randomBytes(32),
    });
    const { keys } = await rotated.receipts.listKeys({});
    const checks = await Promise.all(
      keys.map(async ({ current, publicKey }) => [current, !(await checkReceipt(receipt, publicKey)).problem]),
    );
    expect(Object.fromEntries(checks)).toEqual({ true: false, false: true });
  });
});
