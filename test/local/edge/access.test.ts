// Generated from the route and tool tables, so a new route or tool is covered as soon as it is listed.
import { Scope } from "@runassay/core";
import { recordConnection } from "@runassay/edge/accounts/connections";
import { createClient } from "@runassay/edge/client";
import { scopeOfTool } from "@runassay/edge/mcp/tool";
import { allTools, toolNamesBySet } from "@runassay/edge/mcp/toolsets";
import { scopeOf } from "@runassay/edge/rest/route";
import { routes } from "@runassay/edge/rest/routes";
import { afterAll, describe, expect, it } from "vitest";
import { openEdge } from "../../support/edge.ts";
import { openLocal } from "../../support/local.ts";
import { postMcp } from "../../support/mcp.ts";
import { startMockProvider } from "../../support/mock-provider.ts";
import { shopSpec } from "../../support/shop.ts";

const resources = new AsyncDisposableStack();
afterAll(() => resources.disposeAsync());
const provider = resources.use(
  await startMockProvider(() => ({ toolCalls: [{ name: "search_knowledge", input: { query: "plan" } }] })),
);
const edge = resources.use(
  await openEdge(resources.use(await openLocal({ env: { ...provider.env, RUNASSAY_EMBEDDINGS: "none" } }))),
);

const everything = { scopes: Scope.options };
const [ada, eve] = [await edge.member("acme", "admin"), await edge.member("other", "admin")];
const keyOf = async (user: typeof ada): Promise<string> => (await user.json("POST", "/v1/keys", everything)).key;
const [ownKey, strangerKey] = [await keyOf(ada), await keyOf(eve)];
const owner = createClient({ url: edge.url, key: ownKey });
const revoked = await owner.createKey(everything);
await owner.revokeKey(revoked.id);
const allBut = (scope: Scope) =>
  edge.key(
    "acme",
    Scope.options.filter((each) => each !== scope),
  );
const { id: runId } = await owner.submit(shopSpec(), { waitSeconds: 100 });

let collections = 0;

/** How to make one of the owner's things, by the path that names it. */
const things: Record<string, () => Promise<string>> = {
  "runs/{id}": async () => runId,
  "artifacts/{name}": async () => "patch.diff",
  async "collections/{name}"() {
    // A collection's name is each tenant's own to take, so every case gets a new one.
    const name = `acme-${collections++}`;
    await owner.knowledge.change(name, { documents: [{ id: "plan", text: "The plan is secret." }] });
    return name;
  },
  "documents/{documentId}": async () => "plan",
  "files/{file}": async () => "plan.txt",
  "keys/{id}": async () => (await owner.createKey()).id,
  "invitations/{id}": async () => (await owner.createInvitation()).id,
  "members/{id}": async () => (await edge.member("acme")).id,
  async "connections/{id}"() {
    const actor = { tenant: "acme", name: ada.email, userId: ada.id };
    await recordConnection(edge.db, actor, { id: "granted", client: "editor", scope: "read", lifeMs: 1e7 });
    return "granted";
  },
};

async function filled(path: string) {
  for (const [part, folder] of path.matchAll(/([\w-]+)\/{\w+}/g)) {
    if (!things[part]) throw new Error(`Say in this test how to make a ${part}.`);
    path = path.replace(part, `${folder}/${await things[part]()}`);
  }
  return path;
}

const send = (method: string, path: string, key: string, body?: string) =>
  fetch(edge.url + path, { method, body, headers: key ? { authorization: `Bearer ${key}` } : {} });

const bodies: Record<string, string> = { search: '{"query":"plan"}' };

/** These make what they name, if it is absent. For a stranger, that is a collection of their own. */
const making: Record<string, string> = {
  changeDocuments: '{"documents":[{"id":"plan","text":"Mine."}]}',
  uploadFile: "Mine.",
};

async function expectRefusals(ask: (key: string) => Promise<Response>, scope: Scope) {
  const answers = [];
  for (const key of ["", "rak_unknown", revoked.key, await allBut(scope)]) {
    const response = await ask(key);
    answers.push([response.status, /^Bearer (error="\w+")?/.exec(response.headers.get("www-authenticate")!)?.[0]]);
  }
  expect(answers).toEqual([
    [401, "Bearer "],
    [401, 'Bearer error="invalid_token"'],
    [401, 'Bearer error="invalid_token"'],
    [403, 'Bearer error="insufficient_scope"'],
  ]);
}

