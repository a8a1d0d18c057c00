import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { SpecInputOf } from "@runassay/core";
import { readText } from "../files.ts";
import { badUsage, type Checkout } from "./checkout.ts";
import type { VerifyFlags } from "./flags.ts";

/** The tree's name for a path that the user typed, if it is in the checkout. */
export function pathInTree({ cwd: root }: Checkout, typed: string): string | undefined {
  const path = relative(root, resolve(typed));
  return /^\.\.(\/|$)/.test(path) ? undefined : path;
}

function requireInTree(checkout: Checkout, flag: string, typed: string): string {
  const path = pathInTree(checkout, typed);
  if (path === undefined) throw badUsage(`${flag}: ${typed} is outside the checkout. Give a path inside it.`);
  return path;
}

function requireExisting(flag: string, typed: string): string {
  if (!existsSync(typed)) throw badUsage(`${flag}: ${typed} does not exist.`);
  return typed;
}

/** `PATH=FILE` puts a file or folder at PATH. Alone, one in the checkout keeps its place, and a folder outside mirrors the tree. */
async function readHiddenTests(checkout: Checkout, given: string): Promise<[string, string][]> {
  const flag = "--hidden-tests";
  const [, place, from = given] = (!existsSync(given) && /^([^=]+)=(.+)$/.exec(given)) || [];
  const isFolder = statSync(requireExisting(flag, from)).isDirectory();
  const at = place === undefined ? pathInTree(checkout, from) : requireInTree(checkout, flag, place);
  if (!isFolder) {
    if (at === undefined)
      throw badUsage(`${flag}: say where ${from} goes in the tree, as in test/extra.test.js=${from}`);
    return [[at, await readText(from)]];
  }
  const files = readdirSync(from, { recursive: true, encoding: "utf8" }).filter(
    (path) => !/(^|\/)(__pycache__|\.git|\.DS_Store)(\/|$)/.test(path) && statSync(join(from, path)).isFile(),
  );
  if (files.length === 0) throw badUsage(`${flag}: ${from} holds no file.`);
  const read: [string, string][] = [];
  for (const path of files) read.push([join(at ?? "", path), await readText(join(from, path))]);
  return read;
}

function variableOf(pair: string): [string, string] {
  const at = pair.indexOf("=");
  if (at < 1) throw badUsage(`--env: ${JSON.stringify(pair)} needs the form NAME=VALUE.`);
  return [pair.slice(0, at), pair.slice(at + 1)];
}

/** Plain words stay words, so that the toolchain can be inferred. Anything else is for a shell. */
function argvOf(line: string): string[] {
  return /^\s*[\w./-]+(\s+[\w./@=:,+-]+)*\s*$/.test(line) ? line.trim().split(/\s+/) : ["sh", "-c", line];
}

/** The spec's fields, but for the source and the patch. Paths are typed from the present folder. */
export async function fieldsOf(
  checkout: Checkout,
  test: string[],
  flags: VerifyFlags,
): Promise<Omit<SpecInputOf<"verify">, "source" | "patch">> {
  const { setup, setupAfterPatch, toolchain, timeoutSeconds, env, mustPass } = flags;
  const hidden = await Promise.all(flags.hiddenTests?.map((given) => readHiddenTests(checkout, given)) ?? []);
  return {
    test,
    setup: setup === undefined ? undefined : argvOf(setup),
    setupAfterPatch,
    workdir: requireInTree(checkout, "--workdir", requireExisting("--workdir", flags.workdir ?? ".")) || undefined,
    env: env && Object.fromEntries(env.map(variableOf)),
    mustPass: mustPass === false ? [] : mustPass,
    hiddenTests: flags.hiddenTests && Object.fromEntries(hidden.flat()),
    allowTestChanges: flags.allowTestChanges?.map(
      (path) => requireInTree(checkout, "--allow-test-changes", path) || ".",
    ),
    toolchain,
    timeoutSeconds,
  };
}

/** The paths of `--mount`: those in the checkout by their names in the tree, and the others in full. */
export function mountsOf(checkout: Checkout, typed: string[] = []): { inside: string[]; outside: string[] } {
  const mounts = { inside: [] as string[], outside: [] as string[] };
  for (const path of typed) {
    const inside = pathInTree(checkout, requireExisting("--mount", path));
    if (!relative(realpathSync(path), checkout.cwd).startsWith("..")) {
      throw badUsage(`--mount: ${path} holds the checkout itself. Name only what the tests need.`);
    }
    if (inside) mounts.inside.push(inside);
    else mounts.outside.push(resolve(path));
  }
  return mounts;
}
