import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { findToolchains, pickVariables, type Toolchains } from "../../../sandbox/toolchains.ts";
import { certificateVariables } from "../setup/network.ts";
import type { Site } from "../site.ts";

/** The checkout's virtual environments. */
export function venvsOf({ host: { checkout } }: Site): string[] {
  const paths = checkout?.dependencies.map((path) => join(checkout.root, path)) ?? [];
  return paths.filter((path) => existsSync(join(path, "pyvenv.cfg")));
}

/** This machine's toolchains, with the programs that the commands' words name. */
export function localToolchains(site: Site, words: string[]): Promise<Toolchains> {
  const { job, host } = site;
  const root = host.checkout?.root;
  const named = words.flatMap((word) => word.split(/[\s;&|()'"]+/)).filter((word) => /^[\w.+-]{1,64}$/.test(word));
  // Only the machine's own user may have a program shown by its path.
  const byPath = root ? words.filter(isAbsolute) : [];
  return findToolchains({
    env: job.env,
    programs: [...named, ...byPath, ...venvsOf(site).map((venv) => join(venv, "bin/python"))],
    paths: [...(host.mounts ?? []), ...Object.values(pickVariables(job.env, certificateVariables)).filter(isAbsolute)],
    cwd: root,
    // The signing key lies beside the cache folder.
    privateFolders: [root, job.cacheFolder && dirname(job.cacheFolder)].filter((path) => path !== undefined),
  });
}
