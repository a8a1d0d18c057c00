import { setFlagsFromString } from "node:v8";

const bulkCharacters = 20_000;
/** Longer than a batch takes with a local model. */
const restMs = 30_000;

let release: NodeJS.Timeout | undefined;

/**
 * Keeps the heap near its live size while batches of text follow one another. A batch outlives several collections,
 * which V8 takes as a reason to keep doubling its spaces: a long ingestion would end with 300 MB of garbage.
 */
export function holdHeap(documents: { text: string }[]): void {
  if (documents.reduce((sum, { text }) => sum + text.length, 0) < bulkCharacters) return;
  setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=100");
  clearTimeout(release);
  release = setTimeout(setFlagsFromString, restMs, "--semi-space-growth-factor=2 --heap-growing-percent=0").unref();
}
