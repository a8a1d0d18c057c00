import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";
import { plainPath } from "@runassay/core";
import { type Entries, type Entry, contentOf, entryOf, fileMode } from "./entries.ts";

/** Tar has no entry for a submodule, so a folder with this comment and a commit stands for one. */
const submoduleComment = "submodule ";
const blockBytes = 512;

/** Reads a tar.gz. */
export async function* unpack(archive: AsyncIterable<Uint8Array>): AsyncIterable<Entry> {
  const { entries } = await import("tar");
  // The writer limits what is unpacked, and test data may compress very well.
  for await (const entry of entries(archive, { strict: true, maxDecompressionRatio: Infinity })) {
    const { type, size, linkpath = "", extended } = entry;
    const path = plainPath(entry.path);
    if (type === "Directory" && extended?.comment?.startsWith(submoduleComment)) {
      yield { path, mode: "submodule", commit: extended.comment.slice(submoduleComment.length) };
    } else if (type === "Directory") yield { path, mode: "folder" };
    else if (type === "Link") yield { path, mode: "hardlink", to: plainPath(linkpath) };
    else if (type === "SymbolicLink") yield entryOf(path, { mode: "120000", content: Buffer.from(linkpath) });
    else {
      const content = size < 1 << 20 ? [await entry.bytes()] : entry.body;
      yield { path, mode: fileMode(entry.mode ?? 0), size, content, mtimeMs: entry.mtime?.getTime() ?? 0 };
    }
  }
}

async function* blocksOf(entries: Entries): AsyncIterable<Uint8Array> {
  const { Header, Pax } = await import("tar");
  type Fields = NonNullable<ConstructorParameters<typeof Pax>[0]>;
  function* headerOf(fields: Fields): Iterable<Uint8Array> {
    const block = new Uint8Array(blockBytes);
    const needsPax = new Header({ mode: 0o755, size: 0, mtime: new Date(0), ...fields }).encode(block);
    if (needsPax || fields.comment) yield new Pax(fields).encode();
    yield block;
  }
  for await (const entry of entries) {
    const { path } = entry;
    if (entry.mode === "folder") yield* headerOf({ path, type: "Directory" });
    else if (entry.mode === "submodule")
      yield* headerOf({ path, type: "Directory", comment: submoduleComment + entry.commit });
    else if (entry.mode === "hardlink") yield* headerOf({ path, type: "Link", linkpath: entry.to });
    else if (entry.mode === "120000")
      yield* headerOf({ path, type: "SymbolicLink", linkpath: String(await contentOf(entry)) });
    else {
      const { size, mtimeMs = 0 } = entry;
      yield* headerOf({
        path,
        type: "File",
        mode: entry.mode === "100755" ? 0o755 : 0o644,
        size,
        mtime: new Date(mtimeMs),
      });
      yield* entry.content;
      yield new Uint8Array((blockBytes - (size % blockBytes)) % blockBytes);
    }
  }
  yield new Uint8Array(2 * blockBytes);
}

/** Each write to zlib is a trip to another thread, so small blocks go together. */
async function* gathered(blocks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  let [held, bytes]: [Uint8Array[], number] = [[], 0];
  for await (const block of blocks) {
    held.push(block);
    if ((bytes += block.length) < 1 << 18) continue;
    yield Buffer.concat(held);
    [held, bytes] = [[], 0];
  }
  yield Buffer.concat(held);
}

/** Makes a tar.gz. The same entries give the same bytes. */
export function pack(entries: Entries): AsyncIterable<Uint8Array> {
  const tar = Readable.from(gathered(blocksOf(entries)), { objectMode: false });
  // A failure reaches the reader, as the pipeline destroys its last stream with it.
  return pipeline(tar, createGzip({ level: 1, chunkSize: 1 << 18 }), () => undefined);
}
