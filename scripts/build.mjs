// Bundles the command line. It runs as npm's `prepare`, so it must work under Node 20.
import { execSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";

// A global install from git prepares the package without its development dependencies.
if (!existsSync("node_modules/esbuild")) execSync("npm ci --global=false --include=dev --ignore-scripts");
const { build } = await import("esbuild");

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
  external: Object.keys(JSON.parse(readFileSync("package.json", "utf8")).dependencies),
});
