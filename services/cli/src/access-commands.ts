import { Argument, Option, type Command } from "commander";
import { lazily, wholeNumber } from "./wiring.ts";

const tenant = (): Option => new Option("--tenant <name>", "the tenant to act on").default("default");
const toolsets = (): Option => new Option("--toolsets <sets>", "the sets of tools, separated by commas");

/** The commands that say who may use a server. */
export function addAdministration(program: Command): void {
  const keys = program.command("keys").description("manage API keys");
  const keysModule = (): Promise<typeof import("./commands/keys.ts")> => import("./commands/keys.ts");
  keys
    .command("create")
    .description("make an API key, shown once; the tenant is made if need be")
    .addOption(tenant())
    .option("--name <name>", "what the key is for")
    .option("--scopes <scopes>", "of read, write, full, account and admin (default: read,write)")
    .option("--expires-in-days <days>", "by default, it lasts until revoked", wholeNumber)
    .action(lazily(keysModule, "create"));
  keys.command("list").description("list a tenant's keys").addOption(tenant()).action(lazily(keysModule, "list"));
  keys
    .command("revoke <id>")
    .description("end a key, at once")
    .addOption(tenant())
    .action(lazily(keysModule, "revoke"));

  const users = program.command("users").description("manage the people who sign in");
  const usersModule = (): Promise<typeof import("./commands/users.ts")> => import("./commands/users.ts");
  users
    .command("invite")
    .description("print a link by which one person can join a tenant")
    .addOption(tenant())
    .addOption(new Option("--role <role>", "what they may do").choices(["admin", "member"]).default("member"))
    .option("--email <address>", "only this address may use it")
    .action(lazily(usersModule, "invite"));
  users.command("list").description("list a tenant's users").addOption(tenant()).action(lazily(usersModule, "list"));
  users
    .command("remove <id>")
    .description("remove a user, with their keys and sessions")
    .addOption(tenant())
    .action(lazily(usersModule, "remove"));
  users.command("link").description("print a link that signs the local user in").action(lazily(usersModule, "link"));
  users
    .command("reset <email>")
    .description("clear a password, and print a link that signs its user in")
    .action(lazily(usersModule, "reset"));

  const tenants = program.command("tenants").description("manage tenants and their plans");
  const tenantsModule = (): Promise<typeof import("./commands/tenants.ts")> => import("./commands/tenants.ts");
  tenants.command("list").description("list tenants").action(lazily(tenantsModule, "list"));
  tenants
    .command("plan <tenant> <plan>")
    .description("put a tenant on a plan")
    .action(lazily(tenantsModule, "changePlan"));
}

export const clientNames = [
  "claude-code",
  "claude-desktop",
  "cursor",
  "codex",
  "gemini",
  "vscode",
  "windsurf",
  "mcp-remote",
] as const;

/** The commands that connect an MCP client, or find out why one doesn't. */
export function addClientCommands(program: Command): void {
  program
    .command("mcp")
    .description("serve MCP over standard input and output")
    .addOption(toolsets())
    .action(lazily(() => import("./commands/mcp.ts"), "mcp"));
  program
    .command("connect")
    .description("print an MCP client's configuration")
    .addArgument(new Argument("<client>").choices(clientNames))
    .addOption(new Option("--url <url>", "a server, rather than this machine").env("RUNASSAY_URL"))
    .option("--with-key", "use an API key, rather than signing in with a browser")
    .option("--ssh <host>", "run the bridge on that host, which holds the address and the key")
    .option("--wsl [distribution]", "for a Windows client, with runassay inside WSL")
    .option("--windows", "for a Windows client, with runassay installed there by npm")
    .addOption(toolsets())
    .action(lazily(() => import("./commands/connect.ts"), "connect"));
  program
    .command("doctor")
    .description("check the set-up, and print a report that is safe to share")
    .option("--strict", "fail on a warning too")
    .action(lazily(() => import("./commands/doctor.ts"), "doctor"));
  program
    .command("smoke")
    .description("start an MCP server over stdio, and see that it lists its tools")
    .option("--command <line>", "the server, as a shell would start it (default: runassay mcp)")
    .option("--timeout-seconds <seconds>", "give up after this long", wholeNumber, 10)
    .option("--expected-tool <name...>", "a tool that must be listed (default: the core ones)")
    .action(lazily(() => import("./commands/smoke.ts"), "smoke"));
}
