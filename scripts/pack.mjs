// Packs the stdio bridge for Claude Desktop: node scripts/pack.mjs OUT.mcpb [SERVER_URL]
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import project from "../package.json" with { type: "json" };
import { notices } from "./notices.mjs";

const [out = "runassay.mcpb", url] = process.argv.slice(2);

/** What the user is asked at installation, by the variable that gets it. */
const settings = {
  RUNASSAY_URL: { title: "Server", description: "Such as https://runassay.example.com", required: true, default: url },
  RUNASSAY_API_KEY: { title: "API key", description: "Make one in the console.", required: true, sensitive: true },
  RUNASSAY_TOOLSETS: { title: "Tool sets", description: "Such as runs,math. Empty gives the usual ones." },
  RUNASSAY_MCP_PROVIDER: { title: "Model provider", description: "Only to use your own model key, such as openai." },
  RUNASSAY_MCP_PROVIDER_MODEL: { title: "Model", description: "That provider's model." },
  RUNASSAY_MCP_PROVIDER_API_KEY: { title: "Model key", description: "Sent only with submissions.", sensitive: true },
};

const manifest = {
  manifest_version: "0.3",
  name: project.name,
  version: project.version,
  description: project.description,
  license: project.license,
  author: { name: "The runassay authors" },
  server: {
    type: "node",
    entry_point: "bridge.mjs",
    mcp_config: {
      command: "node",
      args: ["${__dirname}/bridge.mjs"],
      env: Object.fromEntries(Object.keys(settings).map((name) => [name, `\${user_config.${name}}`])),
    },
  },
  tools_generated: true,
  user_config: Object.fromEntries(Object.entries(settings).map(([name, ask]) => [name, { type: "string", ...ask }])),
  compatibility: { runtimes: { node: ">=20.18" } },
};

using folder = mkdtempDisposableSync(join(tmpdir(), "runassay-pack-"));
const { metafile } = await build({
  entryPoints: ["services/cli/src/desktop.ts"],
  outfile: join(folder.path, manifest.server.entry_point),
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  minifyWhitespace: true,
  legalComments: "none",
  metafile: true,
});
writeFileSync(join(folder.path, "manifest.json"), JSON.stringify(manifest, undefined, 2));
writeFileSync(join(folder.path, "THIRD_PARTY_NOTICES.txt"), notices(metafile));
copyFileSync("LICENSE", join(folder.path, "LICENSE"));
// It validates the manifest first.
execFileSync("node_modules/.bin/mcpb", ["pack", folder.path, out], { stdio: "inherit" });
