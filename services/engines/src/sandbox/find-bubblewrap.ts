import { existsSync, mkdirSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256Hex } from "@runassay/mesh";
import { type Bubblewrap, runInBubblewrap } from "./bubblewrap.ts";
import { type Command, describeEnding, limitsFrom, SandboxError } from "./command.ts";
import { type Mount, systemMounts } from "./mounts.ts";
import { readProcessFile } from "./processes.ts";
import type { Scratch } from "./scratch.ts";
import { findProgram, stampOf } from "./search-path.ts";

const ways = ["outer", "own", "none"] as const;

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

/**
 * Finds bubblewrap and tries what it can do with this scratch folder, or throws with the remedy.
 * What worked is noted in the folder `notes`, and not tried again until the machine restarts.
 */
export async function findBubblewrap(env: NodeJS.ProcessEnv, scratch: Scratch, notes?: string): Promise<Bubblewrap> {
  if (process.platform !== "linux") {
    throw new SandboxError("The sandbox needs Linux. Use a Linux machine or WSL 2, or a server through RUNASSAY_URL.");
  }
  const program = findProgram("bwrap", env.PATH) ?? findProgram("bwrap", env.RUNASSAY_TOOLS);
  if (!program) {
    throw new SandboxError(
      'The sandbox needs bubblewrap, and "bwrap" is not on PATH. Install it: "sudo apt install bubblewrap" or "sudo dnf install bubblewrap".',
    );
  }
  const machine = [
    stampOf(program),
    readProcessFile("/proc/sys/kernel/random/boot_id"),
    readlinkSync("/proc/self/ns/user"),
  ];
  const noteOf = (overlays: string): string | undefined =>
    notes && join(notes, `${sha256Hex(machine.join()).slice(0, 16)}.${overlays}`);
  const known = ways.find((overlays) => existsSync(noteOf(overlays) ?? ""));
  if (known) return { program, overlays: known };
  let problem;
  for (const overlays of ways) {
    problem = await problemWith({ program, overlays }, scratch);
    if (problem) continue;
    const note = noteOf(overlays);
    if (note) writeFileSync(note, "");
    return { program, overlays };
  }
  throw new SandboxError(
    `Bubblewrap cannot make a sandbox here (${problem}). It needs user namespaces: on Ubuntu, run "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"; a container must allow them too.`,
  );
}
