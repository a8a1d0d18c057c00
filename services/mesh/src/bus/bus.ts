/**
 * Announces that something in the database changed. Delivery is at best effort, so every listener
 * also polls. A topic is dot-separated words of letters, digits and hyphens.
 */
export interface Bus extends AsyncDisposable {
  publish(topic: string, sequence?: number): void;
  subscribe(topic: string, listener: (sequence: number) => void): Disposable;
}

export function createLocalBus(): Bus {
  const topics = new Map<string, Set<(sequence: number) => void>>();
  return {
    publish(topic, sequence = 0) {
      for (const listener of topics.get(topic) ?? []) listener(sequence);
    },
    subscribe(topic, listener) {
      const listeners = topics.get(topic) ?? new Set();
      topics.set(topic, listeners.add(listener));
      return {
        [Symbol.dispose]() {
          if (listeners.delete(listener) && listeners.size === 0) topics.delete(topic);
        },
      };
    },
    [Symbol.asyncDispose]: async () => topics.clear(),
  };
}
