import { join } from "node:path";
import { expect, it } from "vitest";
import { runassay } from "../../../test/support/cli.ts";
import { tempFolder } from "../../../test/support/folders.ts";
import { readText } from "../src/files.ts";
import { specOfManifest } from "../src/manifest.ts";

const manifest = `apiVersion: runassay.dev/v1alpha1
kind: Run
metadata: {name: é}
spec:
  verify:
    source: {files: {a.js: "1"}}
    patch: |
      -1
      +2
    test: [node, --test]
`;

async function read(content: string | Uint8Array) {
  using folder = tempFolder({ "run.yaml": content });
  return await specOfManifest(await readText(join(folder.path, "run.yaml")), "run.yaml");
}

it.each([
  { form: "a byte order mark", text: `\uFEFF${manifest}` },
  { form: "CRLF", text: manifest.replaceAll("\n", "\r\n") },
  { form: "separators and comments around it", text: `# A run\n---\n${manifest}---\n# the end\n` },
])("reads a manifest with $form as the clean one", async ({ text }) => {
  expect(await read(text)).toEqual(await read(manifest));
  expect((await read(text)).verify?.patch).toBe("-1\n+2\n");
});

it.each([
  { what: "malformed YAML", text: manifest.replace("[node,", "[node,,"), says: /not valid YAML.*line 10/s },
  { what: "a field given twice", text: `${manifest}    test: [true]\n`, says: /unique.*line 11/s },
  {
    what: "an unknown field",
    text: `${manifest}    timeout: 5\n`,
    says: /spec.verify: unknown field "timeout".*timeoutSeconds/,
  },
  { what: "two runs", text: `${manifest}---\n${manifest}`, says: /2 documents/ },
  { what: "another resource", text: manifest.replace("kind: Run", "kind: Job"), says: /kind: .*"Run"/ },
  { what: "an empty file", text: "", says: /has apiVersion, kind and spec/ },
  { what: "UTF-16", text: Buffer.from(`\uFEFF${manifest}`, "utf16le"), says: /Save it as UTF-8/ },
])("refuses $what, and says why", async ({ text, says }) => {
  await expect(read(text)).rejects.toMatchObject({ code: "INVALID_INPUT", message: expect.stringMatching(says) });
});

it("exits with 2 on bad input, and stores no run", async () => {
  using home = tempFolder();
  const refused = await runassay(["run", "-", "--json"], {
    home: home.path,
    input: manifest.replace("[node, --test]", "[]"),
  });
  expect([refused.status, refused.json().error.message]).toEqual([
    2,
    expect.stringMatching(/^spec.verify.test: is empty/),
  ]);
  expect((await runassay(["runs", "list", "--json"], { home: home.path })).json()).toEqual({ runs: [] });
  expect((await runassay(["runs", "frobnicate"])).status).toBe(2);
});
