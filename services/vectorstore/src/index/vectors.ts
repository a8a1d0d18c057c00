// Vector search has two steps. A scan of every vector's signs, one bit a dimension, picks candidates; pgvector or
// sqlite-vec then gives their exact cosines. Unlike a graph index, that costs a write nothing, and a filter cannot starve it.
import { setImmediate } from "node:timers/promises";
import { sha256Hex } from "@runassay/mesh";
import { sql } from "kysely";
import { insertRows } from "./bulk.ts";
import { Additions, blockSize, blocksOf, readLists, viewOf } from "./lists.ts";
import { keyed } from "./lookup.ts";
import type { CollectionRow, Store } from "./tables.ts";
import { Top } from "./top.ts";

/** What vectors are filed under. It holds the dimension, since a deployment can keep its name and change its model. */
export function spaceOf({ model, dimension }: Pick<CollectionRow, "model" | "dimension">): string | null {
  return model && sha256Hex(`${dimension} ${model}`).slice(0, 12);
}

export function signsKey(space: string | null): string {
  return `~${space}`;
}

/** An entry of signs holds its place, its count of 32-bit words, and the words. */
export function signsWidth(data: Uint8Array): number {
  return 4 + 4 * viewOf(data).getUint16(2, true);
}

function signsOf(vector: Float32Array): Int32Array {
  const words = new Int32Array(Math.ceil(vector.length / 32));
  for (let at = 0; at < vector.length; at++)
    if ((vector[at] ?? 0) > 0) words[at >> 5] = (words[at >> 5] ?? 0) | (1 << at);
  return words;
}

function parameter({ dialect }: Store, vector: Float32Array): Buffer {
  const bytes = Buffer.from(vector.buffer, vector.byteOffset, vector.byteLength);
  if (dialect === "sqlite") return bytes;
  // pgvector's binary form: the dimension, two unused bytes, then big-endian floats.
  return Buffer.concat([Buffer.from([vector.length >> 8, vector.length & 255, 0, 0]), Buffer.from(bytes).swap32()]);
}

export async function addVectors(
  store: Store,
  collection: CollectionRow,
  space: string,
  vectors: { number: number; vector: Float32Array }[],
): Promise<void> {
  const rows = vectors.map(({ number, vector }) => ({
    collection: collection.id,
    space,
    number,
    embedding: parameter(store, vector),
  }));
  await insertRows(store, "vectors", rows);
  const signs = new Additions();
  for (const { number, vector } of vectors) {
    const words = signsOf(vector);
    signs.add(signsKey(space), number, [words.length & 255, words.length >> 8, ...new Uint8Array(words.buffer)]);
  }
  await signs.write(store, collection);
}

export async function dropVectors({ db }: Store, collection: number, space: string): Promise<void> {
  await db.deleteFrom("vectors").where("collection", "=", collection).where("space", "=", space).execute();
  await db.deleteFrom("lists").where("collection", "=", collection).where("key", "=", signsKey(space)).execute();
}

export async function cosines(
  store: Store,
  collection: CollectionRow,
  { vector, numbers }: { vector: Float32Array; numbers: number[] },
): Promise<Map<number, number>> {
  const query = parameter(store, vector);
  const distance =
    store.dialect === "postgres"
      ? sql<number>`embedding <=> ${query}`
      : sql<number>`vec_distance_cosine(embedding, ${query})`;
  const rows = await store.db
    .selectFrom("vectors")
    .select(["number", distance.as("distance")])
    .where(keyed(store, "vectors", { collection: collection.id, space: spaceOf(collection), number: numbers }))
    .execute();
  return new Map(rows.map((row) => [row.number, 1 - row.distance]));
}

const cacheBytes = 256 * 1024 * 1024;

/** The signs of collections that were searched lately. A block is read again when its version has moved. */
export class SignsCache {
  readonly #held = new Map<string, { revision: number; blocks: Map<number, { version: number; words: Int32Array }> }>();

  async blocks(store: Store, collection: CollectionRow): Promise<Map<number, { words: Int32Array }>> {
    const key = signsKey(spaceOf(collection));
    const name = `${collection.id} ${key}`;
    let held = this.#held.get(name);
    if (held?.revision !== collection.revision) {
      const versions = await store.db
        .selectFrom("lists")
        .select(["block", "version"])
        .where(keyed(store, "lists", { collection: collection.id, block: blocksOf(collection), key }))
        .execute();
      const blocks = new Map<number, { version: number; words: Int32Array }>();
      for (const { block, version } of versions.toSorted((a, b) => a.block - b.block)) {
        const known = held?.blocks.get(block);
        if (known?.version === version) blocks.set(block, known);
        else {
          for (const row of await readLists(store, collection.id, { blocks: [block], keys: [key] })) {
            blocks.set(block, { version: row.version, words: new Int32Array(new Uint8Array(row.data).buffer) });
          }
        }
      }
      held = { revision: collection.revision, blocks };
      this.#makeRoom();
    }
    this.#held.delete(name);
    this.#held.set(name, held);
    return held.blocks;
  }

  #makeRoom(): void {
    let bytes = 0;
    for (const [name, { blocks }] of [...this.#held].toReversed()) {
      for (const { words } of blocks.values()) bytes += words.byteLength;
      if (bytes > cacheBytes) this.#held.delete(name);
    }
  }
}

/** For each byte of signs and each of its values, the sum of the query's components whose bits are set. */
function sumsOf(vector: Float32Array): Float32Array {
  const sums = new Float32Array(1024 * Math.ceil(vector.length / 32));
  for (let at = 0; at < sums.length; at++) {
    const lowest = at & -at & 255;
    if (lowest) sums[at] = (sums[at - lowest] ?? 0) + (vector[8 * (at >> 8) + 31 - Math.clz32(lowest)] ?? 0);
  }
  return sums;
}

function scanBlock(
  words: Int32Array,
  first: number,
  sums: Float32Array,
  allowed: Uint8Array | undefined,
  top: Top,
): void {
  const width = 1 + sums.length / 1024;
  for (let at = 0; at < words.length; at += width) {
    const number = first + ((words[at] ?? 0) & 0xffff);
    if (allowed && !allowed[number]) continue;
    let score = 0;
    for (let word = at + 1, table = 0; table < sums.length; word++, table += 1024) {
      const bits = words[word] ?? 0;
      score +=
        (sums[table + (bits & 255)] ?? 0) +
        (sums[table + 256 + ((bits >> 8) & 255)] ?? 0) +
        ((sums[table + 512 + ((bits >> 16) & 255)] ?? 0) + (sums[table + 768 + (bits >>> 24)] ?? 0));
    }
    if (score > top.floor) top.offer(number, score);
  }
}

/** The passages whose signs agree best with the query. Other work goes on between blocks. */
export async function scanSigns(
  blocks: Map<number, { words: Int32Array }>,
  { vector, allowed, count }: { vector: Float32Array; allowed: Uint8Array | undefined; count: number },
): Promise<number[]> {
  const [sums, top] = [sumsOf(vector), new Top(count)];
  for (const [block, { words }] of blocks) {
    await setImmediate();
    scanBlock(words, block * blockSize, sums, allowed, top);
  }
  return top.numbers();
}
