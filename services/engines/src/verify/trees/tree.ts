import { posix } from "node:path";
import { sha256Hex } from "@runassay/mesh";
import type { Changes, TreeFile, Workspace } from "../workspace/workspace.ts";

interface Base {
  paths: ReadonlySet<string>;
  read(path: string): Promise<TreeFile | undefined>;
}

/** The base with some changes. */
export class Tree {
  readonly base: Base;
  readonly changes: Changes;

  constructor(base: Base, changes: Changes = new Map()) {
    this.base = base;
    this.changes = changes;
  }

  static baseOf(workspace: Pick<Workspace, "basePaths" | "readBase">): Tree {
    return new Tree({ paths: new Set(workspace.basePaths), read: (path) => workspace.readBase(path) });
  }

  has(path: string): boolean {
    return this.changes.has(path) ? this.changes.get(path) !== null : this.base.paths.has(path);
  }

  paths(): string[] {
    return [...this.base.paths.union(new Set(this.changes.keys()))].filter((path) => this.has(path));
  }

  async read(path: string): Promise<TreeFile | undefined> {
    if (!this.has(path)) return undefined;
    return this.changes.get(path) ?? this.base.read(path);
  }

  /** A file's text, or "" if there is no such file. */
  async text(path: string): Promise<string> {
    return Buffer.from((await this.read(path))?.content ?? []).toString();
  }

  /** The text that reading `path` gives, through any links. Undefined if they lead to no file of the tree. */
  async followed(path: string): Promise<string | undefined> {
    const ahead = path.split("/");
    let at = ".";
    for (let links = 0; ahead.length > 0;) {
      at = posix.join(at, ahead.shift() ?? "");
      if ((await this.read(at))?.mode !== "120000") continue;
      const target = await this.text(at);
      if (posix.isAbsolute(target) || ++links > 40) return undefined;
      ahead.unshift(...target.split("/"));
      at = posix.dirname(at);
    }
    return this.has(at) ? this.text(at) : undefined;
  }

  /** This tree with more changes. Those that only restore the base are dropped, so equal trees have one digest. */
  async with(more: Iterable<readonly [string, TreeFile | null]>): Promise<Tree> {
    const changes = new Map(this.changes);
    for (const [path, file] of more) {
      const old = this.base.paths.has(path) ? await this.base.read(path) : undefined;
      const same =
        file && old ? file.mode === old.mode && Buffer.compare(file.content, old.content) === 0 : !file && !old;
      if (same) changes.delete(path);
      else changes.set(path, file);
    }
    return new Tree(this.base, changes);
  }

  digest(): string {
    const lines = Array.from(this.changes, ([path, file]) =>
      JSON.stringify([path, file?.mode, file && sha256Hex(file.content)]),
    );
    return sha256Hex(lines.toSorted().join("\n"));
  }
}

export function textFile(text: string, mode: TreeFile["mode"] = "100644"): TreeFile {
  return { content: Buffer.from(text), mode };
}
