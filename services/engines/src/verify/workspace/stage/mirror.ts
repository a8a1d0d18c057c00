import { type BigIntStats, chmodSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { foldersOf } from "@runassay/core";
import { removeTrees } from "../../../sandbox/scratch.ts";
import { type Entry, entriesOf, folderEntries } from "../tree/entries.ts";
import { entriesPerTurn, writeEntry } from "../tree/write.ts";
import { type Scene, type Volume, volumeNames } from "./stage.ts";

/** No program can set a file's ctime, and every change to a file moves it. */
const stampOf = ({ ino, size, mode, ctimeNs }: BigIntStats): string => `${ino} ${size} ${mode} ${ctimeNs}`;

/**
 * A folder with a real copy of each volume, for where there are no overlays. Between commands it
 * mends only what differs. It must be left alone meanwhile: then it follows no link.
 */
export class Mirror {
  readonly root: string;
  readonly #layers = new Map<string, Entry[]>();
  readonly #written = new Map<string, { entry: Entry; stamp: string }>();
  /** A file changed within the clock's tick of this keeps its stamp, so those written then are never trusted. */
  #lastWriteNs = 0n;

  constructor(root: string) {
    this.root = root;
  }

  /** Lets a name in `Volume.layers` stand for these entries. */
  defineLayer(name: string, entries: Iterable<Entry>): void {
    this.#layers.set(name, [...entries]);
  }

  async show({ volumes }: Scene): Promise<void> {
    const wanted = new Map<string, Entry>();
    for (const name of volumeNames) this.#plan(name, volumes[name] ?? { layers: [] }, wanted);
    const sound = await this.#clear(wanted).catch(async () => {
      // A name that is not text, or a path too long to look at.
      await removeTrees(...readdirSync(this.root).map((name) => join(this.root, name)));
      if (readdirSync(this.root).length > 0) throw new Error(`Could not empty ${this.root}.`);
      return new Set<string>();
    });
    let count = 0;
    for (const [path, entry] of wanted) {
      if (sound.has(path)) continue;
      const target = `${this.root}/${path}`;
      if (++count % entriesPerTurn === 0) await setImmediate();
      if (!("content" in entry)) {
        mkdirSync(target, 0o755);
        continue;
      }
      await writeEntry(target, entry);
      const stats = lstatSync(target, { bigint: true });
      this.#written.set(path, { entry, stamp: stampOf(stats) });
      this.#lastWriteNs = stats.ctimeNs;
    }
  }

  /** Adds a volume's entries, parents first. */
  #plan(name: string, { layers, files = new Map(), removed = [] }: Volume, wanted: Map<string, Entry>): void {
    const gone = new Set(removed);
    const add = (entry: Entry): void => {
      const path = `${name}/${entry.path}`;
      if (!wanted.has(path) && wanted.get(posix.dirname(path))?.mode === "folder") wanted.set(path, entry);
    };
    wanted.set(name, { path: name, mode: "folder" });
    for (const entry of entriesOf(files)) {
      for (const path of foldersOf(entry.path)) add({ path, mode: "folder" });
      add(entry);
    }
    for (const layer of layers) {
      if (!this.#layers.has(layer)) this.defineLayer(layer, folderEntries(layer));
      for (const entry of this.#layers.get(layer) ?? []) if (!gone.has(entry.path)) add(entry);
    }
  }

  /** Removes all that is not as wanted, and gives the paths that are. */
  async #clear(wanted: Map<string, Entry>): Promise<Set<string>> {
    const sound = new Set<string>();
    const strays: string[] = [];
    const paths = readdirSync(this.root);
    for (const [count, path] of paths.entries()) {
      if (count % entriesPerTurn === 0) await setImmediate();
      const [entry, written, target] = [wanted.get(path), this.#written.get(path), `${this.root}/${path}`];
      const stats = lstatSync(target, { bigint: true });
      if (entry?.mode === "folder" && stats.isDirectory()) {
        if ((stats.mode & 0o7777n) !== 0o755n) chmodSync(target, 0o755);
        for (const name of readdirSync(target)) paths.push(`${path}/${name}`);
        sound.add(path);
      } else if (
        entry &&
        written?.entry === entry &&
        written.stamp === stampOf(stats) &&
        stats.ctimeNs < this.#lastWriteNs
      ) {
        sound.add(path);
      } else strays.push(target);
    }
    for (let at = 0; at < strays.length; at += 200) await removeTrees(...strays.slice(at, at + 200));
    return sound;
  }
}
