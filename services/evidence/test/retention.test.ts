import { randomBytes } from "node:crypto";
import { putBlob } from "@runassay/mesh";
import { sql } from "kysely";
import { afterEach, describe, expect, it, vi } from "vitest";
import { finishRequest, openServices, signingKey, spec, useColumn } from "../../../test/local/contract/services.ts";
import { columns } from "../../../test/support/columns.ts";
import { openEvidence } from "../src/index.ts";

const dayMs = 86_400_000;
const tenant = "acme";
afterEach(() => void vi.useRealTimers());

describe.each(columns)("retention on $name", ({ open }) => {
  const column = useColumn(open);

  async function openStore() {
    const services = await openServices(column());
    const { database } = services;
    const evidence = await openEvidence({ database, signingKey: signingKey(), grantKey: randomBytes(32) });
    const chunks = async () => (await sql`select position from blob_chunks`.execute(database.kysely)).rows.length;
    return { ...services, ...evidence, chunks };
  }

  it("deletes what was not stored or used lately, and keeps receipts", async () => {
    await using store = await openStore();
    const { blobs } = store;
    const { id } = await store.api.submit(spec());
    await store.leases.finish(finishRequest(await store.lease()));
    const [old, used, storedAgain] = await Promise.all(
      [randomBytes(2_000_000), "used", "stored again"].map((content) => putBlob(blobs, { tenant, content })),
    );

    vi.setSystemTime(Date.now() + 10 * dayMs);
    await blobs.stat({ tenant, digest: used!.digest });
    await putBlob(blobs, { tenant, content: "stored again" });
    await store.expire(Date.now() - 7 * dayMs);
    await expect(blobs.stat({ tenant, digest: old!.digest })).rejects.toMatchObject({ code: "NOT_FOUND" });
    for (const blob of [used!, storedAgain!]) expect(await blobs.stat({ tenant, digest: blob.digest })).toEqual(blob);
    expect(await store.chunks()).toBe(0);
    expect((await store.api.getReceipt(id)).signatures).toHaveLength(1);
  });

  it("makes an engine forget a cached value whose blob has expired", async () => {
    await using store = await openStore();
    await store.api.submit(spec());
    const place = { ...(await store.lease()), checkpoint: false, key: "tree" };
    const { digest } = await putBlob(store.blobs, { tenant, content: "a prepared tree" });
    await store.leases.putState({ ...place, valueJson: "1", digests: [digest] });
    expect((await store.leases.getState(place)).valueJson).toBe("1");
    await store.expire(Date.now() + 1);
    expect((await store.leases.getState(place)).valueJson).toBeUndefined();
  });

  it("clears the chunks that a crash left, but not those of a blob or of an upload under way", async () => {
    await using store = await openStore();
    await putBlob(store.blobs, { tenant, content: randomBytes(600_000) });
    async function* endless() {
      yield randomBytes(600_000);
      await new Promise(() => undefined);
    }
    void putBlob(store.blobs, { tenant, content: endless() });
    await expect.poll(store.chunks).toBe(2);
    await store.expire(0);
    expect(await store.chunks()).toBe(2);
    vi.setSystemTime(Date.now() + 2 * dayMs);
    await store.expire(0);
    expect(await store.chunks()).toBe(1);
  });
});
