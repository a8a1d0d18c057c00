import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { createClient } from "@runassay/edge/client";
import { expect, it } from "vitest";
import { spec } from "../contract/services.ts";

/** A server that misbehaves as the test says. */
async function against(answer: RequestListener) {
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = createClient({ url: ` http://127.0.0.1:${(server.address() as any).port}/mcp/ `, key: "rak_x\n" });
  return { ...client, [Symbol.dispose]: () => server.close().closeAllConnections() };
}

it("sends a submission again only under the same idempotency key", async () => {
  const keys: unknown[] = [];
  using client = await against(({ headers, socket }, response) => {
    if (keys.push(headers["idempotency-key"]) === 1) socket.destroy();
    else response.end('{"id":"r1"}');
  });
  expect([await client.submit(spec()), await client.submit(spec())]).toEqual([{ id: "r1" }, { id: "r1" }]);
  expect([keys.length, keys[0] === keys[1], keys[1] === keys[2]]).toEqual([3, true, false]);
});

it("follows no redirect", async () => {
  const paths: unknown[] = [];
  using client = await against(({ url }, response) => {
    paths.push(url);
    response.writeHead(307, { location: "/elsewhere" }).end();
  });
  await expect(client.whoami()).rejects.toThrow(/answered 307/);
  expect(paths).toEqual([expect.stringMatching(/^\/v1\/whoami/)]);
});

it.each([
  { what: "about another run", body: () => '{"id":"r2"}', code: "CORRUPT_DATA" },
  { what: "that is too large", body: () => Buffer.alloc(65 * 2 ** 20, " "), code: "TOO_LARGE" },
  { what: "that is a proxy's page", body: () => "<html>", code: "UNAVAILABLE" },
])("refuses a reply $what", async ({ body, code }) => {
  using client = await against((_, response) => response.end(body()));
  await expect(client.getRun("r1")).rejects.toMatchObject({ code });
});

it("stops waiting at a phase that it doesn't know", async () => {
  using client = await against((_, response) => response.end('{"id":"r1","phase":"Paused"}'));
  expect((await client.waitForRun("r1")).stopReason).toBe("unsupported_status");
});
