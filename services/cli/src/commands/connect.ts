import { resolve } from "node:path";
import { RunassayError } from "@runassay/core";
import { serverAddress } from "@runassay/edge/client-transport";
import { mcpAddress } from "../mcp/address.ts";
import { clientForms, configText, keyPlaceholder, type Launch } from "../mcp/client-configs.ts";
import { print, type GlobalOptions } from "../output.ts";

interface Options extends GlobalOptions {
  url?: string;
  withKey?: boolean;
  ssh?: string;
  wsl?: string | true;
  windows?: boolean;
  toolsets?: string;
}

/** How a client starts the bridge. Desktop programs have no shell's PATH, so the paths are whole. */
function launchOf({ ssh, wsl, windows, toolsets }: Options, server: string | undefined): Launch {
  const mcp = ["mcp", ...(toolsets ? ["--toolsets", toolsets.replace(/\s/g, "")] : [])];
  if (ssh) return { command: "ssh", args: ["-T", ssh, "runassay", ...mcp] };
  const home = process.env.RUNASSAY_HOME;
  const local = home && !windows ? { RUNASSAY_HOME: resolve(home) } : undefined;
  const env = server ? { RUNASSAY_URL: server, RUNASSAY_API_KEY: keyPlaceholder } : local;
  if (windows) return { command: "cmd", args: ["/c", "runassay", ...mcp], env };
  const args = [resolve(process.argv[1] ?? ""), ...mcp];
  if (!wsl) return { command: process.execPath, args, env };
  const distribution = wsl === true ? process.env.WSL_DISTRO_NAME : wsl;
  return {
    command: "wsl.exe",
    args: [...(distribution ? ["--distribution", distribution] : []), "--exec", process.execPath, ...args],
    // Windows hands WSL only the variables that WSLENV names.
    env: env && { ...env, WSLENV: Object.keys(env).join(":") },
  };
}

export async function connect(client: keyof typeof clientForms, options: Options): Promise<void> {
  const form = clientForms[client];
  const server = options.url ? serverAddress({ url: options.url }, "The server's address") : undefined;
  if (client === "mcp-remote" && !server) throw new RunassayError("INVALID_INPUT", "mcp-remote needs --url.");
  const bridged = options.ssh ?? options.wsl ?? options.windows;
  const direct = server && !bridged && form.remote?.(mcpAddress(server, options.toolsets).href, !!options.withKey);
  const config = configText(form, direct || launchOf(options, server));
  print(options, { file: form.file, config }, () => config);
  if (options.json) return;
  console.error(`\nPut this in ${form.file}.`);
  if (config.includes(keyPlaceholder)) console.error("Once it holds your key, keep that file out of version control.");
}
