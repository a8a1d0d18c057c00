import { posix } from "node:path";
import { limits } from "@runassay/core";
import { describeEnding } from "../../../sandbox/command.ts";
import { pickVariables } from "../../../sandbox/toolchains.ts";
import { commandOf, type Ground } from "../commands.ts";
import type { Aftermath } from "../stage/stage.ts";
import { type Entry, folderEntries } from "../tree/entries.ts";
import { type Changes, WorkspaceError } from "../workspace.ts";
import { certificateVariables, proxyVariables } from "./network.ts";

const logBytes = 1024 * 1024;

/** The machine's way out, without any proxy address that holds a password. */
function networkEnv({ site }: Ground): Record<string, string> {
  // In a pod, the agent's certificate files are not the sandbox's.
  const env = pickVariables(site.job.env, [...proxyVariables, ...(site.inPod ? [] : certificateVariables)]);
  const usable = Object.entries(env).filter(([name, value]) => !proxyVariables.includes(name) || !value.includes("@"));
  const direct = ["127.0.0.1", env.no_proxy ?? env.NO_PROXY].filter(Boolean).join(",");
  return { ...Object.fromEntries(usable), no_proxy: direct, NO_PROXY: direct };
}

/** What `setup` added, under `tree/` and `home/`. What it did to the source's own files is dropped. */
function* installedEntries(aftermath: Aftermath, isSource: (path: string) => boolean): Iterable<Entry> {
  for (const name of ["tree", "home"] as const) {
    const folder = aftermath.folderOf(name);
    for (const entry of folder ? folderEntries(folder, { prefix: name, unlock: true }) : []) {
      const path = entry.path.startsWith("tree/") ? entry.path.slice("tree/".length) : "";
      // Python trusts a compiled file whose source has the same size and second, as a patched one may.
      const compiled = /^(.*?)\/?__pycache__\/([^./]+)[^/]*$/.exec(path);
      const source = compiled ? posix.join(compiled[1] ?? "", `${compiled[2]}.py`) : path;
      if (!isSource(source)) yield entry;
    }
  }
}

/** Runs `setup` with the network, keeps the end of its output as `logs/NAME.log`, and gives what it installed. */
export async function runSetup(ground: Ground, changes: Changes, name: string): Promise<Iterable<Entry>> {
  const { site, stage, base, spec } = ground;
  await using resources = new AsyncDisposableStack();
  // Loading node:http takes a while, and most runs have no setup.
  const { relayRegistries, trustAuthorities } = await import("./registries.ts");
  // A pod serves one run, and on one machine the certificates are its owner's.
  if (site.credentials.CA_CERTIFICATES) trustAuthorities(site.credentials.CA_CERTIFICATES);
  const registries = await relayRegistries(site.credentials, resources);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  const command = commandOf(ground, {
    argv: spec.setup ?? [],
    env: { ...networkEnv(ground), ...registries.env },
    seconds: limits.prepareSeconds,
    network: true,
    onOutput(chunk) {
      chunks.push(chunk);
      for (bytes += chunk.length; bytes > logBytes;) bytes -= chunks.shift()?.length ?? 0;
    },
  });
  const tree = { layers: [base.folder], files: changes, removed: base.removedBy(changes) };
  const home = { layers: [], files: registries.home };
  const aftermath = await stage.run({ volumes: { tree, home }, tools: new Map(), network: true }, command);
  const log = Buffer.concat(chunks);
  await site.job.artifact(`logs/${name}.log`, "text/plain", log);
  const { ending } = aftermath;
  if (ending.by === "exit" && ending.code === 0) {
    return installedEntries(aftermath, (path) => base.files.has(path) || changes.has(path));
  }
  const last = log.subarray(-600).toString().trim();
  throw new WorkspaceError({
    code: "SETUP_FAILED",
    message: `The setup command ${describeEnding(ending)}. See its log.${last && ` It ends: ${last}`}`,
  });
}
