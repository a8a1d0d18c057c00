import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempDisposableSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export type Files = Record<string, string>;
/** A file's new content, `null` to delete it, or `[old, new]` to replace a passage. */
export type Edits = Record<string, string | Uint8Array | null | [string, string]>;

/** What `git diff` prints for these edits. A text that starts with "#!" is executable. */
export function diffOf(files: Record<string, string | Uint8Array>, edits: Edits, ...flags: string[]): string {
  using folder = mkdtempDisposableSync(join(tmpdir(), "diff-"));
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args: string[]) =>
    execFileSync("git", args, { cwd: folder.path, env, encoding: "utf8", maxBuffer: Infinity });
  const write = (entries: Edits) => {
    for (const [path, edit] of Object.entries(entries)) {
      const target = join(folder.path, path);
      rmSync(target, { force: true });
      if (edit === null) continue;
      if (Array.isArray(edit) && !String(files[path]).includes(edit[0])) throw new Error(`${path} lacks ${edit[0]}`);
      const content = Array.isArray(edit) ? String(files[path]).replace(edit[0], () => edit[1]) : edit;
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
    }
    git("add", "-Af");
  };
  git("init", "-q");
  write(files);
  const base = git("write-tree").trim();
  write(edits);
  return git("diff", "--cached", "--binary", ...flags, base);
}
