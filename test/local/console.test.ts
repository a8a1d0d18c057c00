import { generateKeyPairSync } from "node:crypto";
import type { Hit } from "@runassay/core";
import { createClient } from "@runassay/edge/client";
import { afterAll, beforeAll, expect, it } from "vitest";
import {
  accessFaults,
  downloadReceipt,
  dropFile,
  follow,
  forged,
  heading,
  makeKey,
  openBrowser,
  press,
  section,
  signUp,
} from "../support/chromium.ts";
import { createKey, runassay, startServer } from "../support/cli.ts";
import { diffOf } from "../support/diff.ts";
import { tempFolder } from "../support/folders.ts";
import { graphItem } from "../support/math-cases.ts";
import { startMockProvider } from "../support/mock-provider.ts";
import { shopFiles, shopSpec, slowShopSpec } from "../support/shop.ts";

/** Text that would show in the page's elements, or break its policy, if it were ever taken for markup. */
const markup = "<img src=x onerror=alert(1)><blink>hi</blink>";

const stack = new AsyncDisposableStack();
const home = stack.use(tempFolder()).path;
let model: Awaited<ReturnType<typeof startMockProvider>>;
let server: Awaited<ReturnType<typeof startServer>>;
let browser: Awaited<ReturnType<typeof openBrowser>>;
/** The local user, signed in by the link that `serve` printed. */
let local: Awaited<ReturnType<typeof browser.visitor>>;
let api: ReturnType<typeof createClient>;

beforeAll(async () => {
  model = stack.use(await startMockProvider(() => ""));
  server = stack.use(await startServer({ home, env: { ...model.env, RUNASSAY_EMBEDDINGS: "none" } }));
  browser = stack.use(await openBrowser());
  api = createClient({ url: server.url, key: await createKey(home) });
  local = await browser.visitor();
  await local.page.goto(server.signInUrl);
});
afterAll(() => stack.disposeAsync());

/** All that is wrong with a page as it stands. */
async function faultsOf({ page, faults } = local) {
  const elements = await page.locator("blink, img[src=x]").count();
  return [...(await accessFaults(page)), ...faults, ...(elements > 0 ? ["text became markup"] : [])];
}

async function openRun(spec: Parameters<typeof api.submit>[0]) {
  const { id } = await api.submit(spec);
  await local.page.goto(`${server.url}/app/runs/${id}`);
  await section(local.page, "Receipt").getByText("The signature is good.").waitFor();
  return id;
}

it("shows a run as it happens, then its tests, its patch and its checked receipt", async () => {
  const { page } = local;
  await page.getByText("No runs yet").waitFor();
  await page.evaluate("window.notReloaded = true");
  await press(page, "Verify a sample patch");
  await page.getByRole("link", { name: /^Passed 2 tests pass \(1 fixed\)/ }).waitFor();

  const { id } = await api.submit(slowShopSpec(600_000));
  await page.getByRole("link", { name: /^Running/ }).waitFor();
  expect(await faultsOf()).toEqual([]);
  await page.getByRole("link", { name: id }).click();
  await press(page, "Cancel the run");
  await page.getByRole("status").getByText("Cancelled", { exact: true }).waitFor();

  await page.route("**/v1/feed*", (route) => route.abort());
  await follow(page, "Runs");
  await page.getByRole("alert").getByText("Could not reach").waitFor();
  await page.unrouteAll();
  await page.getByRole("link", { name: id }).waitFor();
  await page.getByLabel("Phase").selectOption("Succeeded");
  await page.getByRole("link", { name: id }).waitFor({ state: "detached" });
  await page.getByRole("link", { name: /^Passed/ }).press("Enter");
  expect(await section(page, "Tests").innerText()).toMatch(
    /Before the patch\s+1 passed, 1 failed\s+After the patch\s+2 passed, 0 failed.*nearest cent.*failed\s+passed\s+Fixed/s,
  );
  expect(await page.locator(".line-added").innerText()).toContain("Math.round");
  await section(page, "Receipt").getByText("The signature is good.").waitFor();
  expect(await page.evaluate("window.notReloaded")).toBe(true);
});

