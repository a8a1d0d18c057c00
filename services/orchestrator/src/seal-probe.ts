import { once } from "node:events";
import { createServer } from "node:net";

/** A port that answers anyone. An engine pod that cannot reach it knows that its NetworkPolicy is in force. */
export async function listenForProbes(host: string, port: number): Promise<AsyncDisposable> {
  const server = createServer((socket) => socket.destroy()).listen(port, host);
  await once(server, "listening");
  return server;
}
