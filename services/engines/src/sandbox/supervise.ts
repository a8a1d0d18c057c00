import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { pause } from "@runassay/mesh";
import { type Command, type Ending, launchScript, type Limit, overLimit, SandboxError } from "./command.ts";
import { makeFifos, Pipe } from "./pipes.ts";

/** A started tree of processes. */
export interface Running {
  /** The shell's status of the command. It settles once no process of the tree is left. */
  readonly ended: Promise<number>;
  /** Ends every process. */
  kill(): void;
  /** Which of memory and processes it has too much of. Also asked once after the end. */
  excess(): Limit | undefined;
}

/** What to start: `/bin/sh script`, with these as its descriptors 1, 2 and 3. */
export interface Launcher {
  script: string;
  descriptors: [number, number, number];
}

const lookEveryMs = 100;
/** Only a process that escaped an unfenced run can hold a pipe open for this long. */
const drainMs = 2000;

export async function statusOf(child: ChildProcess): Promise<number> {
  await once(child, "exit");
  return child.signalCode ? 128 + constants.signals[child.signalCode] : (child.exitCode ?? 1);
}

function endingOf(status: number): Ending {
  const signal = Object.entries(constants.signals).find(([, number]) => number === status - 128);
  return signal ? { by: "signal", signal: signal[0] } : { by: "exit", code: status };
}

/** Holds a command to its limits, whatever the fence. `folder` is empty, and takes the script and the pipes. */
export async function supervise(
  command: Command,
  folder: string,
  start: (launcher: Launcher) => Running,
): Promise<Ending> {
  const { limits, signal } = command;
  const script = join(folder, "launch");
  writeFileSync(script, launchScript(command));
  await makeFifos(["stdout", "stderr", "status"].map((name) => join(folder, name)));
  using stdout = new Pipe(join(folder, "stdout"));
  using stderr = new Pipe(join(folder, "stderr"));
  using status = new Pipe(join(folder, "status"));
  signal.throwIfAborted();

  const running = start({ script, descriptors: [stdout.writer, stderr.writer, status.writer] });
  const seen: { launch?: string; limit?: Limit; failure?: unknown } = {};
  const stop = (limit: Limit | undefined): void => {
    if (!limit) return;
    seen.limit ??= limit;
    running.kill();
  };
  let outputBytes = 0;
  let complaint = "";
  const forward = (stream: "stdout" | "stderr") => (chunk: Buffer) => {
    if (outputBytes < 2000) complaint += chunk.toString("utf8", 0, 2000);
    outputBytes += chunk.length;
    if (outputBytes > limits.outputBytes) return stop("output");
    try {
      command.onOutput(chunk, stream);
    } catch (error) {
      seen.failure ??= error;
      running.kill();
    }
  };
  stdout.reader.on("data", forward("stdout"));
  stderr.reader.on("data", forward("stderr"));
  status.reader.on("data", (chunk: Buffer) => (seen.launch ??= chunk.toString().split("\n")[0]));

  const deadline = setTimeout(() => stop("time"), limits.seconds * 1000);
  const looking = setInterval(() => seen.launch && stop(running.excess()), lookEveryMs);
  const cancel = (): void => running.kill();
  signal.addEventListener("abort", cancel);
  const code = await running.ended.finally(() => {
    clearTimeout(deadline);
    clearInterval(looking);
    signal.removeEventListener("abort", cancel);
  });
  const drained = new AbortController();
  await Promise.race([
    Promise.all([stdout, stderr, status].map((pipe) => pipe.release())),
    pause(drainMs, drained.signal),
  ]);
  drained.abort();

  signal.throwIfAborted();
  if (seen.failure) throw seen.failure;
  const limit = seen.limit ?? running.excess();
  if (limit) return overLimit(limit, limits);
  if (!seen.launch) throw new SandboxError(complaint.trim() || `it ended with status ${code} before the command began`);
  return seen.launch === "started" ? endingOf(code) : { by: "launch", reason: seen.launch };
}