it("shows markup in a test's name, its output and the patch as text, and lets a visitor check the receipt", async () => {
  const test = `import { test } from "node:test";\ntest("${markup}", () => {\n  throw new Error("${markup}");\n});\n`;
  const patch = diffOf(shopFiles, { "price.js": ["floor", "round"], "test/<blink>.test.js": test });
  const id = await openRun(shopSpec(patch));
  const { page } = local;
  await section(page, "Test output").getByText("The patched tree as it is").first().click();
  await section(page, "Artifacts").getByText("patch.diff").click();
  for (const name of ["Findings", "Tests", "Patch", "Test output", "Artifacts"]) {
    await section(page, name).getByText(markup).first().waitFor();
  }
  expect(await faultsOf()).toEqual([]);
  const artifact = page.goto(`${server.url}/v1/runs/${id}/artifacts/patch.diff`);
  await Promise.all([page.waitForEvent("download"), expect(artifact).rejects.toThrow("Download is starting")]);
  const receipt = await downloadReceipt(page);

  const visitor = await browser.visitor();
  await visitor.page.goto(`${server.url}/app/receipts`);
  const said = async (name: string, text: string) => {
    await dropFile(visitor.page, name, text);
    return section(visitor.page, name).locator(".note").innerText();
  };
  expect(await said("notes.txt", markup)).toContain("That is not a receipt");
  expect(await said("forged.json", forged(receipt, '"FAILED"', '"PASSED"'))).toMatch(/Not valid.*was changed/);
  expect(await said("saved.json", `\uFEFF${receipt}\r\n`)).toContain("The signature is good.");
  expect(await visitor.page.locator(".banner").innerText()).toMatch(/^Failed/);
  expect(await faultsOf(visitor)).toEqual([]);
  await visitor.page.getByText("Check against another key").click();
  const otherKey = generateKeyPairSync("ed25519").publicKey.export({ type: "spki", format: "pem" });
  await visitor.page.getByLabel("Public key").fill(String(otherKey));
  await visitor.page.getByText("Not valid.").waitFor();
});

it("shows a task's votes and its time line, with a model's markup as text", async () => {
  const { page } = local;
  model.script = (request) => `${markup}\nAnswer: ${request.model === "odd" ? 42 : 41}`;
  const ensemble = ["one", "odd", "two"].map((name) => ({ provider: "openai" as const, model: name }));
  await openRun({ task: { prompt: "How many?", ensemble, outputExtractor: "final_answer", expectedAnswer: 41 } });
  expect(await section(page, "Votes").innerText()).toMatch(/41\s+2 of 3\s+one, two\s+42\s+1 of 3\s+odd/);
  await section(page, "Time line").getByRole("button", { name: "odd" }).press("Space");
  expect(await section(page, "Time line").locator("pre").innerText()).toBe(`${markup}\nAnswer: 42`);
  expect(await page.locator(".lanes path").count()).toBe(1);
  expect(await faultsOf()).toEqual([]);
});

it("shows which patch each check judged, and no answer, when none passes", async () => {
  const { page } = local;
  const source = {
    files: { "a.js": "1;\n", "a.test.js": 'require("node:test").test("t", () => require("./b.js"));\n' },
  };
  model.script = () => "```diff\n--- a/a.js\n+++ b/a.js\n@@ -1 +1 @@\n-1;\n+2;\n```";
  await openRun({ task: { prompt: "Mend it.", verify: { source, test: ["node", "--test"] } } });
  expect(await section(page, "Time line").innerText()).toMatch(/Tests of candidate\/1.*repair-1\/1/s);
  // The repair equals the first patch, whose check began before it.
  expect([await section(page, "Answer").count(), await page.locator(".lanes path").count()]).toEqual([0, 2]);
});

