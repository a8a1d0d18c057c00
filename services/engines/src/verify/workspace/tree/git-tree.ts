import { createHash } from "node:crypto";
import type { TreeFile } from "../workspace.ts";

export type HashName = "sha1" | "sha256";

interface Listed {
  mode: TreeFile["mode"] | "160000";
  /** Git's id of the content, or a submodule's commit. */
  id: string;
}

/** A tree's files by path. */
export type Listing = Map<string, Listed>;

type Folder = Map<string, Folder | Listed>;

function idOf(folder: Folder, hashName: HashName): string {
  const rows = [...folder]
    .map(([name, member]) => {
      const { mode, id } = member instanceof Map ? { mode: "40000", id: idOf(member, hashName) } : member;
      // Git sorts by bytes, and a folder as if its name ended with a slash.
      const order = Buffer.from(member instanceof Map ? `${name}/` : name);
      return { order, parts: [Buffer.from(`${mode} ${name}\0`), Buffer.from(id, "hex")] };
    })
    .toSorted((a, b) => a.order.compare(b.order));
  const body = Buffer.concat(rows.flatMap(({ parts }) => parts));
  return createHash(hashName).update(`tree ${body.length}\0`).update(body).digest("hex");
}

/** The id that `git write-tree` would give these files. */
export function gitTreeOf(listing: Listing, hashName: HashName): string {
  const root: Folder = new Map();
  for (const [path, listed] of listing) {
    const names = path.split("/");
    const last = names.pop() ?? "";
    let folder = root;
    for (const name of names) {
      const known = folder.get(name);
      const inner: Folder = known instanceof Map ? known : new Map();
      folder.set(name, inner);
      folder = inner;
    }
    folder.set(last, listed);
  }
  return idOf(root, hashName);
}
