import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { repository } from "./folders.ts";

/** A Run of `deploy/examples`. */
export const exampleNamed = (name: string) =>
  parse(readFileSync(join(repository, `deploy/examples/${name}.yaml`), "utf8"));
