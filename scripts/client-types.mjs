// Writes the declarations of `runassay/client` beside its bundle. The package has no dependency to
// take types from, so core's and zod's go along. This runs in npm's `prepare`, under Node 20 too.
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

const out = "services/cli/dist/client/types";
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "scripts/client-types.json"], {
  stdio: "inherit",
});

const places = { "@runassay/core": `${out}/core/src/index.js`, zod: `${out}/zod/index.js` };
for (const name of readdirSync(out, { recursive: true }).filter((each) => each.endsWith(".d.ts"))) {
  const path = join(out, name);
  const text = readFileSync(path, "utf8").replace(
    /"(@runassay\/core|zod)"/g,
    (_, library) => `"./${relative(dirname(path), places[library]).replaceAll("\\", "/")}"`,
  );
  writeFileSync(path, text);
}

for (const part of ["index.d.ts", "v4/classic", "v4/core", "v4/locales"]) {
  const filter = (path) => path.endsWith(".d.ts") || statSync(path).isDirectory();
  cpSync(`node_modules/zod/${part}`, `${out}/zod/${part}`, { recursive: true, filter });
}
