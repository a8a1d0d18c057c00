import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { get } from "node:http";
import { connect } from "node:net";
import { createClient } from "@runassay/edge/client";
import { readSettings } from "@runassay/edge/settings";
import { afterAll, expect, it } from "vitest";
import { newBrowser } from "../../support/browser.ts";
import { openEdge, password } from "../../support/edge.ts";
import { tempFolder } from "../../support/folders.ts";
import { postMcp } from "../../support/mcp.ts";
import { spec } from "../contract/services.ts";
import { openHeldRuns } from "./held-runs.ts";

const services = await openHeldRuns();
afterAll(() => services[Symbol.asyncDispose]());

/** Unlike fetch, it lets a test choose the Host, and uses a new connection. */
async function statusOf(url: string, headers: Record<string, string> = {}) {
  const [response] = await once(get(url, { headers, agent: false }), "response");
  return response.resume().statusCode;
}

it("answers only at its own names, and only to its own or listed pages", async () => {
  const env = { RUNASSAY_ALLOWED_HOSTS: "Runassay-Edge", RUNASSAY_ALLOWED_ORIGINS: "https://tools.example/" };
  await using edge = await openEdge(services, { env, publicUrl: "https://runassay.example" });
  const url = `${edge.direct}/v1/receipt-keys`;
  const hosts = ["runassay.example", "runassay-edge:80", "localhost:1", "10.1.2.3", "rebound.example"];
  expect(await Promise.all(hosts.map((host) => statusOf(url, { host })))).toEqual([200, 200, 200, 200, 403]);
  const origins = ["https://runassay.example", "https://tools.example", "http://runassay.example", "null"];
  expect(await Promise.all(origins.map((origin) => statusOf(url, { origin })))).toEqual([200, 200, 403, 403]);
  const headers = { origin: "https://tools.example", "access-control-request-headers": "x-provider-key" };
  const preflight = await fetch(`${edge.direct}/mcp`, { method: "OPTIONS", headers });
  expect(Object.fromEntries(preflight.headers)).toMatchObject({
    "access-control-allow-origin": "https://tools.example",
    "access-control-allow-headers": "x-provider-key",
  });
  expect(preflight.headers.has("access-control-allow-credentials")).toBe(false);
});

it("keeps the session cookie from scripts, other hosts and forged requests", async () => {
  await using edge = await openEdge(services, { publicUrl: "https://runassay.example" });
  const body = JSON.stringify({
    email: "a@example.com",
    password,
    invitation: (await edge.invitation("a")).invitation,
  });
  const post = (path: string, headers = {}, text = "{}") =>
    fetch(edge.direct + path, { method: "POST", headers, body: text });
  expect((await post("/v1/users", { origin: "http://localhost:3000" }, body)).status).toBe(403);
  const [set] = (await post("/v1/users", {}, body)).headers.getSetCookie();
  expect(set).toMatch(/^__Host-runassay-session=\S+; Max-Age=\d+; Path=\/; HttpOnly; Secure; SameSite=Lax$/);
  const cookie = set!.split(";")[0]!;
  const origins = [{ origin: "https://runassay.example" }, { origin: "http://localhost:3000" }, {}];
  const answers = await Promise.all(origins.map((origin) => post("/v1/keys", { cookie, ...origin })));
  expect(answers.map(({ status }) => status)).toEqual([200, 403, 403]);
});

it("takes a key in either header, but not in both", async () => {
  await using edge = await openEdge(services);
  const [url, key] = [`${edge.url}/v1/whoami`, await edge.key("acme")];
  expect(await statusOf(url, { "x-api-key": key })).toBe(200);
  expect(await statusOf(url, { "x-api-key": key, authorization: `Bearer ${key}` })).toBe(400);
});

it("answers 429 to a tenant over its rate, and serves the others", async () => {
  await using edge = await openEdge(services, { env: { RUNASSAY_REQUESTS_PER_MINUTE: "3" } });
  const ask = (key: string) => fetch(`${edge.url}/v1/runs`, { headers: { "x-api-key": key } });
  const key = await edge.key("acme");
  const answers = [await ask(key), await ask(key), await ask(key), await ask(key), await ask(await edge.key("other"))];
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 429, 200]);
  expect(Number(answers[3]!.headers.get("retry-after"))).toBeGreaterThan(0);
});

it("stops one address's guesses at a password, and believes only its own proxy about the address", async () => {
  await using edge = await openEdge(services, { env: { RUNASSAY_PROXY_HOPS: "1" } });
  const { email } = await edge.member("acme");
  async function guess(forwarded: string, given = "a guess") {
    const request = { method: "POST", headers: { "x-forwarded-for": forwarded } };
    const body = JSON.stringify({ email, password: given });
    return (await newBrowser(edge.url).send("/v1/session", { ...request, body })).status;
  }
  const statuses = await Promise.all(
    Array.from({ length: 11 }, (_, at) => guess(`192.0.2.${at}, 2001:db8::${at + 1}`)),
  );
  expect(statuses.toSorted((a, b) => a - b)).toEqual([...Array(10).fill(401), 429]);
  expect(await guess("198.51.100.1", password)).toBe(200);
});

