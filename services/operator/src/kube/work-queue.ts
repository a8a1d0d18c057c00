import { meter, type Log } from "@runassay/mesh";

/** Doubles from 100 ms to 30 s, less up to half as jitter. */
export function backOffMs(failures: number): number {
  return Math.min(100 * 2 ** failures, 30_000) * (1 - Math.random() / 2);
}

export interface WorkQueue extends AsyncDisposable {
  add: (key: string) => void;
  /** For a poll, which brings no news: leaves a key alone that is at work or backing off. */
  remind: (key: string) => void;
}

export interface WorkQueueOptions {
  name: string;
  /** May give the milliseconds after which the key is due again. Throwing retries it with back-off. */
  reconcile(key: string): Promise<number | undefined>;
  /** Lanes take turns, and none gets more than two thirds of the workers, so that none holds up another. */
  laneOf?(key: string): string;
  workers: number;
  log: Log;
}

/** Every key is looked at again at least this often if it asked for a later time. */
const longestWaitMs = 3_600_000;

/** Runs each key serially and once however often it was added, and again if it was added meanwhile. */
export function createWorkQueue(options: WorkQueueOptions): WorkQueue {
  const { name, workers, log } = options;
  const lanes = new Map<string, { waiting: Set<string>; running: number }>();
  const waiting = new Set<string>();
  const running = new Map<string, Promise<void>>();
  const again = new Set<string>();
  const failures = new Map<string, number>();
  const timers = new Map<string, NodeJS.Timeout>();
  const laneWorkers = options.laneOf ? Math.ceil((workers * 2) / 3) : workers;
  let stopped = false;

  const errors = meter().createCounter("runassay_reconcile_errors", { description: "Reconciles that failed." });
  meter()
    .createObservableGauge("runassay_reconcile_queue_depth", { description: "Resources waiting for a reconcile." })
    .addCallback((gauge) => gauge.observe(waiting.size, { controller: name }));

  async function work(key: string): Promise<void> {
    let afterMs: number | undefined;
    try {
      afterMs = await options.reconcile(key);
      failures.delete(key);
    } catch (error) {
      if (stopped) return;
      const count = failures.get(key) ?? 0;
      failures.set(key, count + 1);
      afterMs = backOffMs(count);
      errors.add(1, { controller: name });
      log.warn({ controller: name, key, cause: String(error) }, "a reconcile failed; it will be tried again");
    }
    if (afterMs !== undefined) timers.set(key, setTimeout(add, Math.min(afterMs, longestWaitMs), key).unref());
  }

  function startNext(): boolean {
    for (const [laneName, lane] of lanes) {
      const [key] = lane.waiting;
      if (key === undefined || lane.running >= laneWorkers) continue;
      lane.waiting.delete(key);
      waiting.delete(key);
      lane.running++;
      // The lane goes to the back.
      lanes.delete(laneName);
      lanes.set(laneName, lane);
      const done = (): void => {
        lane.running--;
        running.delete(key);
        if (again.delete(key)) add(key);
        dispatch();
      };
      // Starting a turn later lets a caller finish updating its cache.
      running.set(key, Promise.resolve(key).then(work).then(done));
      return true;
    }
    return false;
  }

  function dispatch(): void {
    if (stopped) return;
    while (running.size < workers && startNext());
  }

  function add(key: string): void {
    if (running.has(key)) return void again.add(key);
    if (waiting.has(key)) return;
    clearTimeout(timers.get(key));
    timers.delete(key);
    const laneName = options.laneOf?.(key) ?? "";
    const lane = lanes.get(laneName) ?? { waiting: new Set(), running: 0 };
    lanes.set(laneName, lane);
    lane.waiting.add(key);
    waiting.add(key);
    dispatch();
  }

  return {
    add,
    remind(key) {
      if (!running.has(key) && !failures.has(key)) add(key);
    },
    async [Symbol.asyncDispose]() {
      stopped = true;
      await Promise.all(running.values());
    },
  };
}
