import { once } from "node:events";
import { createServer, request, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";

/** An ingress of the test's own, which takes its servers in turn and may add headers. It notes what passes. */
export async function startProxy(targets: string[], added: Record<string, string> = {}) {
  const seen: { target: string; headers: IncomingMessage["headers"]; body: string }[] = [];
  const server = createServer((incoming, outgoing) => {
    const passing = { target: targets[seen.length % targets.length]!, headers: incoming.headers, body: "" };
    seen.push(passing);
    const options = { method: incoming.method, headers: { ...incoming.headers, ...added }, agent: false };
    const onward = request(passing.target + incoming.url, options, (answer) => {
      outgoing.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      pipeline(answer, outgoing, () => undefined);
    });
    incoming.on("data", (chunk) => (passing.body += chunk)).pipe(onward);
    onward.on("error", () => outgoing.destroy());
    outgoing.on("close", () => onward.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    seen,
    /** Drops every open connection, as a restarting proxy does. */
    cut: () => server.closeAllConnections(),
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
}
