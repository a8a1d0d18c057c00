import { existsSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { limits } from "@runassay/core";
import { packagePath, sha256Hex, trustedJson } from "@runassay/mesh";
import type { Job } from "../job.ts";
import { describeEnding, type Ending, type Limits, limitsFrom } from "../sandbox/command.ts";
import { removeTrees, Scratch } from "../sandbox/scratch.ts";
import { runUnfenced } from "../sandbox/unfenced.ts";
import { Failure } from "./failure.ts";
import { inTurn } from "./turns.ts";

export type Maker = Pick<Job, "env" | "signal" | "progress">;

/** A folder that `make.sh` fills once, and that is then only read. It holds nothing of any tenant's. */
export interface Part {
  name: "atlas" | "convex" | "crates" | "compiled";
  title: string;
  /** All that its content depends on, besides the script. */
  inputs: string[];
  arguments?: string[];
}

export const assetPath = (name: string): string => packagePath(`services/engines/assets/math/${name}`);

const assets = new Map<string, string>();
export function assetDigest(name: string): string {
  if (!assets.has(name)) assets.set(name, sha256Hex(readFileSync(assetPath(name))));
  return assets.get(name) ?? "";
}

function partsFolder(env: NodeJS.ProcessEnv): string {
  return (
    env.RUNASSAY_MATH_PREBUILT ?? join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), ".cache"), "runassay/math")
  );
}

/** Where the part is, or would be. An image holds one version of each. */
export function placeOf({ name, inputs }: Part, env: NodeJS.ProcessEnv): string {
  const version = sha256Hex([assetDigest("make.sh"), process.platform, process.arch, ...inputs].join()).slice(0, 16);
  return join(partsFolder(env), env.RUNASSAY_MATH_PREBUILT ? name : `${name}-${version}`);
}

const toolSettings = /^(PATH|HOME|TMPDIR|RUSTUP_(HOME|TOOLCHAIN)|SDKROOT)$/;
const downloadSettings = /^((UV|PIP|CARGO|PYENV|SSL|XDG)_\w+|(https?|all|no)_proxy)$/i;

/** What finds the toolchains and, for a download, the user's mirrors and proxies. */
export function toolEnvironment(env: NodeJS.ProcessEnv, downloads = false): Record<string, string> {
  const passes = (name: string): boolean => toolSettings.test(name) || (downloads && downloadSettings.test(name));
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && passes(name) ? [[name, value]] : [])),
  );
}

/** Runs `make.sh`. However it ends, no process of it is left. */
export async function make(
  words: string[],
  {
    signal,
    env,
    allowed,
    scratch,
  }: { signal: AbortSignal; env: Record<string, string>; allowed: Limits; scratch: Scratch },
  onLine: (line: string) => void,
): Promise<{ ending: Ending; succeeded: boolean; log: string }> {
  const chunks: Uint8Array[] = [];
  function onOutput(chunk: Uint8Array): void {
    chunks.push(chunk);
    const step = /^\s*((?:Downloading|Compiling|Installed) [\w. ()-]+?)(?: \(\/.*)?$/m.exec(
      Buffer.from(chunk).toString(),
    );
    if (step?.[1]) onLine(step[1]);
  }
  const argv = ["/bin/sh", assetPath("make.sh"), ...words];
  const command = {
    argv,
    cwd: "/",
    env: { ...env, OPENBLAS_NUM_THREADS: "1" },
    pathPrefix: [],
    limits: allowed,
    signal,
    onOutput,
  };
  const ending = await runUnfenced(command, scratch.folder());
  return { ending, succeeded: ending.by === "exit" && ending.code === 0, log: Buffer.concat(chunks).toString() };
}

export const lastLines = (log: string): string => log.trim().split("\n").slice(-8).join("\n").slice(-1500);

/** A folder for work in progress. Those that killed processes left behind are removed. */
export async function newScratch(parent: string): Promise<Scratch> {
  const scratch = new Scratch(parent);
  const tooOld = Date.now() - 6 * limits.mathSeconds * 1000;
  const left = readdirSync(parent)
    .map((name) => join(parent, name))
    .filter((path) => (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) < tooOld);
  if (left.length > 0) await removeTrees(...left);
  return scratch;
}

/** A Python environment is of no use once its interpreter has gone. */
export function isMade({ name }: Part, place: string): boolean {
  return existsSync(name === "atlas" || name === "convex" ? join(place, "bin/python") : place);
}

/** Gives the part's folder, and makes it first if need be. That is the only time that the network is used. */
export async function obtain(part: Part, maker: Maker): Promise<string> {
  const { env, signal } = maker;
  const place = placeOf(part, env);
  if (isMade(part, place)) return place;
  if (env.RUNASSAY_MATH_PREBUILT) throw new Failure("ENGINE_UNAVAILABLE", `This image lacks ${part.title}.`);
  return inTurn(place, signal, async () => {
    if (isMade(part, place)) return place;
    const doing = `First use: making ${part.title}`;
    maker.progress(doing);
    await using scratch = await newScratch(join(partsFolder(env), "drafts"));
    const draft = scratch.folder();
    const allowed = limitsFrom({}, limits.mathSeconds);
    const { ending, succeeded, log } = await make(
      [part.name, draft, ...(part.arguments ?? [])],
      { signal, env: toolEnvironment(env, part.name !== "compiled"), allowed, scratch },
      (line) => maker.progress(`${doing} (${line})`),
    );
    if (!succeeded) {
      throw new Failure("ENGINE_UNAVAILABLE", `Making ${part.title} ${describeEnding(ending)}:\n${lastLines(log)}`);
    }
    try {
      if (existsSync(place) && !isMade(part, place)) renameSync(place, scratch.folder());
      renameSync(draft, place);
    } catch (error) {
      // Another process may have been quicker.
      if (!isMade(part, place)) throw error;
    }
    return place;
  });
}

export function pythonPart(name: "atlas" | "convex"): Part {
  return { name, title: `the ${name} engine's Python environment`, inputs: [assetDigest(`locks/${name}.txt`)] };
}

/** Python's version and those of the packages, as an environment had them when it was made. */
export function versionsIn(environment: string): Record<string, string> {
  return trustedJson(readFileSync(join(environment, "versions.json"), "utf8"));
}
