// HTML, PDF and DOCX are parsed in a thread, which is ended if a file takes too long or unpacks to too much.
// This file is that thread's entry too, so import it only with `await import()`: it must be a file of its own in the bundle.
import { parentPort, Worker, workerData } from "node:worker_threads";
import { formatBytes, limits } from "@runassay/core/limits";
import { messageOf } from "@runassay/core/text";
import type { Extracted } from "./markdown.ts";

export type Parse = { format: "html"; text: string } | { format: "pdf" | "docx"; bytes: Uint8Array };

const parseLimits = { seconds: limits.parseSeconds, memoryBytes: limits.parseMemoryBytes };
const role = "runassay-parser";

async function fromPdf(bytes: Uint8Array): Promise<Extracted> {
  const { extractText, getDocumentProxy, getMeta } = await import("unpdf");
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  try {
    const title: unknown = (await getMeta(pdf)).info.Title;
    let text = "";
    const sections = (await extractText(pdf)).text.map((page, at) => {
      const section = { start: text.length, location: { page: at + 1 } };
      text += `${page}\n\n`;
      return section;
    });
    if (!text.trim()) throw new Error("It has no text. If it is a scan, run OCR on it first.");
    return { title: typeof title === "string" ? title : undefined, text, sections };
  } finally {
    await pdf.loadingTask.destroy();
  }
}

/** What a zip's directory says that it unpacks to. One that understates it meets the limit of memory instead. */
function unpackedBytes(zip: Buffer): number {
  const end = zip.lastIndexOf("PK\x05\x06");
  let bytes = 0;
  let at = end < 0 || end + 20 > zip.length ? -1 : zip.indexOf("PK\x01\x02", zip.readUInt32LE(end + 16));
  for (; at >= 0 && at + 46 <= end; at = zip.indexOf("PK\x01\x02", at + 46)) bytes += zip.readUInt32LE(at + 24);
  return bytes;
}

async function extract(wanted: Parse): Promise<Extracted> {
  if (wanted.format === "pdf") return fromPdf(wanted.bytes);
  const { fromHtml } = await import("./html.ts");
  if (wanted.format === "html") return fromHtml(wanted.text);
  const buffer = Buffer.from(wanted.bytes);
  if (unpackedBytes(buffer) > limits.docxUnpackedBytes)
    throw new Error(`It unpacks to over ${formatBytes(limits.docxUnpackedBytes)}. Split it.`);
  const { default: mammoth } = await import("mammoth");
  const convertImage = mammoth.images.imgElement(() => Promise.resolve({ src: "" }));
  const options = { convertImage, styleMap: ["p[style-name='Title'] => h1:fresh"] };
  return fromHtml((await mammoth.convertToHtml({ buffer }, options)).value);
}

if (workerData === role) {
  parentPort?.on("message", (wanted: Parse) => {
    void extract(wanted)
      .catch(messageOf)
      .then((answer) => parentPort?.postMessage(answer, []));
  });
}

let thread: Worker | undefined;
let turn: Promise<unknown> = Promise.resolve();

async function parseNow(
  wanted: Parse,
  { seconds, memoryBytes }: Record<keyof typeof parseLimits, number>,
): Promise<Extracted> {
  const worker = (thread ??= new Worker(new URL(import.meta.url), { workerData: role }));
  const { promise, resolve, reject } = Promise.withResolvers<Extracted | string>();
  const [deadline, ceiling] = [Date.now() + 1000 * seconds, process.memoryUsage.rss() + memoryBytes];
  // A thread's own limits do not count buffers, which is where a file unpacks.
  const watch = setInterval(() => {
    if (Date.now() > deadline) reject(new Error(`Reading it took over ${seconds} seconds.`));
    if (process.memoryUsage.rss() > ceiling) reject(new Error(`It unpacks to over ${formatBytes(memoryBytes)}.`));
  }, 50);
  worker.once("message", resolve).once("error", reject).postMessage(wanted, []);
  const answer = await promise
    .catch(async (error: unknown) => {
      thread = undefined;
      await worker.terminate();
      throw error;
    })
    .finally(() => {
      clearInterval(watch);
      worker.off("error", reject).unref();
    });
  if (typeof answer === "string") throw new Error(answer);
  return answer;
}

/** Parses one file at a time. */
export function parse(
  wanted: Parse,
  allowed: Record<keyof typeof parseLimits, number> = parseLimits,
): Promise<Extracted> {
  const parsed = turn.then(() => parseNow(wanted, allowed));
  turn = parsed.catch(() => undefined);
  return parsed;
}
