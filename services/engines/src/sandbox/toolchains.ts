import { closeSync, existsSync, openSync, readdirSync, readSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { Exposure } from "./exposure.ts";
import type { Mount } from "./mounts.ts";
import { findProgram, isProgram, stampOf } from "./search-path.ts";
import { pathWithoutShims } from "./version-managers.ts";

/** Programs that a test script may call without the command naming them. */
const usualPrograms = `node npm npx yarn pnpm corepack bun deno python python3 pip pytest uv poetry tox
  go gofmt gotestsum cargo rustc rustdoc rustup cargo-nextest make just cc gcc clang git java ruby`.split(/\s+/);

/** Variables that choose a toolchain, and hold no secret. */
const choices = ["VIRTUAL_ENV", "CONDA_PREFIX", "GOROOT", "JAVA_HOME", "RUSTUP_TOOLCHAIN"];

const rustupParts = ["settings.toml", "toolchains", "update-hashes", "downloads", "tmp"];

interface Wanted {
  /** The user's variables. */
  env: NodeJS.ProcessEnv;
  /** Names on PATH and absolute paths. Words that are neither are passed over. */
  programs: string[];
  /** Files and folders to show as they are. */
  paths: string[];
  /** Where version files such as `.python-version` are looked for. */
  cwd: string | undefined;
  /** Besides the home: folders that must not come along with a toolchain. */
  privateFolders: string[];
}

/** The user's toolchains, as a sandbox may see them. */
export interface Toolchains {
  mounts: Mount[];
  /** PATH, and what else the programs need to find their parts under another HOME. */
  env: Record<string, string>;
  /** By program's name or folder of packages: something that changes when it does. */
  stamps: Record<string, string>;
  /** Where the Pythons keep their packages. */
  sitePackages: string[];
}

/** The variables that are set, of those named. */
export function pickVariables(env: NodeJS.ProcessEnv, names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
}

function sitePackagesOf(prefix: string): string[] {
  return [join(prefix, "lib"), join(prefix, "local/lib")]
    .filter(existsSync)
    .flatMap((lib) => readdirSync(lib).flatMap((name) => (name.startsWith("python3") ? [join(lib, name)] : [])))
    .flatMap((python) => [join(python, "site-packages"), join(python, "dist-packages")])
    .filter(existsSync);
}

/** The program that a script's first line names by its path. */
function interpreterOf(program: string): string | undefined {
  const head = Buffer.alloc(256);
  try {
    const descriptor = openSync(program, "r");
    readSync(descriptor, head);
    closeSync(descriptor);
  } catch {
    // A program may be executable and not readable.
  }
  return /^#!\s*(\/\S+)/.exec(head.toString())?.[1];
}

export async function findToolchains({ env, programs, paths, cwd, privateFolders }: Wanted): Promise<Toolchains> {
  const home = env.HOME ?? homedir();
  const exposure = new Exposure([home, join(home, ".local"), ...privateFolders]);
  const folders = await pathWithoutShims(env, cwd);
  const PATH = folders.join(":");
  for (const folder of folders.filter(isAbsolute)) exposure.showInstalled(folder);

  const found = [...new Set([...usualPrograms, ...programs])].flatMap((name) => {
    const path = name.includes("/") ? name : findProgram(name, PATH);
    return path && isAbsolute(path) && isProgram(path) ? [path] : [];
  });
  for (const program of found) {
    exposure.showInstalled(program);
    const interpreter = interpreterOf(program);
    if (interpreter) exposure.showInstalled(interpreter);
  }
  for (const path of paths) exposure.show(path);

  const variables: Record<string, string> = { ...pickVariables(env, choices), PATH };
  const showHome = (name: string, usual: string, partsOf: (folder: string) => string[]): string[] => {
    const folder = env[name] ?? join(home, usual);
    const shown = partsOf(folder).filter(existsSync);
    for (const path of shown) exposure.show(path);
    if (shown.length > 0) variables[name] = folder;
    return shown;
  };
  const managed = [
    ...showHome("RUSTUP_HOME", ".rustup", (folder) => rustupParts.map((part) => join(folder, part))),
    ...showHome("COREPACK_HOME", ".cache/node/corepack", (folder) => [folder]),
  ];
  const pythons = found.filter((path) => basename(path).startsWith("python"));
  const prefixes = new Set(pythons.flatMap((path) => [path, realpathSync(path)]).map((path) => dirname(dirname(path))));
  const sitePackages = [
    ...showHome("PYTHONUSERBASE", ".local", sitePackagesOf),
    ...[...prefixes].flatMap(sitePackagesOf),
  ];
  const stamps = Object.fromEntries([
    ...found.map((program) => [basename(program), stampOf(program)]),
    ...[...managed, ...sitePackages].map((folder) => [folder, stampOf(folder)]),
  ]);
  return { mounts: exposure.mounts, env: variables, stamps, sitePackages };
}
