import { afterAll, expect, it } from "vitest";
import { newBrowser } from "../../support/browser.ts";
import { openEdge, password } from "../../support/edge.ts";
import { openLocal } from "../../support/local.ts";
import { freePort } from "../../support/processes.ts";
import { startCompany } from "./company-provider.ts";
import { connectByOAuth, isCallback, sdks } from "./oauth-support.ts";

const resources = new AsyncDisposableStack();
afterAll(() => resources.disposeAsync());
const port = await freePort();
const company = resources.use(await startCompany(`http://127.0.0.1:${port}`));
const env = {
  ...company.env({ tenants: { research: "acme", sales: "other" }, admins: ["leads"] }),
  RUNASSAY_PASSWORDS: "false",
};
const edge = resources.use(await openEdge(resources.use(await openLocal()), { env, port }));

async function signIn(sub: string, groups: string[], query = "", more = {}) {
  company.next = { sub, groups, email: `${sub}@example.com`, ...more };
  const browser = newBrowser(edge.url);
  const page = await browser.open(`/auth/oidc${query}`, ({ pathname }) => pathname.startsWith("/app"));
  return { ...browser, page, whoami: () => browser.json("GET", "/v1/whoami") };
}

it("puts users in the tenant and role that their claim names", async () => {
  const [ada, bob] = [await signIn("ada", ["research", "leads"]), await signIn("bob", ["x", "research"])];
  expect(await ada.whoami()).toMatchObject({ tenant: "acme", user: { role: "admin", email: "ada@example.com" } });
  expect(await bob.whoami()).toMatchObject({ tenant: "acme", user: { role: "member" } });
  expect((await signIn("eve", ["acme"])).page).toMatchObject({
    status: 403,
    text: expect.stringContaining("invitation"),
  });
});

it("follows a changed claim, and ends what the old one allowed", async () => {
  const { key } = await (
    await signIn("cy", ["research", "leads"])
  ).json("POST", "/v1/keys", { scopes: ["read", "admin"] });
  const status = async (path: string) => (await fetch(edge.url + path, { headers: { "x-api-key": key } })).status;
  expect(await status("/v1/members")).toBe(200);
  await signIn("cy", ["research"]);
  expect([await status("/v1/members"), await status("/v1/runs")]).toEqual([403, 200]);
  expect(await (await signIn("cy", ["sales"])).whoami()).toMatchObject({ tenant: "other" });
  expect(await status("/v1/runs")).toBe(401);
});

it("withdraws the invitations of an administrator who becomes a member, and nobody else's", async () => {
  const [gus, hal] = [await signIn("gus", ["sales", "leads"]), await signIn("hal", ["sales", "leads"])];
  await gus.json("POST", "/v1/invitations", { role: "admin" });
  const { id } = await hal.json("POST", "/v1/invitations", {});
  await signIn("hal", ["sales", "leads"]);
  await signIn("gus", ["sales"]);
  expect((await hal.json("GET", "/v1/invitations")).invitations).toMatchObject([{ id }]);
});

it("takes an invitation, and never takes one user for another with the same address", async () => {
  const { invitation } = await edge.invitation("guests");
  expect(await (await signIn("di", [], `?invitation=${invitation}`)).whoami()).toMatchObject({ tenant: "guests" });
  expect(await (await signIn("di", [])).whoami()).toMatchObject({ tenant: "guests" });
  const lured = { headers: { "sec-fetch-site": "cross-site" } };
  expect((await newBrowser(edge.url).send(`/auth/oidc?invitation=${invitation}`, lured)).status).toBe(403);
  expect((await signIn("mallory", [], "", { email: "di@example.com" })).page.status).toBe(403);
});

it.each([false, "false"])("keeps no address whose email_verified is %j", async (email_verified) => {
  const user = await signIn(`ivy ${typeof email_verified}`, ["research"], "", { email_verified });
  expect((await user.whoami()).user.email).toBeNull();
});

it("returns only to its own pages, and only in the browser that set out", async () => {
  expect((await signIn("ada", ["research"], "?next=//other.example/app")).page.url.href).toBe(`${edge.url}/app`);
  const started = await newBrowser(edge.url).open("/auth/oidc", ({ pathname }) => pathname.endsWith("/callback"));
  expect((await newBrowser(edge.url).open(started.url)).status).toBe(400);
});

it("signs an MCP client's user in, with passwords off", async () => {
  company.next = { sub: "flo", groups: ["sales"] };
  const browser = newBrowser(edge.url);
  await using mcp = await connectByOAuth(sdks["the first SDK"], `${edge.url}/mcp`, async (start) => {
    const { text } = await browser.open(start);
    expect(text).not.toContain('type="password"');
    const consent = await browser.open(/href="([^"]+)"/.exec(text)![1]!);
    return (await browser.submit(consent, { step: "allow" }, isCallback)).url;
  });
  expect((await mcp.client.callTool({ name: "usage" })).structuredContent.tenant).toBe("other");
  await expect(browser.json("POST", "/v1/session", { email: "a@example.com", password })).rejects.toThrow(/are off/);
});