describe("a route", () => {
  const guarded = routes.filter((route) => !route.public);

  it("is public only if this list has it", () => {
    expect(routes.flatMap((route) => (route.public ? route.operationId : [])).toSorted()).toEqual([
      "getSignInOptions",
      "listReceiptKeys",
      "signIn",
      "signOut",
      "signUp",
      "uploadSourceByGrant",
    ]);
  });

  it.each(guarded)("$method $path refuses a missing, revoked or under-scoped key", async (route) => {
    expect.hasAssertions();
    await expectRefusals((key) => send(route.method, route.path.replace(/{\w+}/g, "x"), key), scopeOf(route));
  });

  it.each(guarded.filter(({ path, operationId }) => path.includes("{") && !making[operationId]))(
    "$method $path answers another tenant's id as not found",
    async ({ method, path, operationId }) => {
      const target = await filled(path);
      expect((await send(method, target, strangerKey, bodies[operationId])).status).toBe(404);
      expect((await send(method, target, ownKey, bodies[operationId])).status).toBe(200);
    },
  );

  it.each(guarded.filter(({ operationId }) => making[operationId]))(
    "$method $path leaves another tenant's collection of that name as it is",
    async ({ method, path, operationId }) => {
      const target = await filled(path);
      const name = target.split("/")[3]!;
      const before = await owner.knowledge.listDocuments(name, {});
      expect((await send(method, target, await edge.key("third"), making[operationId])).status).toBe(200);
      expect(await owner.knowledge.listDocuments(name, {})).toEqual(before);
    },
  );

  it.each(guarded.filter(({ method, path }) => method === "get" && !path.includes("{")))(
    "$path shows another tenant nothing of this one's",
    async ({ path }) => {
      const response = await send("get", path, strangerKey);
      expect(response.status).toBe(200);
      expect(await response.text()).not.toMatch(new RegExp(["acme", runId, ada.id, ada.email, revoked.id].join("|")));
    },
  );
});

describe("a tool", () => {
  function call(name: string, key: string, args = {}) {
    const set = Object.entries(toolNamesBySet([])).find(([, names]) => names.includes(name))![0];
    return postMcp(
      `${edge.url}/mcp?toolsets=${set}`,
      key,
      "tools/call",
      { name, arguments: args },
      { headers: provider.headers },
    );
  }

  it.each(allTools)("$name refuses a missing, revoked or under-scoped key", async (tool) => {
    expect.hasAssertions();
    await expectRefusals((key) => call(tool.name, key), scopeOfTool(tool));
  });

  it.each(allTools.filter(({ input }) => "runId" in input.shape))(
    "$name answers another tenant's run as not found",
    async ({ name, input }) => {
      const args = { runId, ...("name" in input.shape && { name: "patch.diff" }) };
      const text = async (key: string) => ((await (await call(name, key, args)).json()) as any).result.content[0].text;
      expect(await text(strangerKey)).toMatch(/^NOT_FOUND: There is no run/);
      expect(await text(ownKey)).not.toMatch(/There is no run/);
    },
  );

  it.each(allTools.filter(({ input }) => "collection" in input.shape))(
    "$name answers another tenant's collection as not found",
    async ({ name, input }) => {
      const words = Object.keys(input.shape).filter((field) => field === "query" || field === "question");
      const args = {
        collection: await things["collections/{name}"]!(),
        ...Object.fromEntries(words.map((field) => [field, "plan"])),
      };
      const { result } = (await (await call(name, strangerKey, args)).json()) as any;
      expect(result.content[0].text).toMatch(/NOT_FOUND/);
    },
  );

  it("is listed only for a key that may call it", async () => {
    const response = await postMcp(`${edge.url}/mcp`, await edge.key("acme", ["read"]), "tools/list");
    const hints = ((await response.json()) as any).result.tools.map((tool: any) => tool.annotations.readOnlyHint);
    expect(new Set(hints)).toEqual(new Set([true]));
  });

  it("is guarded inside a batch too, and is not reached by a session's cookie", async () => {
    const cancel = {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "cancel_run", arguments: { runId } },
    };
    const body = JSON.stringify([{ jsonrpc: "2.0", id: 0, method: "ping" }, cancel]);
    const headers = { authorization: `Bearer ${await edge.key("acme", ["read"])}` };
    expect((await fetch(`${edge.url}/mcp`, { method: "POST", body, headers })).status).toBe(403);
    expect((await ada.send("/mcp", { method: "POST", body })).status).toBe(401);
  });
});
