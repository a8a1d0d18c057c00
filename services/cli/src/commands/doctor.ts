import { execFileSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { tmpdir } from "node:os";
import { messageOf } from "@runassay/core";
import { createClient } from "@runassay/edge/client";
import { checkProviderEnv } from "@runassay/edge/provider-env";
import { version } from "@runassay/mesh/installation";
import { homeFolder } from "../local/home.ts";
import { readServerNote } from "../local/server-note.ts";
import { columns, print, type GlobalOptions } from "../output.ts";
import { secretVariables, withoutSecrets } from "../redact.ts";
import { remoteServer } from "../remote.ts";

interface Check {
  name: string;
  status: "ok" | "warning" | "fault";
  detail: string;
}

const patienceMs = 10_000;

/** `look` gives what it saw, or throws with the remedy. */
async function check(name: string, failure: Check["status"], look: () => string | Promise<string>): Promise<Check> {
  const late = Promise.withResolvers<never>();
  using _timer = setTimeout(() => late.reject(new Error(`No answer in ${patienceMs / 1000} s.`)), patienceMs);
  try {
    return { name, status: "ok", detail: withoutSecrets(await Promise.race([look(), late.promise])) };
  } catch (error) {
    return { name, status: failure, detail: withoutSecrets(messageOf(error)) };
  }
}

function providers(): string {
  checkProviderEnv(process.env);
  return "The variables agree.";
}

function dataFolder(): string {
  const home = homeFolder();
  accessSync(home, constants.W_OK);
  const server = readServerNote(home);
  return server ? `${home}, served at ${server.url}` : home;
}

async function sandbox(): Promise<string> {
  const { findBubblewrap } = await import("@runassay/engines/sandbox/find-bubblewrap");
  const { Scratch } = await import("@runassay/engines/sandbox/scratch");
  await using scratch = new Scratch(tmpdir());
  return `${(await findBubblewrap(process.env, scratch)).program} makes one.`;
}

async function engineChecks(): Promise<Check[]> {
  const { mathChecks } = await import("@runassay/engines/math/checks");
  return Promise.all(mathChecks(process.env).map(({ name, look }) => check(name, "fault", look)));
}

async function serverChecks(): Promise<{ url: string | null; checks: Check[] }> {
  let server: ReturnType<typeof remoteServer>;
  const address = await check("address", "fault", () => (server = remoteServer())?.url ?? "");
  if (!server) return { url: null, checks: [address] };
  const { url, key } = server;
  const client = createClient(server);
  const reached = await check(
    "server",
    "fault",
    async () => `It answers, with ${(await client.listReceiptKeys()).length} signing key(s).`,
  );
  if (reached.status !== "ok") return { url, checks: [address, reached] };
  const known = await check("key", key ? "fault" : "warning", async () => {
    if (!key) throw new Error("RUNASSAY_API_KEY is not set.");
    const [{ tenant, plan, scopes }, theirs] = await Promise.all([client.whoami(), client.capabilities()]);
    return `Tenant ${tenant}, plan ${plan}, scopes ${scopes.join(",")}, on runassay ${theirs.version}.`;
  });
  return { url, checks: [address, reached, known] };
}

export async function doctor(options: GlobalOptions & { strict?: boolean }): Promise<void> {
  const remote = process.env.RUNASSAY_URL?.trim() ? await serverChecks() : undefined;
  const checks = [
    ...(remote?.checks ?? [
      await check("data folder", "fault", dataFolder),
      await check("sandbox", "warning", sandbox),
      ...(await engineChecks()),
    ]),
    await check("git", "warning", () => execFileSync("git", ["--version"], { encoding: "utf8" }).trim()),
    await check("providers", "fault", providers),
  ];
  const report = {
    ok: checks.every(({ status }) => status === "ok" || (status === "warning" && !options.strict)),
    versions: { runassay: version, node: process.versions.node, platform: `${process.platform} ${process.arch}` },
    controlPlane: { url: remote?.url ? withoutSecrets(remote.url) : null, source: remote ? "RUNASSAY_URL" : "local" },
    secretsSet: secretVariables().filter((name) => name.startsWith("RUNASSAY_") || name.endsWith("_API_KEY")),
    checks,
  };
  print(options, report, () =>
    columns([
      ["ok", "versions", `runassay ${version}, Node ${report.versions.node}, ${report.versions.platform}`],
      ...checks.map(({ status, name, detail }) => [status, name, detail]),
      ["ok", "secrets set", report.secretsSet.join(", ") || "none"],
    ]),
  );
  if (!report.ok) process.exitCode = 1;
  // A request that was given up on would hold the process for minutes.
  setTimeout(() => process.exit(), 1000).unref();
}
