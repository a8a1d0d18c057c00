import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { cp, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { packagePath, sha256Hex } from "@runassay/mesh";

/**
 * The folder of transformers.js and ONNX Runtime. They are too large to be a dependency, so they are installed on
 * first use, from the lockfile that ships with us. Processes that race each install their own, and one is kept.
 */
export async function ensureRuntime(
  cacheFolder: string,
  announce: (message: string) => void,
  signal: AbortSignal,
): Promise<string> {
  const manifest = packagePath("services/vectorstore/assets/runtime");
  const lock = readFileSync(join(manifest, "npm-shrinkwrap.json"));
  const folder = join(cacheFolder, `runtime-${sha256Hex(lock).slice(0, 12)}-${process.platform}-${process.arch}`);
  if (existsSync(folder)) return folder;

  announce(`Installing the embedding runtime, once, into ${cacheFolder}`);
  await mkdir(dirname(folder), { recursive: true });
  const draft = await mkdtemp(`${folder}-draft-`);
  try {
    await cp(manifest, draft, { recursive: true });
    const flags = [
      "--ignore-scripts",
      "--no-audit",
      "--no-fund",
      "--prefer-offline",
      "--global=false",
      "--prefix",
      draft,
    ];
    await promisify(execFile)("npm", ["ci", ...flags], { cwd: draft, signal });
    // Half of it is for browsers and other systems.
    const unused = ["darwin", "linux", "win32"]
      .filter((name) => name !== process.platform)
      .map((name) => `onnxruntime-node/bin/napi-v6/${name}`);
    for (const path of [...unused, "onnxruntime-web/dist"])
      await rm(join(draft, "node_modules", path), { recursive: true, force: true });
    await rename(draft, folder).catch((error: unknown) => {
      if (!existsSync(folder)) throw error;
    });
    return folder;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
