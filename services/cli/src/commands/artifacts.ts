import { createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { RunassayError } from "@runassay/core";
import { columns, print, printJson, type GlobalOptions } from "../output.ts";
import { openSession } from "../session.ts";

export async function list(id: string, options: GlobalOptions): Promise<void> {
  await using session = await openSession();
  const artifacts = await session.api.listArtifacts(id);
  const rows = artifacts.map(({ name, sizeBytes, digest }) => [name, String(sizeBytes), digest]);
  print(options, { artifacts }, () =>
    rows.length === 0 ? "No artifacts." : columns([["NAME", "BYTES", "DIGEST"], ...rows]),
  );
}

/** Replaces the file only once all of the content has come and checked. */
async function save(content: AsyncIterable<Uint8Array>, file: string): Promise<void> {
  const draft = `${file}.${process.pid}.part`;
  try {
    await pipeline(content, createWriteStream(draft));
    await rename(draft, file);
  } catch (cause) {
    await rm(draft, { force: true });
    if (!(cause instanceof Error && "syscall" in cause)) throw cause;
    throw new RunassayError("INVALID_INPUT", `Cannot write ${file}: ${cause.message}`);
  }
}

export async function get(
  id: string,
  name: string,
  { json, output }: GlobalOptions & { output?: string },
): Promise<void> {
  await using session = await openSession();
  const content = session.api.readArtifact(id, name);
  if (output) {
    await save(content, output);
    if (json) printJson({ name, file: output });
  } else if (json) {
    printJson({ name, encoding: "base64", content: (await buffer(content)).toString("base64") });
  } else {
    await pipeline(content, process.stdout, { end: false }).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") throw error;
    });
  }
}
