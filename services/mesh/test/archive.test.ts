import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { limits } from "@runassay/core";
import { Header, type HeaderData } from "tar";
import { expect, it } from "vitest";
import { checkedArchive } from "../src/archive.ts";

function tar(...entries: (HeaderData & { body?: Buffer })[]) {
  const blocks = entries.flatMap(({ body = Buffer.alloc(0), ...data }) => {
    const block = Buffer.alloc(512);
    new Header({ type: "File", size: body.length, mode: 0o644, ...data }).encode(block);
    return [block, body, Buffer.alloc(-body.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

function check(bytes: Buffer) {
  const pieces = Array.from({ length: Math.ceil(bytes.length / 1000) }, (_, at) =>
    bytes.subarray(at * 1000, (at + 1) * 1000),
  );
  return buffer(checkedArchive(Readable.from(pieces)));
}

const good = gzipSync(
  tar(
    { path: "./", type: "Directory" },
    { path: "./é.js", body: randomBytes(20_000) },
    { path: "./python", type: "SymbolicLink", linkpath: "/usr/bin/python3" },
  ),
);

it.each([
  { what: "an archive", bytes: good },
  { what: "one padded with zeros, as bsdtar writes it", bytes: Buffer.concat([good, Buffer.alloc(10_240)]) },
])("passes $what through unchanged", async ({ bytes }) => {
  expect((await check(bytes)).equals(bytes)).toBe(true);
});

it.each([
  {
    what: "a path that climbs out",
    bytes: gzipSync(tar({ path: "a/../../b" })),
    says: /"a\/..\/..\/b" leaves the tree/,
  },
  { what: "an absolute path", bytes: gzipSync(tar({ path: "/etc/b" })), says: /leaves the tree/ },
  {
    what: "a path through a link",
    bytes: gzipSync(tar({ path: "./a", type: "SymbolicLink", linkpath: "/tmp" }, { path: "a/b" })),
    says: /leaves the tree/,
  },
  {
    what: "a hard link to outside",
    bytes: gzipSync(tar({ path: "a", type: "Link", linkpath: "../b" })),
    says: /leaves the tree/,
  },
  { what: "a device", bytes: gzipSync(tar({ path: "a", type: "CharacterDevice" })), says: /not a file/ },
  {
    what: "a size past the limit",
    bytes: gzipSync(tar({ path: "a", size: limits.archiveUnpackedBytes + 1 })),
    says: /unpacks to more than 2048 MiB/,
  },
  { what: "a cut gzip stream", bytes: good.subarray(0, -100), says: /not a whole tar.gz/ },
  {
    what: "a cut tar",
    bytes: gzipSync(tar({ path: "a", body: randomBytes(5000) }).subarray(0, 2000)),
    says: /not a whole tar.gz/,
  },
  { what: "a tar without gzip", bytes: tar({ path: "a" }), says: /not a whole tar.gz.*tar -czf/ },
  { what: "gzip of something else", bytes: gzipSync("text ".repeat(500)), says: /not a whole tar.gz/ },
  { what: "nothing", bytes: Buffer.alloc(0), says: /not a whole tar.gz/ },
])("refuses $what", async ({ bytes, says }) => {
  await expect(check(bytes)).rejects.toThrow(says);
});