it("answers 429 to a tenant with too many streams open, until one ends", async () => {
  await using edge = await openEdge(services, { env: { RUNASSAY_OPEN_REQUESTS: "2" } });
  const headers = { "x-api-key": await edge.key("acme") };
  const { id } = await createClient({ url: edge.url, key: headers["x-api-key"] }).submit(spec("held open"));
  const stream = () =>
    fetch(`${edge.url}/v1/runs/${id}/events`, { headers: { ...headers, accept: "text/event-stream" } });
  const open = [await stream(), await stream()];
  expect(await statusOf(`${edge.url}/v1/runs`, headers)).toBe(429);
  await open[0]!.body!.cancel();
  await expect.poll(() => statusOf(`${edge.url}/v1/runs`, headers)).toBe(200);
  await open[1]!.body!.cancel();
});

it("answers 503 beyond its connections, until one closes", async () => {
  await using edge = await openEdge(services, { env: { RUNASSAY_CONNECTIONS: "1" } });
  const idle = connect(Number(new URL(edge.url).port), "127.0.0.1");
  await once(edge.server, "connection");
  expect(await statusOf(`${edge.url}/v1/receipt-keys`)).toBe(503);
  idle.destroy();
  await expect.poll(() => statusOf(`${edge.url}/v1/receipt-keys`)).toBe(200);
});

it.each([
  { path: "/v1/session", bytes: 20_000 },
  { path: "/mcp", bytes: 33 * 2 ** 20 },
])("answers 413 to too large a body at $path, whether or not its length is given", async ({ path, bytes }) => {
  await using edge = await openEdge(services);
  const request = { method: "POST", headers: { "x-api-key": await edge.key("acme") }, duplex: "half" } as const;
  const blob = new Blob([" ".repeat(bytes)]);
  for (const body of [blob, blob.stream()])
    expect((await fetch(edge.url + path, { ...request, body })).status).toBe(413);
});

it("serves a reference page that holds every route, and can run no script", async () => {
  await using edge = await openEdge(services);
  const page = await fetch(`${edge.url}/reference`);
  expect(page.headers.get("content-security-policy")).toMatch(/^default-src 'none'/);
  const [text, { paths }] = [await page.text(), (await (await fetch(`${edge.url}/openapi.json`)).json()) as any];
  for (const path of [...Object.keys(paths), "verify.source.git.url"]) expect(text).toContain(path);
});

it.each([
  { env: { RUNASSAY_TENANT_PLANS: '{"acme":"gold"}' }, says: /no plan gold. The plans are: unlimited, starter/ },
  { env: { RUNASSAY_SIGN_UP: "yes" }, says: /RUNASSAY_SIGN_UP.*invitation/ },
  { env: { RUNASSAY_OIDC: '{"issuer":"https://id.example"}' }, says: /RUNASSAY_OIDC.clientId: is required/ },
  { env: { RUNASSAY_PLANS: "starter" }, says: /RUNASSAY_PLANS/ },
])("refuses to start with $env", ({ env, says }) => {
  expect(() => readSettings(env)).toThrow(says);
});

it("names no local command on the page of a spent link", async () => {
  await using edge = await openEdge(services);
  const text = await (await fetch(`${edge.url}/auth/link/spent`)).text();
  expect(text).toContain("users reset EMAIL");
  expect(text).not.toContain("users link");
});

it("never takes the deletion of a document for that of its collection", async () => {
  await using edge = await openEdge(services);
  const key = await edge.key("dots");
  const { knowledge } = createClient({ url: edge.url, key });
  await knowledge.change("kb", { documents: [{ id: "a/", text: "Kept." }] });
  const remove = async (id: string) =>
    (await fetch(`${edge.url}/v1/collections/kb/documents/${id}`, { method: "DELETE", headers: { "x-api-key": key } }))
      .status;
  for (const id of [".", ".."]) {
    expect(await remove(id)).toBe(404);
    await expect(knowledge.change("kb", { documents: [{ id, text: "Lost." }] })).rejects.toThrow(/must not be "."/);
  }
  expect((await knowledge.listDocuments("kb")).documents).toMatchObject([{ id: "a/" }]);
  expect(await remove("a%2F")).toBe(200);
  expect((await knowledge.listDocuments("kb")).documents).toEqual([]);
});

it("counts a PUT to an upload address against its tenant", async () => {
  await using edge = await openEdge(services, { env: { RUNASSAY_REQUESTS_PER_MINUTE: "2" } });
  const answer = await postMcp(`${edge.url}/mcp`, await edge.key("uploads"), "tools/call", { name: "create_upload" });
  const [url] = /http:[^"]+\/v1\/uploads\/[\w.-]+/.exec(await answer.text())!;
  using tree = tempFolder({ "a.txt": "a" });
  const body = execFileSync("tar", ["-cz", "a.txt"], { cwd: tree.path });
  const put = async () => (await fetch(url, { method: "PUT", body })).status;
  expect([await put(), await put()]).toEqual([200, 429]);
});
