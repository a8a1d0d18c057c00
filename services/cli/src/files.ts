import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { RunassayError } from "@runassay/core";

/** A file that the user named. `-` is standard input. */
export async function readInput(file: string): Promise<Buffer> {
  try {
    return await (file === "-" ? buffer(process.stdin) : readFile(file));
  } catch (cause) {
    throw new RunassayError("INVALID_INPUT", `Cannot read ${file}: ${cause instanceof Error ? cause.message : ""}`);
  }
}

export async function readText(file: string): Promise<string> {
  const bytes = await readInput(file);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new RunassayError("INVALID_INPUT", `${file} is not UTF-8 text. Save it as UTF-8.`);
  }
}
