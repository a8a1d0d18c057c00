// Bundles the command line with its libraries, which makes it quick to install and to start.
// Only `dependencies` stay outside: packages that load native code or files from beside themselves.
// Vite builds the console meanwhile.
// This runs as npm's `prepare`, so it must work under Node 20.
import { execSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { notices } from "./notices.mjs";

// A global install from git prepares the package without its development dependencies.
if (!existsSync("node_modules/esbuild")) execSync("npm ci --global=false --include=dev --ignore-scripts");
const { build } = await import("esbuild");

const outdir = "services/cli/dist";
const read = (path) => readFileSync(path, "utf8");

rmSync(outdir, { recursive: true, force: true });
const commandLine = build({
  entryPoints: ["services/cli/src/main.ts"],
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node24",
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: "none",
  metafile: true,
  external: Object.keys(JSON.parse(read("package.json")).dependencies ?? {}),
  // CommonJS libraries reach Node's own modules by `require`.
  banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
});

// Vite would follow a NODE_ENV of "test" or "development", and ship React's slow build.
process.env.NODE_ENV = "production";
const [{ metafile }] = await Promise.all([
  commandLine,
  import("vite").then((vite) => vite.build({ configFile: "services/console/vite.config.mjs", configLoader: "native" })),
]);
writeFileSync(`${outdir}/THIRD_PARTY_NOTICES.txt`, notices(metafile));

// `runassay/client`, for Node and browsers alike.
await build({
  entryPoints: ["services/edge/src/client-package.ts"],
  outfile: `${outdir}/client/index.js`,
  bundle: true,
  format: "esm",
  target: "es2023",
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: "none",
});
