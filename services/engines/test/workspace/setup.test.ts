import { hash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { archiveOf, npmRegistry, registryServer } from "../../../../test/support/private-hosts.ts";
import { relayRegistries } from "../../src/verify/workspace/setup/registries.ts";
import { changesOf, listening, sandboxes, shell, Tenant } from "./support.ts";

const script =
  "#!/bin/sh\nset -e\nmkdir deps; cp wanted deps/got; ln -s /bin/sh deps/sh; echo rc >$HOME/.rc; echo spoilt >>wanted; echo installed";
const project = { source: { files: { install: script, wanted: "one\n" } }, setup: ["sh", "install"] };
const look = "deps/sh -c 'cat wanted deps/got $HOME/.rc'";

describe.each(["bubblewrap", "bubblewrap without overlays", "no sandbox", "a pod"])("setup in %s", (name) => {
  it("adds to the tree and the home, and leaves the source as it was", async () => {
    const tenant = new Tenant();
    const workspace = await tenant.open(project, await sandboxes[name]());
    expect(workspace.basePaths).toEqual(["install", "wanted"]);
    expect((await shell(workspace, `${look}; rm -r deps/got $HOME/.rc`)).stdout).toBe("one\none\nrc\n");
    expect((await shell(workspace, look, { changes: { wanted: "two\n" } })).stdout).toBe("two\none\nrc\n");
    expect(String(tenant.blobs.get(tenant.artifacts.get("logs/setup.log").digest))).toBe("installed\n");
  });

  it("runs on the patch only when asked, and blames the right tree", async () => {
    const workspace = await new Tenant().open(project, await sandboxes[name]());
    const changes = { wanted: "two\n" };
    expect((await shell(workspace, look, { changes, setupOn: changesOf(changes) })).stdout).toBe("two\ntwo\nrc\n");
    expect((await shell(workspace, look)).stdout).toBe("one\none\nrc\n");
    const broken = shell(workspace, look, { setupOn: changesOf({ wanted: null }) });
    await expect(broken).rejects.toMatchObject({ finding: { code: "PATCH_BREAKS_SETUP" } });
    const failing = new Tenant().open({ setup: ["sh", "-c", "echo no such package; exit 4"] }, await sandboxes[name]());
    const message = expect.stringMatching(/status 4.*no such package/);
    await expect(failing).rejects.toMatchObject({ finding: { code: "SETUP_FAILED", message } });
  });
});

it.each(["bubblewrap", "a pod"])("keeps a setup in %s for its tenant, source and command", async (name) => {
  const tenant = new Tenant();
  const cached = async (spec, more = {}) =>
    (await tenant.open(spec, { ...(await sandboxes[name]()), ...more })).conditions.setup.cached;
  expect(await cached(project)).toBe(false);
  expect(await cached(project)).toBe(true);
  expect(await cached(project, { tenant: "other" })).toBe(false);
  expect(await cached({ ...project, setup: ["sh", "./install"] })).toBe(false);
  expect(await cached({ ...project, source: { files: { install: script, wanted: "" } } })).toBe(false);
});

it("tests the tree, and not the copy of it that pip installed", async () => {
  const record = '{"url": "file:///sandbox/tree", "dir_info": {}}';
  const install = `s=$(python3 -m site --user-site); mkdir -p $s/app-1.dist-info; cp src/app.py $s; echo '${record}' >$s/app-1.dist-info/direct_url.json`;
  const workspace = await new Tenant().open({
    source: { files: { "src/app.py": "print('base')" } },
    setup: ["sh", "-c", install],
  });
  const { stdout } = await shell(workspace, "python3 -c 'import app'", {
    changes: { "src/app.py": "print('patched')" },
  });
  expect(stdout).toBe("patched\n");
});

describe("a private registry", () => {
  const zip = [
    "python3",
    "-c",
    "import io, sys, zipfile\nb = io.BytesIO()\nwith zipfile.ZipFile(b, 'w') as z: [z.write(n) for n in sys.argv[1:]]\nsys.stdout.buffer.write(b.getvalue())",
  ];
  const basic = `Basic ${btoa("bot:SECRET")}`;
  const cases: Record<string, () => Promise<[object, object, string, string]>> = {
    async npm() {
      const host = await listening(npmRegistry("SECRET", { answer: "module.exports = 42" }));
      const files = { "package.json": '{"dependencies": {"answer": "1.0.0"}}' };
      return [
        { NPM_REGISTRY: `http://${host}/npm`, NPM_TOKEN: "SECRET\n" },
        files,
        "npm install",
        `node -p 'require("answer")'`,
      ];
    },
    async pip() {
      const [info, name] = ["answer-1.dist-info", "answer-1-py3-none-any.whl"];
      const wheel = archiveOf(
        {
          "answer.py": "print(42)",
          [`${info}/METADATA`]: "Metadata-Version: 2.1\nName: answer\nVersion: 1\n",
          [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
          [`${info}/RECORD`]: "",
        },
        zip,
      );
      const pages = (origin) => ({
        "/py/simple/answer/": `<a href="${origin}/py/files/${name}">${name}</a>`,
        [`/py/files/${name}`]: wheel,
      });
      const host = await listening(registryServer(basic, pages));
      return [
        { PYPI_INDEX: `http://bot:SECRET@${host}/py/simple/` },
        { a: "" },
        "python3 -m pip install answer",
        "python3 -m answer",
      ];
    },
    async go() {
      const [at, manifest] = ["/corp.test/answer/@v/v1.0.0", "module corp.test/answer\n"];
      const source = archiveOf(
        { "corp.test/answer@v1.0.0/go.mod": manifest, "corp.test/answer@v1.0.0/value": "42\n" },
        zip,
      );
      const pages = () => ({
        [`${at}.info`]: { Version: "v1.0.0" },
        [`${at}.mod`]: Buffer.from(manifest),
        [`${at}.zip`]: source,
      });
      const host = await listening(registryServer(basic, pages));
      const test = "cat $(go list -m -f '{{.Dir}}' corp.test/answer)/value";
      return [
        { GO_PROXY: `http://bot:SECRET@${host}` },
        { a: "" },
        "go mod init app && go get corp.test/answer@v1.0.0",
        test,
      ];
    },
    async cargo() {
      const crate = archiveOf({
        "answer-1.0.0/Cargo.toml": '[package]\nname = "answer"\nversion = "1.0.0"\n',
        "answer-1.0.0/src/lib.rs": "pub const N: u8 = 42;",
      });
      const pages = (origin) => ({
        "/rs/index/config.json": { dl: `${origin}/rs/crates`, "auth-required": true },
        "/rs/index/an/sw/answer": {
          name: "answer",
          vers: "1.0.0",
          deps: [],
          features: {},
          cksum: hash("sha256", crate),
        },
        "/rs/crates/answer/1.0.0/download": crate,
      });
      const host = await listening(registryServer("SECRET", pages));
      const files = {
        "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\n[dependencies]\nanswer = "1"\n',
        "src/main.rs": 'fn main() { println!("{}", answer::N); }',
      };
      return [
        { CARGO_INDEX: `sparse+http://${host}/rs/index/`, CARGO_TOKEN: "SECRET" },
        files,
        "cargo fetch",
        "cargo run -q",
      ];
    },
  };

  it.each(Object.entries(cases))("serves %s, which never sees its credential", async (_, serve) => {
    const [credentials, files, install, test] = await serve();
    const setup = ["sh", "-c", `${install} && cat /proc/*/environ /runassay/launch >seen`];
    const workspace = await new Tenant().open({ source: { files }, setup }, { credentials });
    const result = await shell(workspace, `${test}; grep -rlE 'SECRET|${btoa("bot:SECRET").slice(0, 12)}' . $HOME`);
    expect(result.stdout, result.stderr).toBe("42\n");
  });

  it("is only read, and only under its own path", async () => {
    const server = registryServer("Bearer t", () => ({ "/npm/a": {}, "/admin/key": {} }));
    await using resources = new AsyncDisposableStack();
    const { env } = await relayRegistries(
      { NPM_REGISTRY: `http://${await listening(server)}/npm/`, NPM_TOKEN: "t" },
      resources,
    );
    const status = async (path, method = "GET") =>
      (await fetch(new URL(path, env.npm_config_registry), { method })).status;
    expect([
      await status("a"),
      await status("a", "PUT"),
      await status("/admin/key"),
      await status("..%2fadmin/key"),
    ]).toEqual([200, 403, 403, 403]);
    expect(server.served).toEqual(["/npm/a"]);
  });
});
