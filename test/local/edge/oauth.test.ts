import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { sql } from "kysely";
import { afterAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { newBrowser } from "../../support/browser.ts";
import { accessFaults, openBrowser, press } from "../../support/chromium.ts";
import { columns } from "../../support/columns.ts";
import { openEdge, password } from "../../support/edge.ts";
import { openServices } from "../contract/services.ts";
import { connectByOAuth, hostMemory, isCallback, redirectUrl, sdks } from "./oauth-support.ts";

const resources = new AsyncDisposableStack();
afterAll(() => resources.disposeAsync());
const column = resources.use(await columns[1]!.open());
const edge = resources.use(await openEdge(resources.use(await openServices(column))));
const ada = await edge.member("acme");
const newest = sdks["the second SDK, speaking 2026"];

const allow = async (start: URL, user = ada) =>
  (await user.submit(await user.open(start), { step: "allow" }, isCallback)).url;
const whoami = (token: string) => fetch(`${edge.url}/v1/whoami`, { headers: { authorization: `Bearer ${token}` } });
async function post(path: string, body: URLSearchParams | object) {
  const init =
    body instanceof URLSearchParams
      ? { body }
      : { body: JSON.stringify(body), headers: { "content-type": "application/json" } };
  return (await (await fetch(edge.url + path, { method: "POST", ...init })).json()) as any;
}
const refresh = ({ client }: any, refresh_token: string) =>
  post(
    "/oauth/token",
    new URLSearchParams({ grant_type: "refresh_token", client_id: client.client_id, refresh_token }),
  );

describe.each(Object.entries(sdks))("%s", (_, sdk) => {
  it.each([
    { path: "/mcp", has: "verify_patch", scope: "read write" },
    { path: "/mcp/?toolsets=runs,full", has: "get_traces", scope: "read write full" },
  ])("signs in from the URL $path alone, and refreshes", async ({ path, has, scope }) => {
    await using mcp = await connectByOAuth(sdk, edge.url + path, async (start) => {
      const browser = newBrowser(edge.url);
      const login = await browser.open(start);
      const consent = await browser.submit(login, { step: "sign-in", email: ada.email, password });
      expect(consent.text).toContain("A &lt;b&gt;bold&lt;/b&gt; editor");
      return (await browser.submit(consent, { step: "allow" }, isCallback)).url;
    });
    expect(mcp.kept.tokens.scope).toBe(scope);
    const names = (await mcp.client.listTools()).tools.map(({ name }: any) => name);
    expect([names.includes(has), names.includes("verify_patch")]).toEqual([true, path === "/mcp"]);

    const expired = mcp.kept.tokens.access_token;
    await sql`update oauth_records set expires_at = 1 where model = 'AccessToken'`.execute(edge.db);
    expect((await mcp.client.callTool({ name: "usage", arguments: {} })).structuredContent.tenant).toBe("acme");
    expect(mcp.kept.tokens.access_token).not.toBe(expired);
  });
});

it("takes a person through sign-in and consent in Chromium, on pages that axe finds no fault in", async () => {
  await using editor = createServer((_, response) => response.setHeader("connection", "close").end("Connected"));
  await once(editor.listen(0, "127.0.0.1"), "listening");
  await using browser = await openBrowser();
  const { page, faults } = await browser.visitor();
  const memory = hostMemory({}, `http://127.0.0.1:${(editor.address() as any).port}/callback`);
  await using mcp = await connectByOAuth(
    newest,
    `${edge.url}/mcp`,
    async (start) => {
      await page.goto(start.href);
      faults.push(...(await accessFaults(page)));
      await page.getByLabel("Email").fill(ada.email);
      await page.getByLabel("Password").fill(password);
      await press(page, "Sign in");
      await page.getByText("A client that calls itself A <b>bold</b> editor").waitFor();
      faults.push(...(await accessFaults(page)));
      await press(page, "Allow");
      await page.getByText("Connected", { exact: true }).waitFor();
      return new URL(page.url());
    },
    memory,
  );
  expect((await mcp.client.callTool({ name: "usage" })).structuredContent.tenant).toBe("acme");
  await page.goto(`${edge.url}/reference`);
  expect([...faults, ...(await accessFaults(page))]).toEqual([]);
});

/** No test may call out, so these addresses are answered here. */
function publish(documents: Record<string, object>) {
  const realFetch = fetch;
  const spy = vi.spyOn(globalThis, "fetch").mockImplementation(async (input, init) => {
    const document = documents[input instanceof Request ? input.url : String(input)];
    return document ? Response.json(document) : realFetch(input, init);
  });
  onTestFinished(() => spy.mockRestore());
}

describe("a client's metadata document", () => {
  function described(more = {}) {
    const clientMetadataUrl = `https://editor.example/${Math.random()}.json`;
    const memory = hostMemory({ clientMetadataUrl });
    publish({ [clientMetadataUrl]: { ...memory.provider.clientMetadata, client_id: clientMetadataUrl, ...more } });
    return { clientMetadataUrl, memory };
  }

  it.each(Object.entries(sdks))("takes the place of registration, for %s", async (_, sdk) => {
    const { clientMetadataUrl, memory } = described();
    await using mcp = await connectByOAuth(sdk, `${edge.url}/mcp`, allow, memory);
    expect(mcp.kept.client.client_id).toBe(clientMetadataUrl);
    expect((await mcp.client.listTools()).tools.length).toBeGreaterThan(0);
  });

  const granting = (type: string) => ({
    grant_types: ["authorization_code", "refresh_token", `urn:ietf:params:oauth:grant-type:${type}`],
  });
  const signing = {
    token_endpoint_auth_method: "private_key_jwt",
    token_endpoint_auth_methods_supported: ["none", "private_key_jwt"],
    token_endpoint_auth_signing_alg: "RS256",
    jwks_uri: "https://editor.example/jwks.json",
  };
  it.each([
    ["Claude's", granting("jwt-bearer")],
    ["VS Code's", granting("device_code")],
    ["Claude Code's", { redirect_uris: ["http://localhost/callback"] }],
    ["ChatGPT's", signing],
  ])("may offer more than this server takes, as %s does", async (_, more) => {
    await using mcp = await connectByOAuth(newest, `${edge.url}/mcp`, allow, described(more).memory);
    expect(mcp.kept.tokens).toMatchObject({ scope: "read write", refresh_token: expect.any(String) });
  });
});

describe("the authorization server", () => {
  const verifier = "v".repeat(43);
  const code_challenge = createHash("sha256").update(verifier).digest("base64url");
  async function start(more = {}, registration = {}) {
    const metadata = { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none", ...registration };
    const { client_id, client_secret } = await post("/oauth/register", metadata);
    const query = { client_id, response_type: "code", redirect_uri: metadata.redirect_uris[0]! };
    const pkce = { code_challenge, code_challenge_method: "S256" };
    const url = new URL(
      `${edge.url}/oauth/authorize?${new URLSearchParams({ ...query, ...pkce, ...more }).toString()}`,
    );
    const exchange = (back: URL, code_verifier = verifier) => {
      const given = {
        client_id,
        redirect_uri: url.searchParams.get("redirect_uri")!,
        ...(client_secret && { client_secret }),
      };
      const code = back.searchParams.get("code")!;
      return post(
        "/oauth/token",
        new URLSearchParams({ ...given, grant_type: "authorization_code", code, code_verifier }),
      );
    };
    return { url, exchange };
  }

  it.each([
    {
      to: "https://claude.ai/api/mcp/auth_callback",
      more: { token_endpoint_auth_method: "client_secret_post", scope: "claudeai" },
    },
    { to: "cursor://anysphere.cursor-mcp/oauth/callback" },
    { to: "https://vscode.dev/redirect", more: { application_type: "web" } },
    { to: "http://127.0.0.1:50123/", registered: "http://127.0.0.1:33418/" },
  ])("sends a code to $to, though no scope or resource was named", async ({ to, registered = to, more }) => {
    const { url, exchange } = await start({ redirect_uri: to }, { redirect_uris: [registered], ...more });
    const page = await ada.open(url);
    expect(page.text).toContain(new URL(to).host);
    const back = await ada.submit(page, { step: "allow" }, ({ origin }) => origin !== edge.url);
    const tokens = await exchange(back.url);
    expect(tokens).toMatchObject({ scope: "read write", refresh_token: expect.any(String) });
    expect(await (await whoami(tokens.access_token)).json()).toMatchObject({ credential: "oauth", tenant: "acme" });
  });

  it.each([
    { what: "no PKCE", more: { code_challenge: "", code_challenge_method: "" }, error: "invalid_request" },
    { what: "another server's resource", more: { resource: "https://other.example/mcp" }, error: "invalid_target" },
  ])("refuses $what", async ({ more, error }) => {
    expect((await ada.open((await start(more)).url, isCallback)).url.searchParams.get("error")).toBe(error);
  });

  it("sends nothing to an address that was not registered", async () => {
    const { url } = await start({ redirect_uri: "https://other.example/" });
    const page = await ada.open(url, ({ origin }) => origin !== edge.url);
    expect([page.status, page.text]).toEqual([400, expect.stringContaining("redirect_uri")]);
  });

  it("never grants the scopes that manage an account, and gives no code on a denial or a forged form", async () => {
    const { url, exchange } = await start({ scope: "read admin account" });
    expect((await exchange(await allow(url))).scope).toBe("read");
    const page = await ada.open(url);
    const forged = { method: "POST", body: "step=allow", headers: { origin: "http://localhost:1" } };
    expect((await ada.send(page.url, forged)).status).toBe(403);
    expect((await ada.submit(page, { step: "deny" }, isCallback)).url.searchParams.get("error")).toBe("access_denied");
  });

  it("takes a code once, and only with its verifier", async () => {
    const { url, exchange } = await start();
    const back = await allow(url);
    expect((await exchange(back, "w".repeat(43))).error).toBe("invalid_grant");
    const { access_token } = await exchange(back);
    expect((await whoami(access_token)).status).toBe(200);
    expect((await exchange(back)).error).toBe("invalid_grant");
    expect((await whoami(access_token)).status).toBe(401);
  });

  it("forgives a refresh that is repeated at once, and ends the grant on a later replay", async () => {
    await using mcp = await connectByOAuth(newest, `${edge.url}/mcp`, allow);
    const used = mcp.kept.tokens.refresh_token;
    const [first, second] = [await refresh(mcp.kept, used), await refresh(mcp.kept, used)];
    expect([(await whoami(first.access_token)).status, (await whoami(second.access_token)).status]).toEqual([200, 200]);
    await sql`update oauth_records set consumed_at = 1 where consumed_at is not null`.execute(edge.db);
    expect((await refresh(mcp.kept, used)).error).toBe("invalid_grant");
    expect((await whoami(second.access_token)).status).toBe(401);
  });

  it("keeps no token as it is, and ends a connection's tokens when it is revoked", async () => {
    const bob = await edge.member("acme");
    await using mcp = await connectByOAuth(newest, `${edge.url}/mcp`, (url) => allow(url, bob));
    const { access_token, refresh_token } = mcp.kept.tokens;
    const stored = JSON.stringify(await edge.db.selectFrom("oauth_records").selectAll().execute());
    expect([stored.includes(access_token), stored.includes(refresh_token)]).toEqual([false, false]);

    const [{ id }] = (await bob.json("GET", "/v1/connections")).connections;
    await expect(ada.json("DELETE", `/v1/connections/${id}`)).rejects.toThrow(/NOT_FOUND/);
    await bob.json("DELETE", `/v1/connections/${id}`);
    expect((await whoami(access_token)).status).toBe(401);
    expect((await refresh(mcp.kept, refresh_token)).error).toBe("invalid_grant");
  });

  it("grants to whoever is signed in now, after another has used the same browser", async () => {
    const [shared, eve] = [await edge.member("acme"), await edge.member("other")];
    const { url, exchange } = await start();
    await allow(url, shared);
    const login = await shared.submit(await shared.open(url), { step: "sign-out" });
    const wrong = await shared.submit(login, { step: "sign-in", email: eve.email, password: "not this one" });
    expect([wrong.status, wrong.text]).toEqual([401, expect.stringContaining("password is wrong")]);
    const consent = await shared.submit(login, { step: "sign-in", email: eve.email, password });
    const { access_token } = await exchange((await shared.submit(consent, { step: "allow" }, isCallback)).url);
    expect(await (await whoami(access_token)).json()).toMatchObject({ tenant: "other" });
  });
});
