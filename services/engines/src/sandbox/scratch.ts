import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

/** Removes what untrusted code has had: locked folders, names that are not text, any depth. It follows no link. */
export async function removeTrees(...paths: string[]): Promise<void> {
  const script = `for path; do
    command -p rm -rf "$path" 2>/dev/null || { command -p chmod -R u+rwX "$path"; command -p rm -rf "$path"; } || exit
  done`;
  await promisify(execFile)("/bin/sh", ["-c", script, "sh", ...paths], { env: {} });
}

/** A private folder, removed with all that it holds. */
export class Scratch implements AsyncDisposable {
  readonly path: string;
  readonly #removals: Promise<unknown>[] = [];

  constructor(parent: string) {
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    this.path = realpathSync(mkdtempSync(join(parent, "runassay-")));
  }

  /** Makes a new, empty folder inside. */
  folder(): string {
    return mkdtempSync(`${this.path}/`);
  }

  /** Frees a folder's space in the background. */
  discard(folder: string): void {
    this.#removals.push(removeTrees(folder).catch(() => undefined));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.#removals);
    await removeTrees(this.path);
  }
}
