import { existsSync, mkdirSync, readdirSync, renameSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasCode } from "@runassay/core";
import { canonicalJson, sha256Hex } from "@runassay/mesh";
import type { Job } from "../../job.ts";
import type { Scratch } from "../../sandbox/scratch.ts";

/** What sort of thing is kept, and then all that it depends on. */
export type Key = [sort: "base" | "commit" | "installed" | "build" | "seed", ...parts: unknown[]];

const formatVersion = 1;
const nameOf = (key: Key): string => sha256Hex(canonicalJson([formatVersion, key])).slice(0, 32);

/** So many of each sort stay, besides those in use. */
const keptOfEachSort = 8;
const touchEveryMs = 60_000;
/** A folder that has not been touched for this long is not in use, even by a machine that slept. */
const idleMs = 6 * 3_600_000;

/** Folders that are filled once and then only read. Processes may share them. */
export class FolderShelf implements Disposable {
  readonly #root: string;
  readonly #scratch: Scratch;
  readonly #inUse: Set<string>;
  readonly #touching = setInterval(() => this.#inUse.forEach(touch), touchEveryMs).unref();

  /** `root` and `scratch` are on one file system. */
  constructor(root: string, scratch: Scratch) {
    this.#root = root;
    this.#scratch = scratch;
    this.#inUse = new Set([scratch.path]);
  }

  find(key: Key): string | undefined {
    const folder = this.#folderOf(key);
    if (!touch(folder)) return undefined;
    this.#inUse.add(folder);
    return folder;
  }

  async obtain(key: Key, fill: (folder: string) => Promise<unknown>): Promise<string> {
    const known = this.find(key);
    if (known) return known;
    const [draft, folder] = [this.#scratch.folder(), this.#folderOf(key)];
    await fill(draft);
    mkdirSync(dirname(folder), { recursive: true });
    try {
      renameSync(draft, folder);
    } catch (error) {
      // Another run may have been quicker.
      if (!existsSync(folder)) throw error;
    }
    this.#inUse.add(folder);
    this.#evict(dirname(folder), keptOfEachSort);
    // What killed processes left behind.
    this.#evict(join(this.#root, "scratch"), 0);
    return folder;
  }

  #folderOf(key: Key): string {
    return join(this.#root, key[0], nameOf(key));
  }

  #evict(parent: string, keep: number): void {
    const stale = (existsSync(parent) ? readdirSync(parent) : [])
      .map((name) => join(parent, name))
      .map((path) => ({ path, usedAt: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now() }))
      .toSorted((a, b) => b.usedAt - a.usedAt)
      .slice(keep)
      .filter(({ usedAt }) => usedAt < Date.now() - idleMs);
    for (const { path } of stale) {
      try {
        // Moved first, so that no one finds half of it. It goes with the scratch folder.
        renameSync(path, this.#scratch.folder());
      } catch {
        // Another run has taken it.
      }
    }
  }

  [Symbol.dispose](): void {
    clearInterval(this.#touching);
  }
}

/** Marks a folder as used now, and says whether it exists. */
function touch(folder: string): boolean {
  try {
    utimesSync(folder, new Date(), new Date());
    return true;
  } catch {
    return false;
  }
}

/** Stored archives that the tenant's later runs can find, in whichever pod. */
export class BlobShelf {
  readonly #job: Job;

  constructor(job: Job) {
    this.#job = job;
  }

  /** Uses the archive, if one is known and still stored. */
  async find<T>(key: Key, use: (digest: string) => Promise<T>): Promise<T | undefined> {
    const { value } = await this.#job.memory.get(`${key[0]}/${nameOf(key)}`);
    try {
      return typeof value === "string" ? await use(value) : undefined;
    } catch (error) {
      if (hasCode(error, "NOT_FOUND")) return undefined;
      throw error;
    }
  }

  async remember(key: Key, digest: string): Promise<void> {
    await this.#job.memory.put(`${key[0]}/${nameOf(key)}`, digest, { digests: [digest] });
  }
}
