import { posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { formatBytes, limits, messageOf, RunassayError } from "@runassay/core";
import { Parser, type EntryData } from "tar";

const remedy = "Leave out dependencies and build output, for example with: git archive -o source.tar.gz HEAD";
const fileTypes = new Set(["File", "OldFile", "ContiguousFile", "Directory", "SymbolicLink", "Link"]);

function invalid(problem: string): RunassayError {
  return new RunassayError("INVALID_INPUT", `source.archive: ${problem}`);
}

function tooLarge(problem: string): RunassayError {
  return new RunassayError("TOO_LARGE", `source.archive: ${problem}. ${remedy}`);
}

function unpacksTooLarge(): RunassayError {
  return tooLarge(`unpacks to more than ${formatBytes(limits.archiveUnpackedBytes)}`);
}

/** Gives a check for each entry in turn, which says what is wrong with the archive so far. */
function entryChecker(): (entry: EntryData) => RunassayError | undefined {
  const links = new Set<string>();
  let [entries, bytes] = [0, 0];
  function leaves(path: string): boolean {
    if (path.startsWith("/") || path.split("/").includes("..")) return true;
    if (links.size === 0) return false;
    for (let folder = posix.dirname(posix.normalize(path)); folder !== "."; folder = posix.dirname(folder)) {
      if (links.has(folder)) return true;
    }
    return false;
  }
  return ({ path, type, size, linkpath = "" }) => {
    const name = JSON.stringify(path.slice(0, 200));
    if (++entries > limits.archiveEntries) return tooLarge(`has more than ${limits.archiveEntries} entries`);
    if ((bytes += size) > limits.archiveUnpackedBytes) return unpacksTooLarge();
    if (path.length > limits.archivePathLength)
      return invalid(`${name} has a path of over ${limits.archivePathLength} characters. Leave it out.`);
    if (!fileTypes.has(type)) return invalid(`${name} is not a file, folder or link. Leave it out.`);
    if (leaves(path) || (type === "Link" && leaves(linkpath))) {
      return invalid(`${name} leaves the tree. Pack paths relative to its root, without ".." or a link on the way.`);
    }
    if (type === "SymbolicLink") links.add(posix.normalize(path));
    return undefined;
  };
}

async function inspect(tar: AsyncIterable<Buffer>): Promise<void> {
  const check = entryChecker();
  const parser = new Parser({ strict: true });
  function checkParsed(): void {
    for (let event = parser.next(); event; event = parser.next()) {
      const problem = event.type === "entry" && check(event.entry);
      if (problem) throw problem;
    }
  }
  let bytes = 0;
  for await (const chunk of tar) {
    // Headers and padding take room that no entry declares.
    if ((bytes += chunk.length) > limits.archiveUnpackedBytes + 1024 * limits.archiveEntries) throw unpacksTooLarge();
    parser.push(chunk);
    checkParsed();
  }
  parser.end();
  checkParsed();
}

/** Passes a tar.gz through, and throws before its end unless it is whole, within the limits and inside its tree. */
export async function* checkedArchive(archive: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  const gunzip = createGunzip({ chunkSize: 256 * 1024 });
  let problem: RunassayError | undefined;
  const inspected = pipeline(gunzip, inspect).catch((cause: unknown) => {
    const reason = messageOf(cause);
    problem =
      cause instanceof RunassayError
        ? cause
        : invalid(`is not a whole tar.gz (${reason}). Make one with: tar -czf source.tar.gz -C FOLDER .`);
  });
  try {
    let bytes = 0;
    for await (const chunk of archive) {
      if ((bytes += chunk.length) > limits.archiveBytes) throw tooLarge(`is over ${formatBytes(limits.archiveBytes)}`);
      // zlib never calls back for a chunk that it fails on. It also closes early on padding after the data.
      await new Promise((resolve) => {
        gunzip.once("close", resolve).write(chunk, () => resolve(gunzip.off("close", resolve)));
      });
      if (gunzip.destroyed) await inspected;
      if (problem) throw problem;
      yield chunk;
    }
    gunzip.end();
    await inspected;
    if (problem) throw problem;
  } finally {
    gunzip.destroy();
  }
}
