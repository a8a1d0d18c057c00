import type { Blob, PutBlobRequest, ReadBlobRequest } from "./generated/runassay/v1/evidence.ts";
import type { Blobs, Call } from "./rpc/contract.ts";

export type Content = string | Uint8Array | AsyncIterable<Uint8Array>;

const messageBytes = 1024 * 1024;

/** Streams content to the evidence service. If the content throws, nothing is kept. */
export function putBlob(
  blobs: Blobs,
  { content, ...owner }: Omit<PutBlobRequest, "data"> & { content: Content },
  call?: Call,
): Promise<Blob> {
  async function* requests(): AsyncIterable<PutBlobRequest> {
    yield { ...owner, data: new Uint8Array() };
    const bytes = typeof content === "string" ? Buffer.from(content) : content;
    for await (const chunk of bytes instanceof Uint8Array ? [bytes] : bytes) {
      for (let at = 0; at < chunk.length; at += messageBytes) yield { data: chunk.subarray(at, at + messageBytes) };
    }
    yield { data: new Uint8Array(), last: true };
  }
  return blobs.put(requests(), call);
}

export async function* readBlob(blobs: Blobs, request: ReadBlobRequest, call?: Call): AsyncIterable<Uint8Array> {
  for await (const { data } of blobs.read(request, call)) yield data;
}
