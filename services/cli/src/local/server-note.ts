import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { version } from "@runassay/mesh/installation";
import * as z from "zod";

/** How `runassay mcp` finds the folder's server. */
const ServerNote = z.object({
  url: z.string(),
  publicUrl: z.string(),
  key: z.string(),
  /** Whether a client started it, for all clients to share. */
  detached: z.boolean().default(false),
  pid: z.int(),
  version: z.string(),
});
export type ServerNote = z.output<typeof ServerNote>;

const notePath = (home: string): string => join(home, "server.json");

/** The folder's server, if it is of this release and its process still lives. */
export function readServerNote(home: string): ServerNote | undefined {
  try {
    const note = ServerNote.parse(JSON.parse(readFileSync(notePath(home), "utf8")));
    process.kill(note.pid, 0);
    return note.version === version ? note : undefined;
  } catch {
    return undefined;
  }
}

export function leaveServerNote(home: string, server: Omit<ServerNote, "pid" | "version">): Disposable {
  const draft = `${notePath(home)}.${process.pid}`;
  writeFileSync(draft, JSON.stringify({ ...server, pid: process.pid, version }), { mode: 0o600 });
  renameSync(draft, notePath(home));
  return {
    [Symbol.dispose]() {
      if (readServerNote(home)?.pid === process.pid) rmSync(notePath(home), { force: true });
    },
  };
}
