// Artifacts in S3-compatible storage, against MinIO on loopback. lifecycle.test.ts has the chart's side.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import {
  CreateBucketCommand,
  DeleteObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
} from "@aws-sdk/client-s3";
import { openEvidence } from "@runassay/evidence";
import { bucketShelf } from "@runassay/evidence/bucket";
import { putBlob, readBlob } from "@runassay/mesh";
import { openSqlite } from "@runassay/mesh/db/sqlite";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { signingKey } from "../local/contract/services.ts";
import { uniqueName, until } from "../support/cluster.ts";
import { tempFolder } from "../support/folders.ts";
import { freePort, start } from "../support/processes.ts";

const [tenant, Bucket, chunk] = ["acme", "artifacts", 512 * 1024];
const resources = new AsyncDisposableStack();
const folder = resources.use(tempFolder());
let endpoint: string;
let s3: S3Client;

beforeAll(async () => {
  const [user, password, address] = ["tester", uniqueName("password"), `127.0.0.1:${await freePort()}`];
  const env = {
    PATH: process.env.PATH,
    HOME: folder.path,
    MINIO_ROOT_USER: user,
    MINIO_ROOT_PASSWORD: password,
    MINIO_UPDATE: "off",
    MINIO_BROWSER: "off",
  };
  resources.use(start("minio", ["server", "--address", address, join(folder.path, "data")], { env }));
  for (const [name, value] of Object.entries({ ACCESS_KEY_ID: user, SECRET_ACCESS_KEY: password, REGION: "us-east-1" }))
    vi.stubEnv(`AWS_${name}`, value);
  endpoint = `http://${address}`;
  s3 = new S3Client({ endpoint, forcePathStyle: true });
  await until(
    () => s3.send(new CreateBucketCommand({ Bucket })).then(() => "made", String),
    (answer) => answer === "made",
  );
});
afterAll(() => resources.disposeAsync());

/** One database, with and without a prefix of its own in the bucket. */
async function openStores(bucket = Bucket) {
  const prefix = `${uniqueName("p")}/`;
  const database = resources.use(await openSqlite(join(folder.path, `${uniqueName("db")}.db`)));
  const options = { database, signingKey: signingKey(), grantKey: randomBytes(32) };
  const objects = async () => (await s3.send(new ListObjectsV2Command({ Bucket, Prefix: prefix }))).Contents ?? [];
  return {
    ...(await openEvidence({ ...options, bucket: bucketShelf({ bucket, prefix, endpoint }) })),
    plain: await openEvidence(options),
    objects,
  };
}

it.each([0, 1, chunk, 25 * chunk + 7])(
  "keeps one object of %i bytes when writers race, and reads any page of it",
  async (size) => {
    const { blobs, objects } = await openStores();
    const content = randomBytes(size);
    const [{ digest }] = await Promise.all([putBlob(blobs, { tenant, content }), putBlob(blobs, { tenant, content })]);
    expect((await objects()).map(({ Size }) => Size)).toEqual([size]);
    for (const [offset, length] of [
      [0, size],
      [1, 5],
      [chunk - 1, 2],
      [chunk, chunk],
      [Math.max(0, size - 3), 99],
    ] as const) {
      const page = await buffer(readBlob(blobs, { tenant, digest, offset, length }));
      expect(page.equals(content.subarray(offset, offset + length))).toBe(true);
    }
  },
);

it("refuses an object that was changed or removed", async () => {
  const { blobs, objects } = await openStores();
  const { digest } = await putBlob(blobs, { tenant, content: "the evidence" });
  const { Key } = (await objects())[0]!;
  await s3.send(new PutObjectCommand({ Bucket, Key, Body: "the evidencE" }));
  await expect(buffer(readBlob(blobs, { tenant, digest }))).rejects.toMatchObject({ code: "CORRUPT_DATA" });
  await s3.send(new DeleteObjectCommand({ Bucket, Key }));
  await expect(buffer(readBlob(blobs, { tenant, digest }))).rejects.toMatchObject({ code: "CORRUPT_DATA" });
});

it("still reads what was stored before there was a bucket, and expires both", async () => {
  const { blobs, plain, objects, expire } = await openStores();
  const before = await putBlob(plain.blobs, { tenant, content: "before" });
  const after = await putBlob(blobs, { tenant, content: "after" });
  expect(String(await buffer(readBlob(blobs, { tenant, ...before })))).toBe("before");
  await expect(buffer(readBlob(plain.blobs, { tenant, ...after }))).rejects.toThrow(
    "is in a bucket, and none is configured",
  );
  await expire(Date.now() + 1);
  expect(await objects()).toEqual([]);
  await expect(blobs.stat({ tenant, ...before })).rejects.toMatchObject({ code: "NOT_FOUND" });
});

it("keeps nothing of an upload that breaks, and names a missing bucket", async () => {
  const { blobs, objects } = await openStores();
  async function* broken() {
    yield randomBytes(25 * chunk);
    throw new Error("broke");
  }
  await expect(putBlob(blobs, { tenant, content: broken() })).rejects.toMatchObject({ code: "UNAVAILABLE" });
  expect(await objects()).toEqual([]);
  await expect(putBlob((await openStores("missing")).blobs, { tenant, content: "x" })).rejects.toThrow("NoSuchBucket");
});
