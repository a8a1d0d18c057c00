const queues = new Map<string, Promise<unknown>>();

/** Does the task once every earlier one with this key, in this process, has ended. Aborting ends the wait. */
export async function inTurn<T>(key: string, signal: AbortSignal, task: () => Promise<T>): Promise<T> {
  const [earlier, over, aborted] = [queues.get(key), Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const queue = Promise.all([earlier, over.promise]).finally(() => queues.get(key) === queue && queues.delete(key));
  queues.set(key, queue);
  const giveUp = (): void => aborted.resolve();
  signal.addEventListener("abort", giveUp);
  try {
    signal.throwIfAborted();
    await Promise.race([earlier, aborted.promise]);
    signal.throwIfAborted();
    return await task();
  } finally {
    signal.removeEventListener("abort", giveUp);
    over.resolve();
  }
}
