import type { Bus } from "./bus.ts";

export interface Watch<T> {
  topic: string;
  /** Reads the current state from the record. */
  look(): Promise<T>;
  settled(value: T): boolean;
  waitMs: number;
  pollMs: number;
  /** Any of these ends the wait early. */
  signals: (AbortSignal | undefined)[];
}

/** Looks again on every announcement and poll, and gives the last value seen, settled or not. */
export async function watch<T>(bus: Bus, options: Watch<T>): Promise<T> {
  if (options.waitMs <= 0) return options.look();
  const deadline = Date.now() + options.waitMs;
  const stopped = (): boolean => options.signals.some((signal) => signal?.aborted);
  let changed = Promise.withResolvers<void>();
  const wake = (): void => changed.resolve();
  // Listen before looking, or a change between the two would go unseen until the next poll.
  using _subscription = bus.subscribe(options.topic, wake);
  for (const signal of options.signals) signal?.addEventListener("abort", wake);
  try {
    for (;;) {
      const value = await options.look();
      const leftMs = deadline - Date.now();
      if (options.settled(value) || leftMs <= 0 || stopped()) return value;
      const timer = setTimeout(wake, Math.min(leftMs, options.pollMs));
      await changed.promise;
      clearTimeout(timer);
      if (stopped()) return value;
      changed = Promise.withResolvers();
    }
  } finally {
    for (const signal of options.signals) signal?.removeEventListener("abort", wake);
  }
}
