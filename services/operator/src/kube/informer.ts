import { createInterface } from "node:readline";
import { pause, trustedJson, type Log } from "@runassay/mesh";
import { KubeError, type Kube } from "./client.ts";
import type { KubeObject } from "./objects.ts";
import { backOffMs } from "./work-queue.ts";

export interface Informer<T> {
  /** By name. */
  readonly objects: ReadonlyMap<string, T>;
  /** Settles after the first complete list. */
  readonly synced: Promise<void>;
}

interface Collection<T> {
  kube: Kube;
  path: string;
  labelSelector?: string;
  /** Drops from an object what is not worth its memory. */
  trim?(object: T): void;
}

export interface InformerOptions<T> extends Collection<T> {
  changed(object: T, gone: boolean): void;
  /** The API server is asked to end each watch after this long. */
  watchSeconds?: number;
  log: Log;
  signal: AbortSignal;
}

type WatchEvent<T> =
  | { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: T }
  | { type: "ERROR"; object: { code: number; message: string } };

/** An object can be 1.5 MiB, and a page is in memory three times over while it is parsed. */
const pageSize = 50;

function query<T>({ path, labelSelector = "" }: Collection<T>, parameters: Record<string, string>): string {
  return `${path}?${new URLSearchParams({ labelSelector, ...parameters }).toString()}`;
}

function trimmed<T extends KubeObject>(collection: Collection<T>, object: T): T {
  delete object.metadata.managedFields;
  collection.trim?.(object);
  return object;
}

/** Reads a whole collection, in pages, as it stood at one version. */
export async function listAll<T extends KubeObject>(
  collection: Collection<T>,
): Promise<{ items: T[]; resourceVersion: string }> {
  const items: T[] = [];
  let page: { items: T[]; metadata: { continue?: string; resourceVersion: string } } | undefined;
  do {
    const paging = { limit: String(pageSize), continue: page?.metadata.continue ?? "" };
    page = await collection.kube.get<NonNullable<typeof page>>(query(collection, paging));
    items.push(...page.items.map((object) => trimmed(collection, object)));
  } while (page.metadata.continue);
  return { items, resourceVersion: page.metadata.resourceVersion };
}

/** Keeps a copy of a collection until the signal aborts, through any failure of the API server. */
export function inform<T extends KubeObject>(options: InformerOptions<T>): Informer<T> {
  const { kube, path, watchSeconds = 30, log, signal } = options;
  // A quiet collection gets no bookmarks, so only a watch that outlasts its time shows a dead connection.
  const silenceMs = 1000 * watchSeconds + 10_000;
  const objects = new Map<string, T>();
  const synced = Promise.withResolvers<void>();
  let resourceVersion: string | undefined;
  let failures = 0;

  function forget(object: T): void {
    objects.delete(object.metadata.name);
    options.changed(object, true);
  }

  function keep(object: T): void {
    objects.set(object.metadata.name, object);
    options.changed(object, false);
  }

  async function list(): Promise<string> {
    const listed = await listAll(options);
    const uids = new Set(listed.items.map(({ metadata }) => metadata.uid));
    for (const object of objects.values()) if (!uids.has(object.metadata.uid)) forget(object);
    listed.items.forEach(keep);
    synced.resolve();
    return listed.resourceVersion;
  }

  async function watch(from: string): Promise<void> {
    const watching = { watch: "true", allowWatchBookmarks: "true", timeoutSeconds: String(watchSeconds) };
    const input = await kube.stream(query(options, { ...watching, resourceVersion: from }), { silenceMs, signal });
    try {
      for await (const line of createInterface({ input })) {
        const event = trustedJson<WatchEvent<T>>(line);
        if (event.type === "ERROR") throw new KubeError(event.object.code, event.object.message);
        failures = 0;
        resourceVersion = event.object.metadata.resourceVersion;
        if (event.type === "DELETED") forget(event.object);
        else if (event.type !== "BOOKMARK") keep(trimmed(options, event.object));
      }
    } finally {
      input.destroy();
    }
  }

  async function follow(): Promise<void> {
    while (!signal.aborted) {
      try {
        resourceVersion ??= await list();
        const startedMs = performance.now();
        await watch(resourceVersion);
        // It ran its course, and the next follows at once. One that ends sooner could make this loop spin.
        if (performance.now() - startedMs > 500) {
          failures = 0;
          continue;
        }
      } catch (error) {
        if (signal.aborted) return;
        // 410: the version is too old. 504: too new, as after the API server was restored.
        if (error instanceof KubeError && [410, 504].includes(error.status)) resourceVersion = undefined;
        log.warn({ path, cause: String(error) }, "a watch failed; it starts again");
      }
      await pause(Math.min(backOffMs(failures++), 5000), signal);
    }
  }
  void follow();
  return { objects, synced: synced.promise };
}
