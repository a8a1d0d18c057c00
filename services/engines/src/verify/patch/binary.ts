import { execFile } from "node:child_process";
import { mkdtempDisposable, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { clip, limits } from "@runassay/core";
import { PatchError } from "../findings.ts";
import { WorkspaceError } from "../workspace/workspace.ts";
import type { Allowance } from "./allowance.ts";

/** Has git apply a binary patch to a copy under a neutral name, so that no path, link or attribute of the patch acts here. */
export async function applyBinary(
  { path, old, lines: [index = "", ...data] }: { path: string; old: Uint8Array; lines: string[] },
  { env, signal, allowance }: { env: NodeJS.ProcessEnv; signal: AbortSignal; allowance: Allowance },
): Promise<Uint8Array> {
  await using folder = await mkdtempDisposable(join(tmpdir(), "runassay-patch-"));
  // As a change to an empty file, a new one starts from the empty blob.
  const header = index.replace(/^index 0{40}\b/, "index e69de29bb2d1d6434b8b29ae775ad8c2e48c5391").replace(/ \d+$/, "");
  await writeFile(join(folder.path, "f"), old);
  await writeFile(
    join(folder.path, "patch"),
    `diff --git a/f b/f\n${[header, ...data].join("\n").trimEnd()}\n\n`,
    "latin1",
  );
  const isolated = {
    PATH: env.PATH,
    LC_ALL: "C",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CEILING_DIRECTORIES: dirname(folder.path),
    GIT_ALLOC_LIMIT: `${limits.patchedBytes}`,
  };
  await promisify(execFile)("git", ["apply", "patch"], { cwd: folder.path, env: isolated, signal }).catch(
    (error: NodeJS.ErrnoException & { stderr?: string }) => {
      if (error.code === "ENOENT") {
        const message = 'The verifier applies binary patches with the program "git", which is missing. Install it.';
        throw new WorkspaceError({ code: "MISSING_PROGRAM", message });
      }
      if (!error.stderr) throw error;
      if (error.stderr.includes("attempting to allocate")) allowance.spend("patchedBytes", Infinity);
      const message = `git refused the patch: ${clip(error.stderr.trim(), 300)}. Make it again against this base.`;
      throw new PatchError("PATCH_DOES_NOT_APPLY", message, path);
    },
  );
  return await readFile(join(folder.path, "f"));
}
