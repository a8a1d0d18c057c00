import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { folderWith, writeTree } from "../../../../test/support/checkouts.ts";
import { processesWith } from "../../../../test/support/processes.ts";
import { listening, podVariables, shell, Tenant } from "./support.ts";

describe("bubblewrap", () => {
  it("shows neither the home, the variables nor the data folder", async () => {
    const home = folderWith({ ".ssh/id": "SECRET-1", ".local/share/runassay/key.pem": "SECRET-2" });
    const cacheFolder = join(home, ".local/share/runassay/cache");
    const env = { HOME: home, API_TOKEN: "SECRET-3", PATH: `${home}/.local/bin:${home}:${process.env.PATH}` };
    // With this mark, ~/.local looks like an installation of Node.
    writeTree(home, {
      ".local/lib/node_modules/x/cli": "#!/bin/sh\necho tool",
      ".local/bin/x": "->../lib/node_modules/x/cli",
    });
    const workspace = await new Tenant().open({ test: ["x"] }, { env, cacheFolder });
    const { stdout } = await shell(workspace, `x; grep -rs SECRET ${home}; env; cat /proc/*/environ; ls /etc/shadow`);
    expect(stdout).toMatch(/^tool\n/);
    expect(stdout).not.toMatch(/SECRET|shadow/);
  });

  it("has a loopback of its own and no other network", async () => {
    const [host, port] = (await listening(createServer((socket) => socket.destroy()))).split(":");
    const script = `const net = require("net");
      net.connect(${port}, "${host}").on("connect", () => console.log("reached")).on("error", ({ code }) => {
        const own = net.createServer().listen(0, () => net.connect(own.address().port, "localhost", () => {
          console.log(code, Object.keys(require("os").networkInterfaces()).join());
          process.exit();
        }));
      });`;
    expect((await shell(await new Tenant().open({}), ["node", "-e", script])).stdout).toBe("ECONNREFUSED lo\n");
  });

  it("has no keyring", async () => {
    // KEYCTL_GET_KEYRING_ID of the process's own keyring.
    const script = `import ctypes, errno; ctypes.CDLL(None, use_errno=True).syscall(${process.arch === "arm64" ? 219 : 250}, 0, -2, 0)
print(errno.errorcode[ctypes.get_errno()])`;
    expect((await shell(await new Tenant().open({}), ["python3", "-c", script])).stdout).toBe("ENOSYS\n");
  });

  it("finds toolchains under the home, read-only and without their passwords", async () => {
    const python = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();
    const home = folderWith({
      ".nvm/v1/include/node/node.h": "",
      ".nvm/v1/bin/node": "#!/bin/sh\necho nvm",
      ".nvm/v1/etc/npmrc": "_authToken=SECRET",
      ".nvm/current": "->v1",
      ".pyenv/shims/python": "#!/bin/sh\necho shim",
      ".pyenv/version": "3.9\n",
      ".pyenv/versions/3.9.2/bin/python": "#!/bin/sh\necho old",
      ".pyenv/versions/3.9.10/bin/python": "#!/bin/sh\necho pyenv",
      ".cargo/bin/rustup": "#!/bin/sh\ncat $RUSTUP_HOME/settings.toml",
      ".cargo/bin/cargo": "->rustup",
      ".cargo/credentials.toml": "SECRET",
      ".rustup/settings.toml": "rustup\n",
      "bin/deploy": "#!/bin/sh\n# SECRET",
    });
    execFileSync(python, ["-m", "venv", "--without-pip", join(home, "venv")]);
    const folders = [".nvm/current/bin", ".pyenv/shims", ".cargo/bin", "bin", "venv/bin"].map((path) =>
      join(home, path),
    );
    const env = {
      HOME: home,
      PATH: [...folders, process.env.PATH].join(":"),
      RUSTUP_HOME: undefined,
      PYENV_VERSION: undefined,
    };
    const script = `node; python; cargo; python3 -c 'import sys; print(sys.prefix)'; grep -rs SECRET ${home}; touch ${home}/venv/x`;
    const result = await shell(await new Tenant().open({}, { env }), script);
    expect(result.stdout).toBe(`nvm\npyenv\nrustup\n${home}/venv\n`);
    expect(result.stderr).toContain("Read-only file system");
  });

  it.each([
    ["is missing", {}, /apt install bubblewrap.*--no-sandbox/],
    [
      "is forbidden",
      { bwrap: "#!/bin/sh\necho 'setting up uid map: Permission denied' >&2; exit 1" },
      /uid map.*sysctl.*--no-sandbox/,
    ],
  ])("refuses with a remedy when it %s", async (_, programs, message) => {
    const options = { env: { PATH: folderWith(programs) } };
    const finding = { code: "SANDBOX_UNAVAILABLE", message: expect.stringMatching(message) };
    await expect(new Tenant().open({}, options)).rejects.toMatchObject({ finding });
    const unfenced = await new Tenant().open({}, { ...options, host: { noSandbox: true } });
    expect(unfenced.conditions.isolation).toEqual({ sandbox: "none", network: "host" });
  });
});

