import { execFileSync } from "node:child_process";
import { linkSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { gitServer, npmRegistry } from "../../../../test/support/private-hosts.ts";
import { pack } from "../../src/verify/workspace/tree/archive.ts";
import { entryOf } from "../../src/verify/workspace/tree/entries.ts";
import { folderWith, git, repositoryWith, writeTree } from "../../../../test/support/checkouts.ts";
import { changesOf, listening, podVariables, shell, Tenant } from "./support.ts";

// Git sorts "a.b" before the folder "a", and "a0" after it.
const plainFiles = { "a/b": "1", "a.b": "2", a0: "", "😀": "3", "～": "4", [`${"long/".repeat(60)}name`]: "5\r\n" };
const files = {
  ...plainFiles,
  run: "#!/bin/sh\necho ran",
  link: "->a/b",
  big: "x".repeat(3e6),
  ".gitattributes": "a0 export-ignore",
};
const treeOf = (root) => git(root, "rev-parse", "HEAD^{tree}");
const refusal = (code, message) => ({ finding: { code, message: expect.stringMatching(message) } });

it("gives inline files the tree id that git gives them", async () => {
  const { subjects } = await new Tenant().open({ source: { files: plainFiles } });
  expect(subjects).toEqual([{ name: "base", digest: { gitTree: treeOf(repositoryWith(plainFiles)) } }]);
});

describe("an archive", () => {
  it("made by tar keeps its modes and links, and loses its .git", async () => {
    const root = repositoryWith(files);
    linkSync(join(root, "run"), join(root, "same"));
    git(root, "add", "same");
    git(root, "commit", "-m", "Link");
    const tenant = new Tenant();
    const { digest } = await tenant.store(execFileSync("tar", ["-czf", "-", "."], { cwd: root }));
    const workspace = await tenant.open({ source: { archive: digest } });
    expect(workspace.subjects[0]?.digest).toEqual({ gitTree: treeOf(root) });
    expect((await shell(workspace, "./same; cat link; ls -d .git")).stdout).toBe("ran\n1");
    expect(await workspace.readBase("link")).toEqual({ mode: "120000", content: Buffer.from("a/b") });
  });

  it.each([
    [{ out: "->/tmp", "out/x": "" }, /both a file and a folder/],
    [{ "a/../../x": "" }, /leaves the tree/],
    [{ ["é".repeat(128)]: "" }, /longer than a file system takes/],
  ])("is refused if it does not fit in its tree: %#", async (members, message) => {
    const tenant = new Tenant();
    const { digest } = await tenant.store(pack([...changesOf(members)].map(([path, file]) => entryOf(path, file))));
    await expect(tenant.open({ source: { archive: digest } })).rejects.toMatchObject(
      refusal("SOURCE_UNUSABLE", message),
    );
  });
});

describe("a git source", () => {
  async function served() {
    const root = repositoryWith(files);
    git(root, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},vendor/sub`);
    git(root, "commit", "-m", "Add a submodule");
    git(root, "tag", "-am", "One", "v1");
    const host = await listening(gitServer(root, "bot:p@ss"));
    const access = {
      env: { RUNASSAY_GIT_HOSTS: `example.test, http://${host}` },
      credentials: { GIT_CREDENTIALS: `http://no:no@${host}/other\r\nhttp://bot:p%40ss@${host}\r\n` },
    };
    return {
      root,
      url: `http://${host}/.git`,
      access,
      digest: { gitTree: treeOf(root), gitCommit: git(root, "rev-parse", "HEAD") },
    };
  }

  it("is fetched by branch, tag or commit, exactly as stored", async () => {
    const { url, access, digest } = await served();
    for (const ref of ["main", "v1", digest.gitCommit]) {
      const workspace = await new Tenant().open({ source: { git: { url, ref } } }, access);
      expect(workspace.subjects[0]?.digest).toEqual(digest);
      expect(workspace.basePaths.toSorted()).toEqual(Object.keys(files).toSorted());
    }
  });

  it("reaches a pod through a fetch step, which a known commit skips and a branch never does", async () => {
    const { root, url, access, digest } = await served();
    const tenant = Object.assign(new Tenant(), { preparing: access });
    const open = async (ref) =>
      tenant.open({ source: { git: { url, ref } } }, { env: await podVariables(), cacheFolder: undefined });
    expect((await open("main")).subjects[0]?.digest).toEqual(digest);
    expect((await open(digest.gitCommit)).subjects[0]?.digest).toEqual(digest);
    expect(tenant.steps).toEqual(["fetch"]);
    writeTree(root, { a0: "moved on" });
    git(root, "commit", "-m", "Next", "a0");
    expect((await shell(await open("main"), "cat a0")).stdout).toBe("moved on");
    await expect(open("absent")).rejects.toMatchObject(refusal("SOURCE_UNAVAILABLE", /full commit id/));
  });

  it("may be a repository on this machine, for a local command", async () => {
    const root = repositoryWith(plainFiles);
    const workspace = await new Tenant().open(
      { source: { git: { url: `file://${root}`, ref: "main" } } },
      { host: { fileUrls: true } },
    );
    expect(workspace.subjects[0]?.digest.gitTree).toBe(treeOf(root));
  });

  it("and its registry may have a private certificate authority", async () => {
    const folder = folderWith();
    const request =
      "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert";
    execFileSync("openssl", request.split(" "), { cwd: folder, stdio: "pipe" });
    const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(folder, name), "utf8"));
    const secured = (plain) =>
      listening(createSecureServer({ key, cert }, (...exchange) => plain.emit("request", ...exchange)));
    const [gitHost, npmHost] = [
      await secured(gitServer(repositoryWith({ a: "" }))),
      await secured(npmRegistry("t", { one: "" })),
    ];
    const spec = { source: { git: { url: `https://${gitHost}/.git`, ref: "main" } }, setup: ["npm", "install", "one"] };
    const open = (more) =>
      new Tenant().open(spec, {
        env: { RUNASSAY_GIT_HOSTS: gitHost },
        credentials: { NPM_REGISTRY: `https://${npmHost}/npm/`, NPM_TOKEN: "t", ...more },
      });
    await expect(open({})).rejects.toMatchObject(refusal("SOURCE_UNAVAILABLE", /CA_CERTIFICATES/));
    expect((await shell(await open({ CA_CERTIFICATES: cert }), "ls node_modules")).stdout).toBe("one\n");
  });

  it("says so when the credential is missing", async () => {
    const { url, access } = await served();
    const opening = new Tenant().open({ source: { git: { url, ref: "main" } } }, { env: access.env });
    await expect(opening).rejects.toMatchObject(refusal("SOURCE_UNAVAILABLE", /GIT_CREDENTIALS/));
  });

  it("is never asked of a host that is not listed, directly or by a redirect", async () => {
    let requests = 0;
    const unlisted = await listening(createServer((_, response) => response.end(String(++requests))));
    const listed = await listening(
      createServer((request, response) =>
        response.writeHead(302, { location: `http://${unlisted}${request.url}` }).end(),
      ),
    );
    const open = (url, hosts) =>
      new Tenant().open({ source: { git: { url, ref: "main" } } }, { env: { RUNASSAY_GIT_HOSTS: hosts } });
    const notAllowed = refusal("GIT_HOST_NOT_ALLOWED", /RUNASSAY_GIT_HOSTS/);
    await expect(open(`https://${unlisted}/a.git`, undefined)).rejects.toMatchObject(notAllowed);
    await expect(open(`http://${unlisted}/a.git`, unlisted)).rejects.toMatchObject(notAllowed);
    await expect(open(`file://${repositoryWith({ a: "" })}`, "file://")).rejects.toMatchObject(notAllowed);
    await expect(open(`http://${listed}/a.git`, `http://${listed}`)).rejects.toMatchObject(
      refusal("SOURCE_UNAVAILABLE", /redirects/),
    );
    expect(requests).toBe(0);
  });
});

it("gives equal workspaces one identity, and another to other files, limits or toolchains", async () => {
  const tenant = new Tenant();
  const identities = [];
  for (const [spec, env] of [
    [{}, {}],
    [{}, { UNRELATED: "1" }],
    [{ source: { files: { "a.txt": "b" } } }, {}],
    [{ timeoutSeconds: 5 }, {}],
    [{}, { PATH: `${folderWith({ node: "#!/bin/sh" })}:${process.env.PATH}` }],
  ]) {
    identities.push((await tenant.open(spec, { env })).identity);
  }
  expect(identities[1]).toBe(identities[0]);
  expect(new Set(identities).size).toBe(4);
});
