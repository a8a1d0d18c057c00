// Runs the manual's examples from its pages. Those that need kubectl or Helm are in test/kubernetes/manual.test.ts.
import { cpSync, existsSync, globSync, mkdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { parseRunSpec } from "@runassay/core";
import { createClient } from "@runassay/edge/client";
import { resolveWork } from "@runassay/operator/runs/inputs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { acmeModel } from "../support/acme.ts";
import { cliEnv, runassay, startServer } from "../support/cli.ts";
import { resourceSchema } from "../support/crds.ts";
import { startEmbeddings } from "../support/embeddings.ts";
import { repository, tempFolder, writeFiles } from "../support/folders.ts";
import { blocks, blocksFor, blocksOf, pages, readPage, runShell, ways, type Block } from "../support/manual.ts";
import { startMockProvider } from "../support/mock-provider.ts";
import { checkout, git, shopFiles, shopPatch, shopSpec } from "../support/shop.ts";

/** A diagram or a command's output needs no mark. */
function isAccountedFor({ language, code, way, excuse }: Block) {
  const isExample = !["", "text"].includes(language) || /^(\$|runassay|kubectl|helm|make|curl|node) /m.test(code);
  return way ? ways.includes(way) : excuse !== undefined || !isExample;
}

describe("the pages", () => {
  it("mark each example with how it is tested, or why it is not", () => {
    const unmarked = blocks.filter((block) => !isAccountedFor(block)).map(({ place }) => place);
    expect(unmarked, 'See "Examples in the docs" in CONTRIBUTING.md').toEqual([]);
  });

  it.each(["```sh\nls\n```", "- item\n  ~~~\nmake it\n  ~~~", "<!-- test: somehow -->\n```sh\nls\n```"])(
    "would not let %j slip by",
    (text) => expect(blocksOf("new.md", text).map(isAccountedFor)).toEqual([false]),
  );

  it("hold only YAML and JSON that parse", () => {
    const parsers: Record<string, (text: string) => unknown> = { yaml: parse, json: JSON.parse };
    for (const { place, language, code } of blocks) expect(() => parsers[language]?.(code), place).not.toThrow();
  });

  it("link only to files and headings that exist", () => {
    const anchorsOf = (page: string) =>
      Array.from(readPage(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
        heading!
          .toLowerCase()
          .replaceAll(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    const broken = pages.flatMap((page) =>
      Array.from(readPage(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)).flatMap(([link, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        const holds = existsSync(join(repository, target)) && (!anchor || anchorsOf(target).includes(anchor));
        return holds ? [] : [`${page}: ${link}`];
      }),
    );
    expect(broken).toEqual([]);
  });
});

describe("a manifest", () => {
  const examples = globSync("deploy/examples/*.yaml", { cwd: repository });
  const manifests = [...blocksFor("manifest"), ...examples.map((place) => ({ place, code: readPage(place) }))];
  const schema = resourceSchema("runs");
  const kube: any = { get: async () => ({ data: { "fix.diff": shopPatch("right"), "price.js": "" } }) };

  it.each(manifests)("at $place passes the CRD and admission", async ({ code }) => {
    const given = parse(code);
    const frame = { apiVersion: "runassay.dev/v1alpha1", kind: "Run", metadata: {} };
    const resource = { ...frame, ...("spec" in given ? given : { spec: given }) };
    schema.parse(resource);
    const work = await resolveWork(kube, resource);
    expect(() => parseRunSpec(work)).not.toThrow();
  });
});

describe.concurrent("an example", () => {
  const resources = new AsyncDisposableStack();
  let variables: Record<string, string>;
  let remote: Record<string, string>;
  let placeholders: Record<string, string>;
  let receiptFiles: Record<string, string>;

  beforeAll(async () => {
    const home = resources.use(tempFolder()).path;
    const chat = await startMockProvider((request) => (request.body.tools ? acmeModel(request) : "Answer: 41"));
    const models = { ...resources.use(chat).env, ...resources.use(await startEmbeddings()).env };
    variables = cliEnv({ home, env: { ...models, PATH: join(repository, "bin") + delimiter + process.env.PATH } });
    const [server, made] = await Promise.all([startServer({ env: variables }), runassay(["keys", "create"], { home })]);
    const [{ url }, { key }] = [resources.use(server), made.json()];
    const client = createClient({ url, key });
    const { id } = await client.submit(shopSpec(), { waitSeconds: 100 });
    remote = { RUNASSAY_URL: url, RUNASSAY_API_KEY: key };
    receiptFiles = {
      "receipt.json": JSON.stringify(await client.getReceipt(id)),
      "key.pem": (await client.listReceiptKeys())[0]!.publicKey,
    };
    placeholders = {
      RUN_ID: id,
      "/path/to/runassay": repository,
      "http://127.0.0.1:7878": url,
      "http://127.0.0.1:8081/v1": chat.url,
      "=…": `=${chat.key}`,
    };
  });
  afterAll(() => resources.disposeAsync());

  /** The sample project on the branch main, with its fix in the work tree and in fix.diff. */
  function fixedShop(more = {}) {
    const shop = checkout({ ...shopFiles, ...more });
    git(shop.path, "branch", "--move", "main");
    writeFiles(shop.path, { ".git/info/exclude": "/*\n", "fix.diff": shopPatch("right"), ...receiptFiles });
    git(shop.path, "apply", "fix.diff");
    return shop;
  }

  function projectFolder() {
    const folder = tempFolder();
    for (const name of ["deploy", "examples"]) {
      cpSync(join(repository, name), join(folder.path, name), { recursive: true });
    }
    return folder;
  }

  const shell = (code: string, cwd: string, more = {}) =>
    runShell(code, placeholders, { cwd, env: { ...variables, ...more } });
  const withoutIds = (text: string) => text.replaceAll(/\br0[a-z\d]{18}\b/g, "ID");

  it.each(blocksFor("checkout", "repository"))("at $place works", async ({ way, language, code, prints = "" }) => {
    using folder = way === "checkout" ? fixedShop() : projectFolder();
    const prompt = /^\$ (.*\n)/gm;
    const isTranscript = language === "console";
    const commands = isTranscript ? Array.from(code.matchAll(prompt), ([, line]) => line).join("") : code;
    const shown = isTranscript ? code.replaceAll(prompt, "") : prints;
    expect(withoutIds(await shell(commands, folder.path))).toContain(withoutIds(shown));
  });

  it.each(blocksFor("workflow"))("at $place judges a merge", async ({ code, prints = "" }) => {
    using shop = fixedShop({ "package-lock.json": '{"lockfileVersion": 3, "packages": {}}' });
    git(shop.path, "commit", "--all", "--message", "Merge");
    const steps = parse(code).steps.flatMap(({ run = "" }) => (run.startsWith("runassay ") ? [run] : []));
    const script = [...steps, 'cat "$GITHUB_STEP_SUMMARY"'].join("\n");
    expect(await shell(script, shop.path, { GITHUB_STEP_SUMMARY: "summary.md" })).toContain(prints);
  });

  it.each(blocksFor("program"))("at $place runs against a server", async ({ code, prints = "" }) => {
    using shop = fixedShop();
    writeFiles(shop.path, { "example.ts": code });
    mkdirSync(join(shop.path, "node_modules"));
    symlinkSync(repository, join(shop.path, "node_modules/runassay"));
    const script = "git archive -o source.tar.gz HEAD && node example.ts";
    expect(await shell(script, shop.path, remote)).toContain(prints);
  });
});
