import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { RunassayError } from "@runassay/core";

/** The local data folder, made if need be. */
export function homeFolder(env: NodeJS.ProcessEnv = process.env): string {
  const home = resolve(env.RUNASSAY_HOME || join(env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "runassay"));
  try {
    mkdirSync(join(home, "secrets"), { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw new RunassayError(
      "INVALID_INPUT",
      `Cannot keep data in ${home}: ${String(cause)}. Set RUNASSAY_HOME to another folder.`,
    );
  }
  return home;
}

export function secretPath(home: string, name: string): string {
  return join(home, "secrets", name);
}

/** Reads a secret of the data folder, making it on first use. Processes that race all get the winner's. */
export function homeSecret(home: string, name: string, make = (): string => randomBytes(32).toString("hex")): Buffer {
  const path = secretPath(home, name);
  if (!existsSync(path)) {
    const draft = `${path}.${randomUUID()}`;
    writeFileSync(draft, make(), { mode: 0o600, flush: true });
    try {
      linkSync(draft, path);
    } catch (error) {
      if (!existsSync(path)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(path);
}

export function databasePath(home: string, name = "runassay.db"): string {
  const path = join(home, name);
  // SQLite would make it readable by all, in a folder that the user may have made so too.
  if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
  return path;
}
