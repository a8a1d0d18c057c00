import { RunassayError } from "@runassay/core";

function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

/** UTF-8, or UTF-16 with its byte-order mark, as text whose lines end in a line feed. */
export async function* decode(content: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let afterReturn = false;
  function next(bytes?: Uint8Array): string {
    try {
      const text = decoder?.decode(bytes, { stream: bytes !== undefined }) ?? "";
      const fresh = afterReturn && text.startsWith("\n") ? text.slice(1) : text;
      afterReturn = text.endsWith("\r");
      return fresh.replace(/\r\n?/g, "\n");
    } catch {
      throw new RunassayError("INVALID_INPUT", "It is not UTF-8 text. Save it as UTF-8.");
    }
  }
  for await (const bytes of content) {
    decoder ??= new TextDecoder(encodingOf(bytes), { fatal: true });
    yield next(bytes);
  }
  yield next();
}
