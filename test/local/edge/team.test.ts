import { join } from "node:path";
import { expect, it } from "vitest";
import { newBrowser } from "../../support/browser.ts";
import { runassay, startCli } from "../../support/cli.ts";
import { password } from "../../support/edge.ts";
import { tempFolder, writeFiles } from "../../support/folders.ts";
import { startMockProvider } from "../../support/mock-provider.ts";
import { freePort } from "../../support/processes.ts";
import { startCompany } from "./company-provider.ts";
import { connectByOAuth, isCallback, sdks } from "./oauth-support.ts";

it("lets two users join one tenant, by invitation and by a claim, and ask its collection with no provider header", async () => {
  const quote = "The pump weighs 4 kg";
  await using provider = await startMockProvider(({ prompt }) => {
    const passageId = /"passageId": ?"([^"]+)"/.exec(prompt)?.[1];
    const finish = { name: "finish", input: { answer: "It weighs 4 kg [1].", citations: [{ passageId, quote }] } };
    return { toolCalls: [passageId ? finish : { name: "search_knowledge", input: { query: "pump" } }] };
  });
  using home = tempFolder();
  const bound = Object.entries({ ...provider.env, OPENAI_MODEL: "mock" });
  writeFiles(join(home.path, "credentials/acme/model"), Object.fromEntries(bound));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  await using company = await startCompany(url);
  const env = { ...company.env({ tenants: { research: "acme" } }), RUNASSAY_EMBEDDINGS: "none" };
  await using server = startCli(["serve", "--port", String(port)], { home: home.path, env });
  await server.printed(/Open the console/);

  const [ada, bob] = [newBrowser(url), newBrowser(url)];
  const invited = await runassay(["users", "invite", "--tenant", "acme", "--role", "admin", "--json"], {
    home: home.path,
  });
  await ada.json("POST", "/v1/users", { email: "ada@example.com", password, invitation: invited.json().invitation });
  await ada.json("POST", "/v1/collections/manuals/documents", { documents: [{ id: "pump", text: `${quote}.` }] });
  company.next = { sub: "bob", groups: ["research"] };
  await bob.open("/auth/oidc");

  for (const [user, sdk] of [
    [ada, sdks["the first SDK"]],
    [bob, sdks["the second SDK, speaking 2026"]],
  ] as const) {
    const allow = async (start: URL) => (await user.submit(await user.open(start), { step: "allow" }, isCallback)).url;
    await using mcp = await connectByOAuth(sdk, `${url}/mcp?toolsets=knowledge,runs`, allow);
    const asked = await mcp.client.callTool({ name: "ask", arguments: { question: "What does the pump weigh?" } });
    expect(asked.structuredContent?.result, JSON.stringify(asked)).toMatchObject({
      citations: [{ documentId: "pump", quote }],
    });
  }
  expect(new Set(provider.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set([`Bearer ${provider.key}`]),
  );
});
