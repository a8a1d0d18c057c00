import { spawn, type SpawnOptions } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";

/** A port below those that the kernel hands out by itself, so that nothing takes it before the caller listens. */
export async function freePort() {
  for (;;) {
    const port = randomInt(12_000, 32_000);
    const server = createServer().listen(port, "127.0.0.1");
    if (!(await once(server, "listening").catch(() => undefined))) continue;
    await server[Symbol.asyncDispose]();
    return port;
  }
}

/** Starts a program and gathers its output. Disposing ends it. */
export function start(program: string, args: string[], { input, ...options }: SpawnOptions & { input?: string } = {}) {
  const child = spawn(program, args, { ...options, stdio: "pipe" });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  child.stdin.on("error", () => undefined).end(input);
  const ended = once(child, "close").then(([status]) => ({ status: status as number | null, ...output }));
  async function stop(signal: NodeJS.Signals = "SIGTERM") {
    child.kill(signal);
    await ended;
  }
  /** Waits for output that matches, and fails with all of it if the program ends first. */
  function printed(pattern: RegExp) {
    return new Promise<RegExpExecArray>((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(output.stdout + output.stderr);
        if (match) resolve(match);
      };
      look();
      child.stdout.on("data", look);
      child.stderr.on("data", look);
      ended.then(() => reject(new Error(`${program} ended:\n${output.stdout}${output.stderr}`)), reject);
    });
  }
  return { child, output, ended, stop, printed, [Symbol.asyncDispose]: () => stop() };
}

function processes() {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const [state, parent] = readFileSync(`/proc/${pid}/stat`, "utf8")
          .replace(/^.*\) /s, "")
          .split(" ");
        const command = readFileSync(`/proc/${pid}/cmdline`, "utf8");
        return state === "Z" ? [] : [{ pid: Number(pid), parent: Number(parent), command }];
      } catch {
        return [];
      }
    });
}

/** The living processes whose command line holds a marker that the test chose. */
export function processesWith(marker: string) {
  return processes().filter(({ command }) => command.includes(marker));
}

/** A process and all that descend from it. */
export function processTree(pid: number, all = processes()): number[] {
  return [pid, ...all.filter(({ parent }) => parent === pid).flatMap((child) => processTree(child.pid, all))];
}
