import { join } from "node:path";
import { repository } from "./folders.ts";
import { start } from "./processes.ts";

/** The built command, as users run it. `make test` builds it first; by hand, run `make build`. */
export const bin = join(repository, "bin/runassay");

export interface CliOptions {
  home?: string;
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string;
}

export function cliEnv({ home, env }: CliOptions) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(RUNASSAY_|OTEL_|VITEST|NODE_ENV$)/.test(name));
  // Without a home of its own, a command that wants one must fail, not use the developer's.
  return { ...Object.fromEntries(inherited), RUNASSAY_HOME: home ?? "/dev/null/none", ...env } as Record<
    string,
    string
  >;
}

export function startCli(args: string[], options: CliOptions = {}) {
  return start(process.execPath, [bin, ...args], { cwd: options.cwd, env: cliEnv(options), input: options.input });
}

export async function runassay(args: string[], options: CliOptions = {}) {
  const ended = await startCli(args, options).ended;
  return {
    ...ended,
    json() {
      if (!ended.stdout) throw new Error(`runassay ${args.join(" ")} printed nothing:\n${ended.stderr}`);
      return JSON.parse(ended.stdout);
    },
  };
}

export async function createKey(home: string, tenant = "default"): Promise<string> {
  return (await runassay(["keys", "create", "--tenant", tenant, "--scopes", "read,write,full"], { home })).json().key;
}

/** `runassay serve` on a free port. */
export async function startServer(options: CliOptions) {
  const server = startCli(["serve", "--port", "0"], options);
  const [signInUrl] = await server.printed(/http:\/\/127\.0\.0\.1:\d+\/auth\/link\/\S+(?=\n)/);
  return { ...server, url: new URL(signInUrl).origin, signInUrl };
}
