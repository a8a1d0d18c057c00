import { RunassayError } from "./errors.ts";
import { limits } from "./limits.ts";
import { messageOf } from "./text.ts";

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text[end - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}

/** Says how a JSON text is past the limits of nesting and count, if it is. It builds nothing, so that any text is cheap. */
export function jsonExcess(text: string): string | undefined {
  const outer: number[] = [];
  let entries = 1;
  let parts = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === ",") {
      if (++entries > limits.jsonEntries) return `has a list or object of over ${limits.jsonEntries} entries`;
    } else if (character === "]" || character === "}") {
      entries = outer.pop() ?? 1;
    } else if (character === '"' || character === "[" || character === "{") {
      if (++parts > limits.jsonParts) return `has over ${limits.jsonParts} strings, lists and objects`;
      if (character === '"') at = endOfString(text, at);
      else if (outer.push(entries) > limits.jsonDepth) return `nests over ${limits.jsonDepth} deep`;
      else entries = 1;
    }
  }
  return undefined;
}

/** Reads a caller's JSON, which `what` names in a refusal. Parsed, a text past the limits would take many times its size. */
export function parseJson(text: string, what: string): unknown {
  const excess = jsonExcess(text);
  if (excess) throw new RunassayError("TOO_LARGE", `${what} ${excess}. Send less at a time.`);
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new RunassayError("INVALID_INPUT", `${what} is not JSON: ${messageOf(cause)}`);
  }
}

/** The value of a text that may well not be JSON. */
export function jsonOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
