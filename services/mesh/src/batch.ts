import { hasCode } from "@runassay/core";
import { untraced } from "./telemetry/spans.ts";

interface Waiting<In, Out> extends PromiseWithResolvers<Out> {
  input: In;
}

const mostInBatch = 50;
/** An input this large gains nothing from company, and fifty of them would make one huge statement. */
const aloneBytes = 64 * 1024;
/** How long a slow batch, such as one that waits for a lock, may hold up the next. */
const patienceMs = 100;

/**
 * Makes work on many inputs, which gives one output for each, callable for one. Calls with the same owner that come
 * while a batch is under way share the next, so a busy process spends one transaction on many runs and an idle one
 * waits for nothing. A batch starts after all its calls, so each sees what was committed before it.
 *
 * If a batch is refused, each input is tried alone and gets its own answer. So the work must be all or nothing.
 */
export function batched<Owner extends object, In, Out>(
  work: (owner: Owner, inputs: In[]) => Promise<Out[]>,
  bytesOf: (input: In) => number = () => 0,
): (owner: Owner, input: In) => Promise<Out> {
  const queues = new WeakMap<Owner, Waiting<In, Out>[]>();

  async function answer(owner: Owner, batch: Waiting<In, Out>[]): Promise<void> {
    try {
      const inputs = batch.map(({ input }) => input);
      (await work(owner, inputs)).forEach((output, index) => batch[index]?.resolve(output));
    } catch (error) {
      if (batch.length === 1 || hasCode(error, "UNAVAILABLE")) for (const { reject } of batch) reject(error);
      else await Promise.all(batch.map((waiting) => answer(owner, [waiting])));
    }
  }

  async function drain(owner: Owner, queue: Waiting<In, Out>[]): Promise<void> {
    while (queue.length > 0) {
      // Calls that one turn of the event loop brings go together.
      await new Promise(setImmediate);
      const over = Promise.withResolvers<void>();
      const timer = setTimeout(over.resolve, patienceMs);
      void answer(owner, queue.splice(0, mostInBatch)).then(over.resolve);
      await over.promise;
      clearTimeout(timer);
    }
    queues.delete(owner);
  }

  return (owner, input) => {
    const waiting = { input, ...Promise.withResolvers<Out>() };
    if (bytesOf(input) > aloneBytes) void answer(owner, [waiting]);
    else if (!queues.get(owner)?.push(waiting)) {
      const queue = [waiting];
      queues.set(owner, queue);
      void untraced(() => drain(owner, queue));
    }
    return waiting.promise;
  };
}
