import { existsSync } from "node:fs";
import { join } from "node:path";
import type { SpecOf } from "@runassay/core";
import { packagePath, sha256Hex } from "@runassay/mesh";
import { commandOf, type Ground } from "./commands.ts";
import type { Key } from "./shelf.ts";
import type { Aftermath } from "./stage/stage.ts";
import { pack, unpack } from "./tree/archive.ts";
import { type Entry, folderEntries } from "./tree/entries.ts";
import { writeEntries } from "./tree/write.ts";

const mostBytes = 1536 * 1024 * 1024;

/**
 * Cargo rebuilds a crate of the tree when a source is newer than its output, so an ancient output
 * is never mistaken for the patched code's. Go goes by content, but touches what looks unused.
 */
const keptTimes: Record<string, number> = { cargo: Date.UTC(2001, 0), go: Date.UTC(2100, 0) };

/** The files worth keeping from a cache volume. There are none if they are too many. */
function keepable(aftermath: Aftermath, below: string[]): Entry[] {
  const folder = aftermath.folderOf("cache");
  const entries = [...(folder ? folderEntries(folder, { unlock: true }) : [])].flatMap((entry): Entry[] => {
    const mtimeMs = keptTimes[entry.path.split("/")[0] ?? ""];
    const isNew = !below.some((layer) => existsSync(join(layer, entry.path)));
    return mtimeMs && isNew && "size" in entry && entry.mode !== "120000" ? [{ ...entry, mtimeMs }] : [];
  });
  return entries.reduce((sum, entry) => sum + ("size" in entry ? entry.size : 0), 0) > mostBytes ? [] : entries;
}

/**
 * What Go and Cargo compiled for earlier trials. Every trial starts from it, and only one that holds
 * nothing of the patch can add to it.
 */
export class BuildCache {
  readonly #ground: Ground<SpecOf<"verify">>;
  readonly #key: Key | undefined;
  readonly #isGo: boolean;
  #found: Promise<{ own: string[]; seed: string[] }> | undefined;

  constructor(ground: Ground<SpecOf<"verify">>) {
    const { site, stage, base, spec } = ground;
    const manifests = [...base.files.keys()].filter((path) => /(^|\/)(go\.(mod|sum)|Cargo\.(toml|lock))$/.test(path));
    // A caller chooses the base, so a base feeds only its own runs. A checkout's commits are its owner's.
    const project = site.host.checkout
      ? [site.host.checkout.root, manifests.map((path) => sha256Hex(base.read(path)?.content ?? ""))]
      : base.gitTree;
    const { test, setup, env, workdir } = spec;
    const key: Key = ["build", site.job.tenant, project, test, setup, env, workdir, stage.toolchain, stage.isolation];
    this.#ground = ground;
    this.#key = manifests.length > 0 ? key : undefined;
    this.#isGo = manifests.some((path) => path.endsWith("go.mod"));
  }

  async layers(): Promise<string[]> {
    const { own, seed } = await this.#look();
    return [...own, ...seed];
  }

  /** Keeps what a trial without the patch built, if nothing is kept yet. */
  async learnFrom(aftermath: Aftermath): Promise<void> {
    const found = await this.#look();
    if (!this.#key || found.own.length > 0 || aftermath.ending.by !== "exit") return;
    found.own = await this.#keep(this.#key, keepable(aftermath, found.seed));
  }

  #look(): Promise<{ own: string[]; seed: string[] }> {
    const look = async (): Promise<{ own: string[]; seed: string[] }> => ({
      own: this.#key ? await this.#find(this.#key) : [],
      seed: this.#isGo ? await this.#goSeed() : [],
    });
    return (this.#found ??= look());
  }

  /** Go's standard library, compiled by a program of ours, so that every project can share it. */
  async #goSeed(): Promise<string[]> {
    const { site, stage } = this.#ground;
    const key: Key = ["seed", stage.toolchain.go, stage.isolation];
    const known = await this.#find(key);
    if (known.length > 0) return known;
    site.job.progress("Compiling Go's standard library, once");
    const command = commandOf(
      { ...this.#ground, spec: {} },
      { argv: ["go", "test", "-count=1", "."], seconds: 600, network: false, onOutput() {} },
    );
    const tree = { layers: [packagePath("services/engines/assets/sandbox/go-seed")] };
    return this.#keep(
      key,
      keepable(await stage.run({ volumes: { tree }, tools: new Map(), network: false }, command), []),
    );
  }

  async #find(key: Key): Promise<string[]> {
    const { folders, blobs, job, inPod } = this.#ground.site;
    const fetch = (digest: string): Promise<string> =>
      folders.obtain(key, (folder) => writeEntries(folder, unpack(job.read(digest)), job));
    const found = inPod ? await blobs.find(key, fetch) : folders.find(key);
    return found ? [found] : [];
  }

  async #keep(key: Key, entries: Entry[]): Promise<string[]> {
    if (entries.length === 0) return [];
    const { folders, blobs, job, inPod } = this.#ground.site;
    const kept = await folders.obtain(key, (folder) => writeEntries(folder, entries, job));
    if (inPod) await blobs.remember(key, (await job.store(pack(folderEntries(kept)))).digest);
    return [kept];
  }
}
