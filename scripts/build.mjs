// Bundles the command line with its libraries, which makes it quick to install and to start.
// Only `dependencies` stay outside: packages that load native code or files from beside themselves.
// This runs as npm's `prepare`, so it must work under Node 20.
import { execSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";

// A global install from git prepares the package without its development dependencies.
if (!existsSync("node_modules/esbuild")) execSync("npm ci --global=false --include=dev --ignore-scripts");
const { build } = await import("esbuild");

const outdir = "services/cli/dist";
const read = (path) => readFileSync(path, "utf8");

rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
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

const bundled = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const notices = [...bundled]
  .toSorted((a, b) => a.localeCompare(b))
  .map((folder) => {
    const { name, version, license } = JSON.parse(read(`${folder}/package.json`));
    const files = readdirSync(folder, { withFileTypes: true }).filter(
      (file) => file.isFile() && /^(licen[cs]e|notice)/i.test(file.name),
    );
    return [`==== ${name} ${version} (${license}) ====`, ...files.map((file) => read(`${folder}/${file.name}`))].join(
      "\n\n",
    );
  });
writeFileSync(`${outdir}/THIRD_PARTY_NOTICES.txt`, notices.join("\n\n"));
