import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { RunassayError } from "@runassay/core";
import { readServerNote, type ServerNote } from "./server-note.ts";

const startMs = 60_000;
const idleSeconds = 900;

/** Starts the program in its arguments and leaves, so that the program is nobody's child. */
const launcher = `require("node:child_process").spawn(process.argv[1], process.argv.slice(2), { detached: true, stdio: "inherit" }).unref()`;

async function answering(home: string): Promise<ServerNote | undefined> {
  const note = readServerNote(home);
  const health =
    note && (await fetch(`${note.url}/healthz`, { signal: AbortSignal.timeout(20_000) }).catch(() => undefined));
  await health?.body?.cancel();
  return health?.ok ? note : undefined;
}

/** The data folder's server, started if need be. It is outside this process's tree, so runs outlive a killed client. */
export async function ensureServer(home: string): Promise<ServerNote> {
  const running = await answering(home);
  if (running) return running;

  const logPath = join(home, "runassay.log");
  const log = openSync(logPath, "a", 0o600);
  const serve = [
    process.execPath,
    resolve(process.argv[1] ?? ""),
    "serve",
    "--port",
    "0",
    "--idle-exit",
    String(idleSeconds),
  ];
  const env = { RUNASSAY_LOG_LEVEL: "warn", ...process.env, RUNASSAY_HOME: home };
  await once(
    spawn(process.execPath, ["--eval", launcher, "--", ...serve], { cwd: home, env, stdio: ["ignore", "ignore", log] }),
    "exit",
  );
  closeSync(log);
  for (const deadline = Date.now() + startMs; Date.now() < deadline; await sleep(25)) {
    const started = await answering(home);
    if (started) return started;
  }
  throw new RunassayError("UNAVAILABLE", `The local server did not start. ${logPath} says why.`);
}
