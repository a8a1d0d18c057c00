// Bundles the command line. It runs as npm's `prepare`, so it must work under Node 20.
import { execSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";

// A global install from git prepares the package without its development dependencies.
if (!existsSync("node_modules/esbuild")) execSync("npm ci --global=false --include=dev --ignore-scripts");
const { build } = await import("esbuild");

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
// Every command loads these, and finding their hundreds of files takes longer than running them.
const bundled = ["commander", "kysely", "zod"];

const outdir = "services/cli/dist";
rmSync(outdir, { recursive: true, force: true });
await build({
  entryPoints: ["services/cli/src/main.ts"],
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node24",
  external: Object.keys(dependencies).filter((name) => !bundled.includes(name)),
});
