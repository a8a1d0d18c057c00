import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { RunassayError, VerifySpec } from "@runassay/core";
import { sha256Hex } from "@runassay/mesh";
import { onTestFinished } from "vitest";
import { folderWith } from "../../../../test/support/checkouts.ts";
import { findProgram } from "../../src/sandbox/search-path.ts";
import { openWorkspace } from "../../src/verify/workspace/open.ts";
import { prepare } from "../../src/verify/workspace/prepare.ts";

export async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

/** Starts a pod's sandbox container in bubblewrap, with the chart's command, and gives the agent's variables. */
export async function podVariables() {
  const root = folderWith({ "sandbox/stray": "", "runassay/.keep": "" });
  const system = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"].flatMap((path) => [
    "--ro-bind-try",
    path,
    path,
  ]);
  const container = spawn(
    "bwrap",
    [
      ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL"],
      [...system, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/dev/shm", "--new-session"],
      ["--bind", join(root, "sandbox"), "/sandbox", "--ro-bind", join(root, "runassay"), "/runassay"],
      ["--remount-ro", "/", "--clearenv", "--setenv", "PATH", "/usr/bin:/bin"],
      ["sh", "-c", "trap exit TERM; mkfifo /sandbox/boot && . /sandbox/boot"],
    ].flat(),
    { stdio: "inherit" },
  );
  onTestFinished(() => void container.kill("SIGKILL"));
  const control = await listening(createServer((socket) => socket.destroy()));
  // The control server's port, on an address of ours where it does not listen.
  const probe = control.replace("127.0.0.1", "127.0.0.2");
  return {
    RUNASSAY_SANDBOX: "pod",
    RUNASSAY_SANDBOX_ROOT: root,
    RUNASSAY_SEAL_CONTROL: control,
    RUNASSAY_SEAL_PROBE: probe,
  };
}

/** A PATH whose bubblewrap refuses some options, as an older or confined one does. */
function pathRefusing(pattern) {
  const real = findProgram("bwrap", process.env.PATH);
  const bwrap = `#!/bin/sh\nfor word; do case $word in ${pattern}) echo "no $word" >&2; exit 1; esac; done\nexec ${real} "$@"\n`;
  return { PATH: `${folderWith({ bwrap })}:${process.env.PATH}` };
}

/** Each way to run trials, as options for `Tenant.open`. */
export const sandboxes = {
  bubblewrap: async () => ({}),
  "bubblewrap that cannot nest": async () => ({ env: pathRefusing("--cap-add") }),
  "bubblewrap without overlays": async () => ({ env: pathRefusing("--cap-add|--overlay") }),
  "no sandbox": async () => ({ host: { noSandbox: true } }),
  "a pod": async () => ({ env: await podVariables(), cacheFolder: undefined }),
};

/** What outlives one tenant's jobs, in memory. */
export class Tenant {
  cacheFolder = join(folderWith(), "cache");
  blobs = new Map();
  state = new Map();
  artifacts = new Map();
  steps: string[] = [];
  /** What a prepare pod has, and a verify pod does not. */
  preparing = { env: {}, credentials: {} };

  async store(content) {
    const bytes =
      typeof content === "string" || content instanceof Uint8Array ? Buffer.from(content) : await buffer(content);
    const digest = `sha256:${sha256Hex(bytes)}`;
    this.blobs.set(digest, bytes);
    return { digest, sizeBytes: bytes.length };
  }

  job({ env = {}, artifacts = this.artifacts, ...rest }: any = {}): any {
    const { blobs } = this;
    return {
      tenant: "default",
      signal: new AbortController().signal,
      env: { ...process.env, ...env },
      cacheFolder: this.cacheFolder,
      credentials: {},
      progress() {},
      memory: {
        get: async (key) => ({ value: this.state.get(key) }),
        put: async (key, value) => this.state.set(key, value),
      },
      store: (content) => this.store(content),
      artifact: async (name, mediaType, content) =>
        artifacts.set(name, { name, mediaType, ...(await this.store(content)) }),
      async *read(digest) {
        if (!blobs.has(digest)) throw new RunassayError("NOT_FOUND", "No such blob.");
        yield blobs.get(digest);
      },
      child: async (node, _kind, spec) => {
        this.steps.push(node);
        const own = new Map();
        const settings = { ...this.preparing, env: { ...(await podVariables()), ...this.preparing.env } };
        const conclusion = await prepare(spec, this.job({ ...settings, artifacts: own, cacheFolder: undefined }));
        return { run: { phase: "Succeeded", findings: [], ...conclusion }, artifacts: [...own.values()] };
      },
      ...rest,
    };
  }

  async open(spec, options = {}) {
    const parsed = VerifySpec.parse({ source: { files: { "a.txt": "a" } }, patch: "-", test: ["sh"], ...spec });
    const workspace = await openWorkspace(parsed, this.job(options));
    onTestFinished(() => workspace[Symbol.asyncDispose]());
    return workspace;
  }
}

/** Changes from texts, as `writeTree` takes them. */
export function changesOf(files) {
  return new Map(
    Object.entries<string | null>(files).map(([path, text]) => {
      if (text === null) return [path, null];
      const mode = text.startsWith("->") ? "120000" : text.startsWith("#!") ? "100755" : "100644";
      return [path, { mode, content: Buffer.from(text.replace(/^->/, "")) }];
    }),
  );
}

/** Runs a shell script, or an argv, as a trial. The script finds the places in $TOOLS and $REPORTS. */
export async function shell(workspace, script, { changes = {}, tools = {}, onOutput = () => {}, ...rest }: any = {}) {
  const output = { stdout: "", stderr: "" };
  const result = await workspace.run({
    changes: changesOf(changes),
    launch: (places) => ({
      argv: Array.isArray(script) ? script : ["sh", "-c", script],
      env: { TOOLS: places.tools, REPORTS: places.reports },
      tools: changesOf(tools),
      pathPrefix: [places.tools],
    }),
    onOutput(chunk, stream) {
      output[stream] += Buffer.from(chunk).toString();
      onOutput(output);
    },
    ...rest,
  });
  return { ...result, ...output };
}
