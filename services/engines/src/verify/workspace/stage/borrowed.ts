import { existsSync, lstatSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { foldersOf } from "@runassay/core";
import { isWithin, trustedJson } from "@runassay/mesh";
import { stampOf } from "../../../sandbox/search-path.ts";
import type { Site } from "../site.ts";
import type { Volume } from "./stage.ts";

/**
 * Says whether a path of the checkout may be lent to a tree: only where the tree has nothing of its
 * own, and no link or file of the tree is on the way, which would lead a mount elsewhere.
 */
export function isVacant(path: string, { layers, files = new Map() }: Volume): boolean {
  const written = [...files].flatMap(([name, file]) => (file ? [name] : []));
  if (written.some((name) => isWithin(name, path) || isWithin(path, name))) return false;
  const kindOf = (layer: string, name: string): boolean | undefined =>
    lstatSync(join(layer, name), { throwIfNoEntry: false })?.isDirectory();
  return layers.every(
    (layer) =>
      [...foldersOf(path), path].every((name) => kindOf(layer, name) !== false) &&
      !(kindOf(layer, path) && readdirSync(join(layer, path)).length > 0),
  );
}

/** Changes when a package manager changes the dependency, but not when a test runner's cache does. */
export function dependencyStamps(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [stampOf(path)];
  return readdirSync(path)
    .filter((name) => !/^\.(cache|vite.*|tmp)$/.test(name))
    .map((name) => stampOf(join(path, name)));
}

/** The downloaded Go modules and crates of the checkout's user, by their places in the sandbox's home. */
export function packageStores({ job: { env }, host, scratch }: Site): [from: string, path: string][] {
  if (!host.checkout?.packageStores) return [];
  const home = env.HOME ?? homedir();
  const cargo = env.CARGO_HOME ?? join(home, ".cargo");
  const stores: [string, string][] = [
    [env.GOMODCACHE ?? join(env.GOPATH?.split(":")[0] ?? join(home, "go"), "pkg/mod"), "go/pkg/mod"],
    [join(cargo, "registry"), ".cargo/registry"],
    [join(cargo, "git"), ".cargo/git"],
  ];
  // Crates lie under their mirror's name, so Cargo must know of the mirror, but of no password.
  const settings = existsSync(join(cargo, "config.toml")) ? readFileSync(join(cargo, "config.toml"), "utf8") : "";
  const tables = settings.match(/^\[(source|registries)\.[^]*?(?=^\[|$(?![^]))/gm)?.join("");
  if (tables) {
    const lines = tables.split("\n").filter((line) => /^(\[|\s*(replace-with|registry|index)\s*=[^@]*$)/.test(line));
    const file = join(scratch.folder(), "config.toml");
    writeFileSync(file, lines.join("\n"));
    stores.push([file, ".cargo/config.toml"]);
  }
  return stores.filter(([from]) => existsSync(from));
}

function readEach(folders: string[], fileOf: (name: string) => string | false): string[] {
  return folders
    .flatMap((folder) => readdirSync(folder).map((name) => [folder, fileOf(name)] as const))
    .flatMap(([folder, file]) =>
      file && existsSync(join(folder, file)) ? [readFileSync(join(folder, file), "utf8")] : [],
    );
}

function inTree(paths: string[], root: string): string[] {
  return [...new Set(paths.filter((path) => isWithin(path, root)).map((path) => relative(root, path)))];
}

/** The tree's projects that pip has installed as copies, which would hide the code under test. */
export function copiedProjects(sitePackages: string[], root: string): string[] {
  const folders = readEach(sitePackages, (name) => name.endsWith(".dist-info") && `${name}/direct_url.json`).flatMap(
    (text) => {
      try {
        const { url, dir_info: info } = trustedJson<{ url: string; dir_info?: { editable?: boolean } }>(text);
        return info && !info.editable ? [fileURLToPath(url)] : [];
      } catch {
        // Not the record of a local folder.
        return [];
      }
    },
  );
  return inTree(
    folders.flatMap((folder) => [join(folder, "src"), folder]),
    root,
  );
}

/** The folders of the checkout that editable installs name by their absolute paths. */
export function editableRoots(sitePackages: string[], root: string): string[] {
  const listed = readEach(sitePackages, (name) => name.endsWith(".pth") && name).flatMap((text) => text.split(/\r?\n/));
  const mapped = readEach(sitePackages, (name) => /^_+editable.*\.py$/.test(name) && name).flatMap((text) =>
    Array.from(text.matchAll(/['"](\/[^'"\n]+)['"]/g), ([, path = ""]) => dirname(path)),
  );
  return inTree([...listed, ...mapped], root);
}
