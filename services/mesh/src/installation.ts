import { fileURLToPath } from "node:url";
import manifest from "../../../package.json" with { type: "json" };

export const version: string = manifest.version;

/**
 * The path of a file that ships with the package, from the package's root. The bundle in
 * `services/cli/dist` lies as deep as this file, so the same steps lead there from both.
 */
export function packagePath(path: string): string {
  return fileURLToPath(new URL(`../../../${path}`, import.meta.url));
}
