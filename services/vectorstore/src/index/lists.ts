// A list says which passages have a term or a metadata value, or holds their vectors' signs. It is kept as one row
// for each block of passage numbers: entries of one width, in order, each starting with its 16-bit place in the block.
// So a search reads a few rows for a term however common it is, and a write touches only the blocks that it changes.
import { insertRows, range } from "./bulk.ts";
import { keyed } from "./lookup.ts";
import type { CollectionRow, Store } from "./tables.ts";

export const blockSize = 8192;

/** A term's passages in order, with its count in each and each one's length. */
export interface Postings {
  numbers: Uint32Array;
  counts: Uint8Array;
  lengths: Uint16Array;
}

export const postingBytes = 4;

/**
 * The lists for a field's value: as it is written, and as it would be typed, whatever its spaces and the form
 * of its accents. Terms are letters and digits, so neither is a term's key.
 */
export function metadataKeys(field: string, value: string | number | boolean): string[] {
  const written = [field.toLowerCase(), String(value)];
  const typed = written.map((text) => text.normalize().replace(/\s+/g, " ").trim());
  return [JSON.stringify(written), JSON.stringify(typed)];
}

function blockOf(number: number): number {
  return Math.floor(number / blockSize);
}

export function blocksOf({ next_passage }: CollectionRow): number[] {
  return range(0, Math.ceil(next_passage / blockSize));
}

/** The two bytes after a posting's place: five bits of count and eleven of length. */
export function posting(count: number, length: number): number[] {
  const packed = (Math.min(length, 2047) << 5) | Math.min(count, 31);
  return [packed & 255, packed >> 8];
}

/** Gathers entries, which must come in the order of their passages. */
export class Additions {
  readonly #blocks = new Map<number, Map<string, number[]>>();

  add(key: string, number: number, bytes: Iterable<number>): void {
    let lists = this.#blocks.get(blockOf(number));
    if (!lists) this.#blocks.set(blockOf(number), (lists = new Map()));
    let list = lists.get(key);
    if (!list) lists.set(key, (list = []));
    list.push(number & 255, (number % blockSize) >> 8, ...bytes);
  }

  async write(store: Store, { id: collection, revision: version }: CollectionRow): Promise<void> {
    const rows = [...this.#blocks].flatMap(([block, lists]) =>
      [...lists.keys()]
        .toSorted()
        .map((key) => ({ collection, block, key, version, data: Buffer.from(lists.get(key) ?? []) })),
    );
    const joined =
      store.dialect === "postgres" ? "lists.data || excluded.data" : "cast(lists.data || excluded.data as blob)";
    await insertRows(store, "lists", rows, updating(joined));
  }
}

function updating(data: string): string {
  return `on conflict (collection, block, key) do update set version = excluded.version, data = ${data}`;
}

export function readLists(
  store: Store,
  collection: number,
  { blocks, keys }: { blocks: number[]; keys: string[] },
): Promise<{ block: number; key: string; version: number; data: Uint8Array }[]> {
  return store.db
    .selectFrom("lists")
    .select(["block", "key", "version", "data"])
    .where(keyed(store, "lists", { collection, block: blocks, key: keys }))
    .execute();
}

export function viewOf(data: Uint8Array): DataView {
  return new DataView(data.buffer, data.byteOffset, data.length);
}

/** Takes passages out of the lists that hold them. */
export async function removeEntries(
  store: Store,
  { id: collection, revision: version }: CollectionRow,
  passages: { number: number; keys: string[] }[],
  widthOf: (key: string, data: Uint8Array) => number,
): Promise<void> {
  for (const [block, inBlock] of Map.groupBy(passages, ({ number }) => blockOf(number))) {
    const gone = new Set(inBlock.map(({ number }) => number % blockSize));
    const keys = [...new Set(inBlock.flatMap((passage) => passage.keys))];
    const rows = (await readLists(store, collection, { blocks: [block], keys })).map(({ key, data }) => {
      const [width, view, kept] = [widthOf(key, data), viewOf(data), Buffer.allocUnsafe(data.length)];
      let size = 0;
      for (let at = 0; at < data.length; at += width) {
        if (gone.has(view.getUint16(at, true))) continue;
        for (let byte = 0; byte < width; byte++) kept[size++] = view.getUint8(at + byte);
      }
      return { collection, block, key, version, data: kept.subarray(0, size) };
    });
    const left = rows.filter(({ data }) => data.length > 0);
    await insertRows(store, "lists", left, updating("excluded.data"));
    const emptied = rows.filter(({ data }) => data.length === 0).map(({ key }) => key);
    await store.db
      .deleteFrom("lists")
      .where(keyed(store, "lists", { collection, block, key: emptied }))
      .execute();
  }
}

/** The postings of each key that any passage has. */
export async function readPostings(
  store: Store,
  collection: CollectionRow,
  keys: string[],
): Promise<Map<string, Postings>> {
  const found = new Map<string, Postings>();
  if (keys.length === 0) return found;
  const rows = await readLists(store, collection.id, { blocks: blocksOf(collection), keys });
  for (const [key, parts] of Map.groupBy(rows, (row) => row.key)) {
    const size = parts.reduce((sum, { data }) => sum + data.length / postingBytes, 0);
    const list = { numbers: new Uint32Array(size), counts: new Uint8Array(size), lengths: new Uint16Array(size) };
    let entry = 0;
    for (const { block, data } of parts.toSorted((a, b) => a.block - b.block)) {
      const view = viewOf(data);
      for (let at = 0; at < data.length; at += postingBytes, entry++) {
        const packed = view.getUint32(at, true);
        list.numbers[entry] = block * blockSize + (packed & 0xffff);
        list.counts[entry] = (packed >>> 16) & 31;
        list.lengths[entry] = packed >>> 21;
      }
    }
    found.set(key, list);
  }
  return found;
}
