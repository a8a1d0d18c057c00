import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { isProgram } from "./search-path.ts";

/** Arguments that make a program print where it really is, without loading a project's code. */
const whereAmI = {
  node: ["-p", "process.execPath"],
  python3: ["-I", "-c", "import sys; print(sys.executable)"],
};

function nearestFile(name: string, folder: string): string | undefined {
  const path = join(folder, name);
  if (existsSync(path)) return path;
  return dirname(folder) === folder ? undefined : nearestFile(name, dirname(folder));
}

const sortable = (version: string): string => version.replace(/\d+/g, (digits) => digits.padStart(8, "0"));

/** Follows pyenv's own rule, as asking it takes a fifth of a second. */
function pyenvFolders(root: string, env: NodeJS.ProcessEnv, cwd: string | undefined): string[] {
  const file = (cwd && nearestFile(".python-version", cwd)) ?? join(root, "version");
  const chosen = env.PYENV_VERSION?.split(":") ?? (existsSync(file) ? readFileSync(file, "utf8").split(/\s+/) : []);
  const installed = readdirSync(join(root, "versions")).toSorted((a, b) => (sortable(a) < sortable(b) ? 1 : -1));
  return chosen.flatMap((name) => {
    const version = installed.includes(name) ? name : installed.find((other) => other.startsWith(`${name}.`));
    return version ? [join(root, "versions", version, "bin")] : [];
  });
}

async function askedFolders(shims: string, env: NodeJS.ProcessEnv, cwd: string | undefined): Promise<string[]> {
  const answers = await Promise.allSettled(
    Object.entries(whereAmI)
      .filter(([name]) => isProgram(join(shims, name)))
      .map(([name, args]) => promisify(execFile)(join(shims, name), args, { env, cwd: cwd ?? "/", timeout: 20_000 })),
  );
  return answers.flatMap((answer) => (answer.status === "fulfilled" ? [dirname(answer.value.stdout.trim())] : []));
}

/**
 * PATH, with each version manager's shims replaced by the programs that they choose in `cwd`.
 * A shim needs the manager's settings in the user's home, which a sandbox does not show.
 */
export async function pathWithoutShims(env: NodeJS.ProcessEnv, cwd: string | undefined): Promise<string[]> {
  const folders = await Promise.all(
    (env.PATH ?? "").split(":").map(async (folder) => {
      if (!/\/(shims|\.volta\/bin)\/?$/.test(folder)) return [folder];
      const root = dirname(folder);
      const isPyenv = root.endsWith("pyenv") && existsSync(join(root, "versions"));
      return isPyenv ? pyenvFolders(root, env, cwd) : askedFolders(folder, env, cwd);
    }),
  );
  return [...new Set(folders.flat())].filter((folder) => folder !== "");
}
