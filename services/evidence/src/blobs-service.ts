import { RunassayError } from "@runassay/core";
import { tenantOf, type Blobs } from "@runassay/mesh";
import { blobSize, readBlobRange, writeBlob, type Store } from "./blob-store.ts";

export function blobsService(store: Store, key: Uint8Array): Blobs {
  const cutShort = (): RunassayError => new RunassayError("UNAVAILABLE", "The upload ended early. Send it again.");
  return {
    async put(requests, call) {
      const messages = requests[Symbol.asyncIterator]();
      async function* content(first: IteratorResult<{ data: Uint8Array; last?: boolean }>): AsyncIterable<Uint8Array> {
        for (let next = first; !next.done; next = await messages.next()) {
          yield next.value.data;
          if (next.value.last) return;
        }
        throw cutShort();
      }
      try {
        const first = await messages.next();
        if (first.done) throw cutShort();
        return await writeBlob(store, tenantOf(first.value, { key, call, covers: () => true }), content(first));
      } finally {
        await messages.return?.();
      }
    },

    async stat(request, call) {
      const tenant = tenantOf(request, { key, call, covers: () => false });
      return { digest: request.digest, sizeBytes: await blobSize(store, { tenant, digest: request.digest }) };
    },

    async *read(request, call) {
      const { digest } = request;
      const tenant = tenantOf(request, { key, call, covers: (grant) => grant.digests.includes(digest) });
      for await (const data of readBlobRange(store, { tenant, digest }, request)) yield { data };
    },
  };
}
