import type { clientNames } from "../access-commands.ts";

export interface Launch {
  command: string;
  args: string[];
  env?: Record<string, string> | undefined;
}

interface ClientForm {
  /** Where the configuration goes. */
  file: string;
  /** Its entry for a server's address, if it can call one. The key is named, and never written out. */
  remote?: (url: string, withKey: boolean) => object;
  /** The file's content, given the entry. By default, JSON under `mcpServers`. */
  wrap?: (entry: object) => string;
}

const json = (value: object): string => JSON.stringify(value, undefined, 2);
const bearer = (withKey: boolean, key: string): object =>
  withKey ? { headers: { Authorization: `Bearer ${key}` } } : {};

/** JSON's strings and lists of strings are TOML's too. */
function toml(table: string, entry: object): string {
  const isTable = (value: unknown): value is object => typeof value === "object" && !Array.isArray(value);
  const fields = Object.entries(entry).filter(([, value]) => value !== undefined);
  return [
    `[${table}]`,
    ...fields.flatMap(([name, value]) => (isTable(value) ? [] : `${name} = ${JSON.stringify(value)}`)),
    ...fields.flatMap(([name, value]) => (isTable(value) ? `\n${toml(`${table}.${name}`, value)}` : [])),
  ].join("\n");
}

export const keyPlaceholder = "PASTE-YOUR-KEY-HERE";

export const clientForms: Record<(typeof clientNames)[number], ClientForm> = {
  "claude-code": {
    file: ".mcp.json, in your project",
    remote: (url, withKey) => ({ type: "http", url, ...bearer(withKey, "${RUNASSAY_API_KEY}") }),
  },
  "claude-desktop": { file: "claude_desktop_config.json (Settings, Developer, Edit Config)" },
  cursor: {
    file: "~/.cursor/mcp.json",
    remote: (url, withKey) => ({ url, ...bearer(withKey, "${env:RUNASSAY_API_KEY}") }),
  },
  codex: {
    file: "~/.codex/config.toml",
    remote: (url, withKey) => ({ url, bearer_token_env_var: withKey ? "RUNASSAY_API_KEY" : undefined }),
    wrap: (entry) => toml("mcp_servers.runassay", entry),
  },
  gemini: {
    file: "~/.gemini/settings.json",
    remote: (httpUrl, withKey) => ({ httpUrl, ...bearer(withKey, "${RUNASSAY_API_KEY}") }),
  },
  vscode: {
    file: ".vscode/mcp.json, in your project",
    remote: (url, withKey) => ({ type: "http", url, ...bearer(withKey, "${input:runassay-key}") }),
    wrap: (entry) =>
      json({
        servers: { runassay: { type: "stdio", ...entry } },
        inputs:
          "headers" in entry
            ? [{ type: "promptString", id: "runassay-key", description: "runassay API key", password: true }]
            : undefined,
      }),
  },
  windsurf: {
    file: "~/.codeium/windsurf/mcp_config.json",
    remote: (serverUrl, withKey) => ({ serverUrl, ...bearer(withKey, "${env:RUNASSAY_API_KEY}") }),
  },
  "mcp-remote": {
    file: "the MCP settings of any client that starts its servers itself",
    // Some hosts split an argument at its spaces, so the header's value goes by a variable.
    remote: (url, withKey): Launch => ({
      command: "npx",
      args: ["-y", "mcp-remote", url, ...(withKey ? ["--header", "Authorization:${RUNASSAY_AUTH}"] : [])],
      env: withKey ? { RUNASSAY_AUTH: `Bearer ${keyPlaceholder}` } : undefined,
    }),
  },
};

export function configText({ wrap }: ClientForm, entry: object): string {
  return wrap?.(entry) ?? json({ mcpServers: { runassay: entry } });
}
