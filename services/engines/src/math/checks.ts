import { execFile } from "node:child_process";
import { accessSync, constants, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { messageOf } from "@runassay/core";
import { cratesPart, rustVersion } from "../convex/toolchain.ts";
import { findProgram } from "../sandbox/search-path.ts";
import { assetPath, isMade, type Part, placeOf, pythonPart } from "./parts.ts";
import { pinsOf, upstreams } from "./pins.ts";

/** `look` gives what it saw, or throws with the remedy. It makes and downloads nothing. */
export interface EngineCheck {
  name: string;
  look(this: void): Promise<string>;
}

/** What to say of a part that is not there yet. */
function unmade({ title }: Part, place: string, env: NodeJS.ProcessEnv): string {
  if (env.RUNASSAY_MATH_PREBUILT) throw new Error(`This image lacks ${title}.`);
  let folder = place;
  while (!existsSync(folder)) folder = dirname(folder);
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    throw new Error(`${folder} is not writable. Set XDG_CACHE_HOME to a folder that is.`);
  }
  return `First use downloads ${title}.`;
}

async function python({ engine, package: main }: (typeof upstreams)[number], env: NodeJS.ProcessEnv): Promise<string> {
  const part = pythonPart(engine);
  const place = placeOf(part, env);
  if (!isMade(part, place)) {
    if (findProgram("uv", env.PATH) ?? findProgram("python3", env.PATH)) return unmade(part, place, env);
    throw new Error(`Making ${part.title} needs uv, or python3 with pip. Install one.`);
  }
  const remedy = `Delete ${place}; the next run makes it again.`;
  const { stdout } = await promisify(execFile)(join(place, "bin/python"), ["-IB", assetPath("versions.py")]).catch(
    () => {
      throw new Error(`Its Python does not run. ${remedy}`);
    },
  );
  const installed: Record<string, string> = JSON.parse(stdout);
  const wrong = Object.entries(pinsOf(engine)).find(([name, version]) => installed[name] !== version);
  if (wrong)
    throw new Error(`${wrong[0]} is ${installed[wrong[0]] ?? "missing"}, but ${wrong[1]} is pinned. ${remedy}`);
  return `Python ${installed.python}, ${main} ${installed[main]}; every version is as pinned.`;
}

async function rust(env: NodeJS.ProcessEnv): Promise<string> {
  const [version] = (await rustVersion(env)).split("\n");
  const place = placeOf(cratesPart(), env);
  if (!existsSync(place)) return `${version}. ${unmade(cratesPart(), place, env)}`;
  if (existsSync(join(place, "vendor/clarabel/Cargo.toml"))) return `${version}, and the vendored crates.`;
  throw new Error(`The vendored crates are damaged. Delete ${place}; the next build fetches them again.`);
}

/** For `runassay doctor`: what the enabled mathematics engines need of this machine. */
export function mathChecks(env: NodeJS.ProcessEnv): EngineCheck[] {
  const checks: [engine: string, name: string, look: () => Promise<string>][] = [
    ["atlas", "atlas", () => python(upstreams[0], env)],
    ["convex", "convex", () => python(upstreams[1], env)],
    ["convex", "convex builds", () => rust(env)],
    ["yamada", "yamada", async () => "Built in."],
  ];
  return checks
    .filter(([engine]) => !env.RUNASSAY_DISABLED_ENGINES?.toLowerCase().includes(engine))
    .map(([engine, name, look]) => ({
      name,
      look: () =>
        look().catch((cause: unknown) => {
          const message = messageOf(cause);
          throw new Error(`${message} To do without it, set RUNASSAY_DISABLED_ENGINES=${engine}.`, { cause });
        }),
    }));
}
