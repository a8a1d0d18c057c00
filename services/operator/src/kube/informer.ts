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

export interface InformerOptions<T> {
  kube: Kube;
  path: string;
  labelSelector?: string;
  /** Drops from an object what is not worth its memory. */
  trim?(object: T): void;
  changed(object: T, gone: boolean): void;
  log: Log;
  signal: AbortSignal;
}

type WatchEvent<T> =
  | { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: T }
  | { type: "ERROR"; object: { code: number; message: string } };

const watchSeconds = 300;
/** The API server sends a bookmark every minute, so a longer silence is a dead connection. */
const silenceMs = 90_000;

/** Keeps a copy of a collection until the signal aborts, through any failure of the API server. */
export function inform<T extends KubeObject>(options: InformerOptions<T>): Informer<T> {
  const { kube, path, labelSelector = "", log, signal } = options;
  const objects = new Map<string, T>();
  const synced = Promise.withResolvers<void>();
  let resourceVersion: string | undefined;
  let failures = 0;

  const query = (parameters: Record<string, string>): string =>
    `${path}?${new URLSearchParams({ labelSelector, ...parameters }).toString()}`;

  function forget(object: T): void {
    objects.delete(object.metadata.name);
    options.changed(object, true);
  }

  function trimmed(object: T): T {
    delete object.metadata.managedFields;
    options.trim?.(object);
    return object;
  }

  function keep(object: T): void {
    objects.set(object.metadata.name, object);
    options.changed(object, false);
  }

  async function list(): Promise<string> {
    const listed: T[] = [];
    let page: { items: T[]; metadata: { continue?: string; resourceVersion: string } } | undefined;
    do {
      page = await kube.get<NonNullable<typeof page>>(query({ limit: "200", continue: page?.metadata.continue ?? "" }));
      listed.push(...page.items.map(trimmed));
    } while (page.metadata.continue);
    const uids = new Set(listed.map(({ metadata }) => metadata.uid));
    for (const object of objects.values()) if (!uids.has(object.metadata.uid)) forget(object);
    listed.forEach(keep);
    synced.resolve();
    return page.metadata.resourceVersion;
  }

  async function watch(from: string): Promise<void> {
    const watching = { watch: "true", allowWatchBookmarks: "true", timeoutSeconds: String(watchSeconds) };
    const input = await kube.stream(query({ ...watching, resourceVersion: from }), { silenceMs, signal });
    try {
      for await (const line of createInterface({ input })) {
        const event = trustedJson<WatchEvent<T>>(line);
        if (event.type === "ERROR") throw new KubeError(event.object.code, event.object.message);
        failures = 0;
        resourceVersion = event.object.metadata.resourceVersion;
        if (event.type === "DELETED") forget(event.object);
        else if (event.type !== "BOOKMARK") keep(trimmed(event.object));
      }
    } finally {
      input.destroy();
    }
  }

  async function follow(): Promise<void> {
    while (!signal.aborted) {
      try {
        await watch((resourceVersion ??= await list()));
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
