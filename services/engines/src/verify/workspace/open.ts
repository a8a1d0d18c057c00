import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import type { SpecOf } from "@runassay/core";
import { canonicalJson, sha256Hex } from "@runassay/mesh";
import type { Job } from "../../job.ts";
import { type Changes, type Ending, type TreeFile, type Workspace, WorkspaceError } from "./workspace.ts";

function write(root: string, files: Changes): void {
  mkdirSync(root, { recursive: true });
  for (const [path, file] of files) {
    if (!file) continue;
    const target = join(root, path);
    mkdirSync(dirname(target), { recursive: true });
    if (file.mode === "120000") symlinkSync(Buffer.from(file.content), target);
    else writeFileSync(target, file.content, { mode: file.mode === "100755" ? 0o755 : 0o644 });
  }
}

export async function openWorkspace(spec: SpecOf<"verify">, job: Job): Promise<Workspace> {
  if (!spec.source.files) throw new WorkspaceError({ code: "SOURCE_UNAVAILABLE", message: "Give the files inline." });
  const base = new Map<string, TreeFile>();
  for (const [path, text] of Object.entries(spec.source.files)) {
    base.set(path, { content: Buffer.from(text), mode: "100644" });
  }
  const places = { tree: "/sandbox/tree", tools: "/runassay/tools", reports: "/sandbox/reports" };
  const node = dirname(dirname(realpathSync(process.execPath)));
  const managers = [".pyenv", ".rustup", ".cargo/bin"].map((name) => join(homedir(), name));
  const visible = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", node, ...managers].filter(existsSync);
  const identity = sha256Hex(canonicalJson(spec.source));
  return {
    basePaths: [...base.keys()],
    readBase: async (path) => base.get(path),
    identity,
    subjects: [{ name: "base", digest: { sha256: identity } }],
    conditions: { isolation: { sandbox: "bubblewrap" } },
    async run(trial) {
      const scratch = mkdtempSync(join(tmpdir(), "runassay-"));
      try {
        const launch = trial.launch(places);
        write(join(scratch, "tree"), new Map([...base, ...trial.changes]));
        write(join(scratch, "tools"), launch.tools);
        const reports = join(scratch, "reports");
        mkdirSync(reports);
        const PATH = [...(launch.pathPrefix ?? []), join(node, "bin"), job.env.PATH].join(":");
        const env = { HOME: "/tmp", RUSTUP_HOME: join(homedir(), ".rustup"), ...spec.env, ...launch.env, PATH };
        const script = 'command -v "$1" >/dev/null || { echo >&3; exit 127; }; exec "$@" 3>&-';
        const args = [
          ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"],
          ["--tmpfs", "/tmp", "--bind", join(scratch, "tree"), places.tree, "--bind", reports, places.reports],
          ["--ro-bind", join(scratch, "tools"), places.tools, "--clearenv"],
          visible.flatMap((path) => ["--ro-bind", path, path]),
          Object.entries(env).flatMap((pair) => ["--setenv", ...pair]),
          ["--chdir", join(places.tree, spec.workdir ?? ""), "sh", "-c", script, "sh", ...launch.argv],
        ].flat();
        const started = performance.now();
        const child = spawn("bwrap", args, { stdio: ["ignore", "pipe", "pipe", "pipe"], signal: job.signal });
        let ending: Ending | undefined;
        child.stdout?.on("data", (chunk: Buffer) => trial.onOutput(chunk, "stdout"));
        child.stderr?.on("data", (chunk: Buffer) => trial.onOutput(chunk, "stderr"));
        child.stdio[3]?.on("data", () => (ending = { by: "launch", reason: `${launch.argv[0]}: program not found` }));
        const timer = setTimeout(() => {
          ending = { by: "limit", limit: "time", allowed: `${spec.timeoutSeconds} s` };
          child.kill("SIGKILL");
        }, spec.timeoutSeconds * 1000);
        await once(child, "close").finally(() => clearTimeout(timer));
        const files = readdirSync(reports, { recursive: true, withFileTypes: true })
          .filter((entry) => entry.isFile())
          .map((entry) => join(entry.parentPath, entry.name));
        return {
          ending: ending ?? { by: "exit", code: child.exitCode ?? 1 },
          durationMs: performance.now() - started,
          reports: new Map(files.map((path) => [relative(reports, path), readFileSync(path)])),
        };
      } finally {
        rmSync(scratch, { recursive: true, force: true });
      }
    },
    async [Symbol.asyncDispose]() {},
  };
}
