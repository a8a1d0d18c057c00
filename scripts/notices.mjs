import { readdirSync, readFileSync } from "node:fs";

const read = (path) => readFileSync(path, "utf8");

/** The licences of the libraries that an esbuild metafile shows to be bundled. */
export function notices(metafile) {
  const bundled = new Set(
    Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  return [...bundled]
    .toSorted((a, b) => a.localeCompare(b))
    .map((folder) => {
      const { name, version, license } = JSON.parse(read(`${folder}/package.json`));
      const files = readdirSync(folder, { withFileTypes: true }).filter(
        (file) => file.isFile() && /^(licen[cs]e|notice)/i.test(file.name),
      );
      return [`==== ${name} ${version} (${license}) ====`, ...files.map((file) => read(`${folder}/${file.name}`))].join(
        "\n\n",
      );
    })
    .join("\n\n");
}
