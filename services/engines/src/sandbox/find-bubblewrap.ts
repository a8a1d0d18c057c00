import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Bubblewrap, runInBubblewrap } from "./bubblewrap.ts";
import { type Command, describeEnding, limitsFrom, SandboxError } from "./command.ts";
import { type Mount, systemMounts } from "./mounts.ts";
import type { Scratch } from "./scratch.ts";
import { findProgram } from "./search-path.ts";

const working = new Map<string, Bubblewrap>();

/** Says what goes wrong when it is used, if anything does. */
async function problemWith(bubblewrap: Bubblewrap, scratch: Scratch): Promise<string | undefined> {
  const [layer, upper] = [scratch.folder(), scratch.folder()];
  mkdirSync(join(layer, "folder"));
  const tree: Mount =
    bubblewrap.overlays === "none"
      ? { kind: "write", at: "/tree", from: layer }
      : { kind: "overlay", at: "/tree", layers: [layer], upper };
  const command: Command = {
    // An overlay mounts on a file system without extended attributes, but then fails at this.
    argv: ["/bin/sh", "-c", "command -p rmdir folder && command -p mkdir folder"],
    cwd: tree.at,
    env: {},
    pathPrefix: [],
    limits: limitsFrom({}, 60),
    signal: new AbortController().signal,
    onOutput() {},
  };
  try {
    const fence = { bubblewrap, mounts: [...systemMounts(), tree], network: false };
    const ending = await runInBubblewrap(command, fence, scratch.folder());
    return ending.by === "exit" && ending.code === 0 ? undefined : `a trial command ${describeEnding(ending)}`;
  } catch (error) {
    if (error instanceof SandboxError) return error.message;
    throw error;
  }
}

/** Finds bubblewrap and tries what it can do with this scratch folder, or throws with the remedy. */
export async function findBubblewrap(env: NodeJS.ProcessEnv, scratch: Scratch): Promise<Bubblewrap> {
  if (process.platform !== "linux") {
    throw new SandboxError("The sandbox needs Linux. Use a Linux machine or WSL 2, or a server through RUNASSAY_URL.");
  }
  const program = findProgram("bwrap", env.PATH);
  if (!program) {
    throw new SandboxError(
      'The sandbox needs bubblewrap, and "bwrap" is not on PATH. Install it: "sudo apt install bubblewrap" or "sudo dnf install bubblewrap".',
    );
  }
  const key = `${program}\0${join(scratch.path, "..")}`;
  const known = working.get(key);
  if (known) return known;
  let problem;
  for (const overlays of ["outer", "own", "none"] as const) {
    problem = await problemWith({ program, overlays }, scratch);
    if (problem) continue;
    working.set(key, { program, overlays });
    return { program, overlays };
  }
  throw new SandboxError(
    `Bubblewrap cannot make a sandbox here (${problem}). It needs user namespaces: on Ubuntu, run "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"; a container must allow them too.`,
  );
}
