import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { isWithin } from "@runassay/mesh";
import { type Mount, systemMounts } from "./mounts.ts";

/** A folder that holds one of these is a toolchain's own: a venv, conda, Node, Python, Rust, Go, a JDK, Ruby. */
const installationMarks = [
  "pyvenv.cfg",
  "conda-meta",
  "lib/node_modules",
  "include/node",
  "bin/python3-config",
  "lib/rustlib",
  "pkg/tool",
  "lib/jvm.cfg",
  "lib/ruby",
];

/** Where an installation may keep a registry's password. */
const installationSecrets = ["etc/npmrc", "pip.conf", ".condarc", "conda-meta/state", "etc/conda", "envs"];

function ancestorsOf(path: string): string[] {
  return path === "/" ? [] : [path, ...ancestorsOf(dirname(path))];
}

interface Marks {
  isHomebrew: boolean;
  isInstallation: boolean;
}

/** Gathers the least of the machine that a sandbox must see for some programs to work. */
export class Exposure {
  readonly #mounts = new Map(systemMounts().map((mount) => [mount.at, mount]));
  readonly #private: string[];
  readonly #marks = new Map<string, Marks>();
  /** The toolchain folders that were found, outside the system's. */
  readonly installations = new Set<string>();

  /** No folder that is or holds one of `privateFolders` is ever shown whole. */
  constructor(privateFolders: string[]) {
    this.#private = privateFolders.filter(existsSync).map((folder) => realpathSync(folder));
  }

  /** Shows a file or folder, and each link on the way to it. Gives its real path, if it exists. */
  show(path: string): string | undefined {
    const real = this.#resolve(path);
    if (real) this.#mounts.set(real, { kind: "read", at: real, from: real });
    return real;
  }

  /** Shows the installation that a path belongs to, or else, if it is a file, only that. */
  showInstalled(path: string): string | undefined {
    const real = this.#resolve(path);
    if (real && !this.#showInstallationOf(real) && lstatSync(real).isFile()) this.show(real);
    return real;
  }

  get mounts(): Mount[] {
    const all = [...this.#mounts.values()];
    const shown = all.filter((mount) => mount.kind === "read").map((mount) => mount.at);
    const isCovered = (path: string): boolean => shown.some((folder) => path !== folder && isWithin(path, folder));
    const secrets = [...this.installations, "/usr", "/usr/local"]
      .flatMap((folder) => installationSecrets.map((name) => join(folder, name)))
      .filter((path) => ![...this.installations].some((folder) => isWithin(folder, path)));
    const hidden = [...secrets, ...this.#private.filter(isCovered)].flatMap((at): Mount[] => {
      const stats = existsSync(at) ? lstatSync(at) : undefined;
      if (stats?.isDirectory()) return [{ kind: "hide", at }];
      return stats?.isFile() ? [{ kind: "read", at, from: "/dev/null" }] : [];
    });
    const outermost = hidden.filter(({ at }) => !hidden.some((other) => other.at !== at && isWithin(at, other.at)));
    return [...all.filter((mount) => !isCovered(mount.at)), ...outermost];
  }

  #showInstallationOf(path: string): boolean {
    if (this.#isSystem(path)) return true;
    const folders = ancestorsOf(path).filter((folder) => !this.#private.some((other) => isWithin(other, folder)));
    const found =
      // Homebrew's programs link to libraries all over its prefix.
      folders.find((folder) => this.#marksOf(folder).isHomebrew) ??
      folders.find((folder) => this.#marksOf(folder).isInstallation) ??
      folders.findLast((folder) => basename(folder) === "node_modules");
    if (!found) return false;
    if (this.installations.has(found)) return true;
    this.installations.add(found);
    this.#mounts.set(found, { kind: "read", at: found, from: found });
    // A venv's interpreter is a link to another installation.
    this.showInstalled(join(found, "bin/python"));
    return true;
  }

  /** Most programs share their folders, so each is looked at once. */
  #marksOf(folder: string): Marks {
    const has = (mark: string): boolean => existsSync(`${folder}/${mark}`);
    const marks = this.#marks.get(folder) ?? { isHomebrew: has("Cellar"), isInstallation: installationMarks.some(has) };
    this.#marks.set(folder, marks);
    return marks;
  }

  #isSystem(path: string): boolean {
    return /^\/(usr|s?bin|lib\w*|etc|nix|snap)(\/|$)/.test(path) && !path.startsWith("/etc/");
  }

  /** As realpath, noting each link that it passes. */
  #resolve(path: string): string | undefined {
    if (!existsSync(path)) return undefined;
    const parts = path.split("/");
    let real = "/";
    for (let part = parts.shift(); part !== undefined; part = parts.shift()) {
      const next = join(real, part);
      if (!lstatSync(next).isSymbolicLink()) {
        real = next;
        continue;
      }
      const target = readlinkSync(next);
      if (!this.#mounts.has(next)) this.#mounts.set(next, { kind: "link", at: next, target });
      this.#showInstallationOf(real);
      parts.unshift(...target.split("/"));
      if (isAbsolute(target)) real = "/";
    }
    return real;
  }
}
