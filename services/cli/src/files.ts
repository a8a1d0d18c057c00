import { createReadStream } from "node:fs";
import { formatBytes, limits, messageOf, RunassayError } from "@runassay/core";

/** A file that the user named. `-` is standard input. */
export async function readInput(file: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    const stream: AsyncIterable<Buffer> =
      file === "-" ? process.stdin : createReadStream(file, { highWaterMark: 1 << 18 });
    for await (const chunk of stream) {
      if ((bytes += chunk.length) > limits.inputFileBytes) break;
      chunks.push(chunk);
    }
  } catch (cause) {
    throw new RunassayError("INVALID_INPUT", `Cannot read ${file}: ${messageOf(cause)}`);
  }
  if (bytes <= limits.inputFileBytes) return Buffer.concat(chunks);
  throw new RunassayError("TOO_LARGE", `${file} is over ${formatBytes(limits.inputFileBytes)}. Is it the right file?`);
}

export async function readText(file: string): Promise<string> {
  const bytes = await readInput(file);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new RunassayError("INVALID_INPUT", `${file} is not UTF-8 text. Save it as UTF-8.`);
  }
}
