import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { removeTrees } from "@runassay/engines/sandbox/scratch";
import { onTestFinished } from "vitest";
import { tempFolder, writeFiles } from "./folders.ts";

/** Writes files. A text that starts with "->" makes a link, and one that starts with "#!" a program. */
export function writeTree(root, files) {
  for (const [path, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    if (text.startsWith("->")) symlinkSync(text.slice(2), join(root, path));
    else writeFiles(root, { [path]: text });
    if (text.startsWith("#!")) chmodSync(join(root, path), 0o755);
  }
}

/** A new folder with these files, gone after the test. */
export function folderWith(files = {}) {
  const { path } = tempFolder();
  onTestFinished(() => removeTrees(path));
  writeTree(path, files);
  return path;
}

export function git(cwd, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test", "-c", "commit.gpgSign=false"];
  return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

export function repositoryWith(files) {
  const root = folderWith(files);
  git(root, "init", "-qb", "main");
  git(root, "add", "-A");
  git(root, "commit", "-qm", "Base");
  return root;
}