it.each([false, true])("ends the tree when the engine's process is killed (noSandbox: %s)", async (noSandbox) => {
  const seconds = `${randomInt(100_000, 999_999)}.5`;
  const script = `
    import { openWorkspace } from ${JSON.stringify(import.meta.resolve("../../src/verify/workspace/open.ts"))};
    const job = { env: process.env, signal: new AbortController().signal, host: { noSandbox: ${noSandbox} } };
    const workspace = await openWorkspace({ source: { files: {} }, test: [], timeoutSeconds: 600 }, job);
    const argv = ["sh", "-c", "setsid sh -c 'echo up; exec sleep ${seconds}' & sleep ${seconds}"];
    const launch = () => ({ argv, env: {}, tools: new Map() });
    await workspace.run({ changes: new Map(), launch, onOutput: (chunk) => process.stdout.write(chunk) });`;
  const engine = spawn(process.execPath, ["--input-type=module"], { env: { ...process.env, TMPDIR: folderWith() } });
  onTestFinished(() => void engine.kill("SIGKILL"));
  engine.stdin.end(script);
  await once(engine.stdout, "data");
  expect(processesWith(seconds)).not.toEqual([]);
  engine.kill("SIGKILL");
  await expect.poll(() => processesWith(seconds)).toEqual([]);
});

describe("a pod", () => {
  it("keeps its supervisor from the command", async () => {
    const workspace = await new Tenant().open({}, { env: await podVariables() });
    const script = `for n in 4 5; do echo ended 0 >/proc/1/fd/$n || echo ended 0 >&$n; done 2>&-
      echo ended 0 >/runassay/answers; kill -9 1; kill -STOP 1; touch /dev/shm/left; exit 7`;
    expect((await shell(workspace, ["bash", "-c", script])).ending).toEqual({ by: "exit", code: 7 });
    expect(await shell(workspace, "ls -A /dev/shm")).toMatchObject({ ending: { code: 0 }, stdout: "" });
  });

  it("waits for a late seal", async () => {
    let knocks = 0;
    const probe = createServer((socket) => {
      socket.destroy();
      if (++knocks === 6) probe.close();
    });
    const env = { ...(await podVariables()), RUNASSAY_SEAL_PROBE: await listening(probe) };
    const workspace = await new Tenant().open({}, { env });
    expect(probe.listening).toBe(false);
    expect(workspace.conditions.isolation).toMatchObject({ sandbox: "pod", network: "sealed" });
  });

  it("waits for an orchestrator that goes away between the pod's start and its run", async () => {
    let knocks = 0;
    const control = createServer((socket) => {
      const { localPort } = socket;
      socket.destroy();
      if (++knocks !== 2) return;
      control.close();
      setTimeout(() => control.listen(localPort, "127.0.0.1"), 1000);
    });
    const env = { ...(await podVariables()), RUNASSAY_SEAL_CONTROL: await listening(control) };
    const workspace = await new Tenant().open({}, { env });
    expect(workspace.conditions.isolation).toMatchObject({ network: "sealed" });
  });

  it.each([
    ["the probe answers", (pod) => ({ RUNASSAY_SEAL_PROBE: pod.RUNASSAY_SEAL_CONTROL }), /lacks NetworkPolicy support/],
    ["the probe's host is down", (pod) => ({ RUNASSAY_SEAL_CONTROL: pod.RUNASSAY_SEAL_PROBE }), /shows nothing/],
    ["it has no probe", () => ({ RUNASSAY_SEAL_PROBE: undefined }), /cannot check/],
  ])("runs nothing when %s", async (_, change, message) => {
    const pod = await podVariables();
    const env = { ...pod, ...change(pod), RUNASSAY_SEAL_WAIT_SECONDS: "0" };
    const finding = { code: "NETWORK_NOT_SEALED", message: expect.stringMatching(message) };
    await expect(new Tenant().open({}, { env })).rejects.toMatchObject({ finding });
  });
});
