import { Scope } from "@runassay/core";
import { createClient } from "@runassay/edge/client";
import { sql } from "kysely";
import { describe, expect, it } from "vitest";
import { newBrowser } from "../../support/browser.ts";
import { columns } from "../../support/columns.ts";
import { openEdge, password } from "../../support/edge.ts";
import { openServices, spec, useColumn } from "../contract/services.ts";

describe.each(columns)("on $name", ({ open }) => {
  const column = useColumn(open);
  async function start(env = {}) {
    const resources = new AsyncDisposableStack();
    const services = resources.use(await openServices(column()));
    const edge = resources.use(await openEdge(services, { env }));
    const client = (key: string, url = edge.url) => createClient({ url, key });
    return { ...edge, client, [Symbol.asyncDispose]: () => resources.disposeAsync() };
  }

  it("admits ten of fifty submissions at once, over two replicas, against a quota of ten", async () => {
    const plans = [{ level: "ten", name: "Ten", monthlyRuns: 10 }];
    await using edge = await start({ RUNASSAY_PLANS: JSON.stringify(plans), RUNASSAY_TENANT_PLANS: '{"acme":"ten"}' });
    const key = await edge.key("acme");
    const replicas = [edge.client(key), edge.client(key, (await edge.replica()).url)];
    await expect(replicas[0]!.submit(spec(""))).rejects.toMatchObject({ code: "INVALID_INPUT" });
    const submit = (at: number) => replicas[at % 2]!.submit(spec(), { idempotencyKey: `key-${at}` });
    const outcomes = await Promise.all(Array.from({ length: 50 }, (_, at) => submit(at).catch((error) => error)));

    const refused = outcomes.filter(({ code }) => code === "QUOTA_EXCEEDED");
    expect([outcomes.filter(({ id }) => id).length, refused.length]).toEqual([10, 40]);
    expect(refused[0].message).toContain("10 of its 10 runs");
    const admitted = outcomes.findIndex(({ id }) => id);
    expect((await submit(admitted)).id).toBe(outcomes[admitted].id);
    expect(await replicas[1]!.usage()).toMatchObject({ plan: "ten", used: 10, remaining: 0, phases: { Queued: 10 } });
    const free = edge.client(await edge.key("other"));
    await free.submit(spec());
    expect(await free.usage()).toMatchObject({ used: 1, limit: null, usagePercentage: null });

    // Ids sort by age, so these now date from a month long past.
    await sql`update runs set id = 'r00' || id`.execute(edge.db);
    await submit(50);
    expect(await replicas[0]!.usage()).toMatchObject({ used: 1, remaining: 9, usagePercentage: 10 });
  });

  it("signs up only by an invitation that is unused, and meant for the address", async () => {
    await using edge = await start();
    const admin = await edge.member("acme", "admin");
    const signUp = (email: string, invitation?: string) =>
      newBrowser(edge.url).json("POST", "/v1/users", { email, password, invitation });
    await expect(signUp("bob@example.com")).rejects.toThrow(/by invitation/);
    const { invitation, url } = await admin.json("POST", "/v1/invitations", { email: "bob@example.com" });
    expect(url).toBe(`${edge.url}/app/signup#invitation=${invitation}`);
    await expect(signUp("eve@example.com", invitation)).rejects.toThrow(/another email/);
    expect(await signUp(" Bob@Example.com", invitation)).toMatchObject({ tenant: "acme", user: { role: "member" } });

    const anyones = (await edge.invitation("acme")).invitation;
    await expect(signUp("bob@example.com", anyones)).rejects.toThrow(/CONFLICT/);
    const racing = await Promise.allSettled([signUp("c@example.com", anyones), signUp("d@example.com", anyones)]);
    expect(racing.map(({ status }) => status).toSorted()).toEqual(["fulfilled", "rejected"]);
  });

  it("gives each open sign-up a tenant of its own, with a quota", async () => {
    await using edge = await start({ RUNASSAY_SIGN_UP: "open" });
    const signUp = (email: string) => newBrowser(edge.url).json("POST", "/v1/users", { email, password });
    const [first, second] = [await signUp("a@example.com"), await signUp("b@example.com")];
    expect(first).toMatchObject({ plan: "starter", user: { role: "admin" } });
    expect(first.tenant).not.toBe(second.tenant);
  });

  it("keeps a member to their own keys and scopes, ends all with the membership, and logs it", async () => {
    await using edge = await start();
    const [admin, bob] = [await edge.member("acme", "admin"), await edge.member("acme")];
    const [admins, bobs] = [await admin.json("POST", "/v1/keys", {}), await bob.json("POST", "/v1/keys", {})];
    await expect(bob.json("POST", "/v1/keys", { scopes: ["admin"] })).rejects.toThrow(/needs the scope admin/);
    await expect(bob.json("DELETE", `/v1/keys/${admins.id}`)).rejects.toThrow(/NOT_FOUND/);
    const { key: _, ...listed } = bobs;
    expect((await bob.json("GET", "/v1/keys")).keys).toEqual([listed]);
    expect(JSON.stringify(await edge.db.selectFrom("api_keys").selectAll().execute())).not.toContain(bobs.key);

    await admin.json("DELETE", `/v1/members/${bob.id}`);
    await expect(edge.client(bobs.key).whoami()).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
    await expect(bob.json("GET", "/v1/whoami")).rejects.toThrow(/UNAUTHENTICATED/);
    const page = await admin.json("GET", "/v1/audit?limit=1");
    expect(page.entries).toMatchObject([{ actor: admin.email, action: "member.remove", target: bob.email }]);
    expect((await admin.json("GET", `/v1/audit?limit=1&cursor=${page.nextCursor}`)).entries).toMatchObject([
      { actor: bob.email, action: "key.create", target: bobs.id },
    ]);

    await edge.client(admins.key).whoami();
    await edge.db.updateTable("api_keys").set({ expires_at: 1 }).execute();
    await expect(edge.client(admins.key).whoami()).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
  });

  it("lets a key hand on no more scopes than it has, and no key or account that outlasts it", async () => {
    await using edge = await start();
    const post = async (key: string, path: string, body: object): Promise<any> =>
      (
        await fetch(edge.url + path, { method: "POST", headers: { "x-api-key": key }, body: JSON.stringify(body) })
      ).json();
    const [narrow, whole] = [await edge.key("acme", ["admin"]), await edge.key("acme", Scope.options)];
    for (const role of ["admin", "member"]) {
      expect(await post(narrow, "/v1/invitations", { role })).toMatchObject({ error: { code: "FORBIDDEN" } });
      expect(await post(whole, "/v1/invitations", { role })).toMatchObject({ role });
    }

    const expiry = async (key: string, expiresInDays?: number) =>
      (await post(key, "/v1/keys", { expiresInDays })).expiresAt;
    const { key, expiresAt } = await post(whole, "/v1/keys", { scopes: Scope.options, expiresInDays: 5 });
    expect([await expiry(whole), await expiry(key), await expiry(key, 9)]).toEqual([null, expiresAt, expiresAt]);
    expect(Date.parse(await expiry(key, 1))).toBeLessThan(Date.parse(expiresAt));
    const { key: offspring } = await post(key, "/v1/keys", { scopes: Scope.options });
    for (const expiring of [key, offspring]) {
      expect(await post(expiring, "/v1/invitations", {})).toMatchObject({
        error: { code: "FORBIDDEN", message: expect.stringContaining("outlast") },
      });
    }
  });

  it("ends a session at sign-out, and the others at a change of password", async () => {
    await using edge = await start();
    const [ada, laptop] = [await edge.member("acme"), newBrowser(edge.url)];
    const signIn = (given: string) => laptop.json("POST", "/v1/session", { email: ada.email, password: given });
    await signIn(password);
    const change = (current: string) => ada.json("PUT", "/v1/password", { current, password: "a newer password" });
    await expect(change("a guess")).rejects.toThrow(/current password is wrong/);
    await change(password);
    await expect(laptop.json("GET", "/v1/whoami")).rejects.toThrow(/UNAUTHENTICATED/);
    await expect(signIn(password)).rejects.toThrow(/password is wrong/);

    const cookie = [...ada.jar.get(edge.url)!][0]!.join("=");
    const status = async () => (await fetch(`${edge.url}/v1/whoami`, { headers: { cookie } })).status;
    expect(await status()).toBe(200);
    await ada.json("DELETE", "/v1/session");
    expect(await status()).toBe(401);
  });

  it("shows a change to the list of runs to one who watches", async () => {
    await using edge = await start();
    const client = edge.client(await edge.key("acme"));
    const pages = client.watchRuns()[Symbol.asyncIterator]();
    expect((await pages.next()).value).toEqual({ runs: [] });
    const [next, { id }] = [pages.next(), await client.submit(spec())];
    expect((await next).value.runs).toMatchObject([{ id, phase: "Queued" }]);
    expect((await client.waitForRun(id, { timeoutSeconds: 0 })).stopReason).toBe("deadline");
    await client.cancelRun(id);
    expect((await pages.next()).value.runs).toMatchObject([{ id, phase: "Cancelled" }]);
    expect((await client.waitForRun(id)).stopReason).toBe("terminal");
  });
});