it("takes documents, searches them, and marks an answer's quote in its source, all as text", async () => {
  const { page } = local;
  const quote = `Refunds take 30 days ${markup}`;
  await follow(page, "Documents");
  await dropFile(page, "<blink>50% off?.txt", `Café 🙂 rules. ${quote} and no longer.`);
  await page.getByText("1 added").waitFor();
  await dropFile(page, "photo.png", "not text");
  await page.getByRole("alert").getByText("photo.png: ").waitFor();
  await page.getByLabel("Words, or a question").fill("How long do refunds take?");
  await page.keyboard.press("Enter");
  await section(page, "Passages").getByText(quote).waitFor();
  expect(await faultsOf()).toEqual([]);

  const [{ passageId }] = (await api.knowledge.search("default", { query: "refunds" })).hits as [Hit];
  const search = { name: "search_knowledge", input: { query: "refunds" } };
  const finish = { name: "finish", input: { answer: "They take 30 days [1].", citations: [{ passageId, quote }] } };
  model.script = ({ prompt }) => ({ toolCalls: [prompt.includes(passageId) ? finish : search] });
  await press(page, "Have a model answer this");
  await section(page, "Sources").getByText("Café 🙂 rules.").waitFor();
  expect(await section(page, "Answer").innerText()).toMatch(/How long do refunds take\?\s+They take 30 days \[1\]/);
  expect(await faultsOf()).toEqual([]);
  await section(page, "Sources").getByRole("link").click();
  expect(await page.locator(".card > mark").innerText()).toBe(quote);

  await api.knowledge.change("default", { documents: [{ id: "<blink>50% off?.txt", text: "No refunds at all." }] });
  await page.reload();
  await page.getByText("The document has changed since").waitFor();
  expect(await page.locator("mark").count()).toBe(0);
});

it("shows items with their grades, and draws a knot whose names hold markup", async () => {
  const { page } = local;
  const trefoil = graphItem("trefoil-right");
  const items = [{ ...trefoil, id: markup, edges: [{ ...trefoil.edges[0], id: markup }] }, graphItem("unknot")];
  await openRun({ yamada: { operation: "polynomial", items } });
  await section(page, "Items").getByText(markup, { exact: true }).waitFor();
  expect(await section(page, "Items").innerText()).toMatch(/Exact computation.*−A2 −\sA −\s1/s);
  const diagram = page.getByRole("img", { name: "A diagram with 3 crossings" });
  await expect.poll(() => diagram.evaluate((image: any) => image.naturalWidth)).toBeGreaterThan(0);
  expect(await faultsOf()).toEqual([]);
});

it("takes an invited administrator through keys, usage and the team, then out and in again", async () => {
  const visitor = await browser.visitor();
  const { page } = visitor;
  const invitation = await runassay(["users", "invite", "--role", "admin", "--tenant", "acme", "--json"], { home });
  await page.goto(invitation.json().url);
  await signUp(page, "ada@example.com");

  const withKey = createClient({ url: server.url, key: await makeKey(page, markup) });
  expect(await withKey.whoami()).toMatchObject({ tenant: "acme", user: { email: "ada@example.com" } });
  await page.getByRole("row", { name: markup }).waitFor();
  expect(await faultsOf(visitor)).toEqual([]);
  await press(page, "Revoke");
  await page.getByText("No keys yet").waitFor();
  await expect(withKey.whoami()).rejects.toMatchObject({ code: "UNAUTHENTICATED" });

  await follow(page, "Team");
  await press(page, "Invite");
  await page.getByRole("row", { name: "Anyone with the link" }).waitFor();
  expect(await faultsOf(visitor)).toEqual([]);

  await follow(page, "ada@example.com");
  await press(page, "Sign out");
  await heading(page, "Sign in").waitFor();
  await page.goto(`${server.url}/app/usage`);
  await page.getByLabel("Email").fill("ada@example.com");
  await page.getByLabel("Password").fill("another password");
  await press(page, "Sign in");
  await page.getByRole("alert").waitFor();
  expect(await faultsOf(visitor)).toEqual([]);
  await page.getByLabel("Password").fill("a long password");
  await press(page, "Sign in");
  await page.getByText("0 runs").waitFor();
  expect(await faultsOf(visitor)).toEqual([]);

  await page.context().clearCookies();
  await follow(page, "Keys");
  await heading(page, "Sign in").waitFor();
});

it("serves every address under /app with its policy, and only its own files", async () => {
  const page = await fetch(`${server.url}/`);
  expect(page.url).toBe(`${server.url}/app`);
  expect(page.headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self'; /);
  expect(page.headers.get("cache-control")).toBe("no-cache");
  const script = await fetch(server.url + /src="([^"]+)"/.exec(await page.text())![1]);
  expect(Object.fromEntries(script.headers)).toMatchObject({
    "cache-control": expect.stringContaining("immutable"),
    "content-encoding": "gzip",
  });
  for (const name of ["gone.js", "..%2F..%2Fpackage.json"]) {
    expect((await fetch(`${server.url}/app/assets/${name}`)).status).toBe(404);
  }
});
