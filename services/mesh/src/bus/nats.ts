import { randomUUID } from "node:crypto";
import { DeliverPolicy, jetstream, jetstreamManager, StorageType } from "@nats-io/jetstream";
import { connect, nanos, type ConnectionOptions, type NatsConnection } from "@nats-io/transport-node";
import { pause } from "../loop.ts";
import type { Log } from "../telemetry/log.ts";
import { createLocalBus, type Bus } from "./bus.ts";

const stream = "RUNASSAY";
const prefix = "runassay.";

export interface NatsBus extends Bus {
  /** Settles once announcements from other processes first flow. */
  readonly ready: Promise<void>;
}

/** The client reads only the host and port of an address, so it would take tls:// in the clear, and drop a password. */
function serversAt(urls: string): ConnectionOptions {
  const servers = urls.split(",").map((url) => new URL(url.includes("://") ? url : `nats://${url.trim()}`));
  const login = servers.find(({ password }) => password);
  return {
    servers: servers.map(({ host }) => host),
    ...(servers.some(({ protocol }) => protocol === "tls:") && { tls: {} }),
    ...(login && { user: decodeURIComponent(login.username), pass: decodeURIComponent(login.password) }),
  };
}

/**
 * A bus across processes, on a JetStream stream of its own. It works within the process while NATS
 * is away, and makes the stream again if NATS comes back without it.
 */
export function openNatsBus({ url, token, log }: { url: string; token?: string | undefined; log: Log }): NatsBus {
  const local = createLocalBus();
  const origin = randomUUID();
  const closing = new AbortController();
  const ready = Promise.withResolvers<void>();
  const unsent: string[] = [];
  let connection: NatsConnection | undefined;

  async function relay(nats: NatsConnection): Promise<void> {
    const manager = await jetstreamManager(nats);
    const config = { name: stream, subjects: [`${prefix}>`], storage: StorageType.Memory };
    await manager.streams.add({ ...config, max_msgs: 100_000, max_age: nanos(120_000) });
    const consumer = await jetstream(nats).consumers.get(stream, { deliver_policy: DeliverPolicy.New });
    await consumer.info();
    const messages = await consumer.consume({ max_messages: 1000, abort_on_missing_resource: true });
    if (closing.signal.aborted) return;
    void nats.closed().then(() => messages.stop());
    connection = nats;
    ready.resolve();
    for await (const message of messages) {
      const [sender, ...changes] = message.string().split("\n");
      if (sender === origin) continue;
      for (const [topic = "", sequence] of changes.map((change) => change.split(" ")))
        local.publish(topic, Number(sequence));
    }
  }

  /** Announcements of one turn of the event loop go as one message. */
  function send(): void {
    const changes = unsent.splice(0);
    // The stream takes in a plain publish. Nobody would act on its acknowledgement.
    if (connection && !connection.isClosed()) connection.publish(`${prefix}changes`, [origin, ...changes].join("\n"));
  }

  async function keepConnected(): Promise<void> {
    while (!closing.signal.aborted) {
      let nats: NatsConnection | undefined;
      try {
        // One path serves the first connection and every later one.
        nats = await connect({ ...serversAt(url), token, reconnect: false, timeout: 3000, pingInterval: 10_000 });
        await relay(nats);
      } catch (error) {
        if (!closing.signal.aborted) log.warn({ cause: String(error) }, "NATS is away; waiters poll meanwhile");
      }
      connection = undefined;
      await nats?.close();
      await pause(1000, closing.signal);
    }
  }
  const connecting = keepConnected();

  return {
    ready: ready.promise,
    publish(topic, sequence = 0) {
      local.publish(topic, sequence);
      if (unsent.push(`${topic} ${sequence}`) === 1) setImmediate(send);
    },
    subscribe: (topic, listener) => local.subscribe(topic, listener),
    async [Symbol.asyncDispose]() {
      closing.abort();
      await connection?.close();
      await connecting;
    },
  };
}
