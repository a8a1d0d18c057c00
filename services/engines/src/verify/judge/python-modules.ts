import { posix } from "node:path";
import { importsOf } from "../trees/imports.ts";
import type { Split } from "../trees/split.ts";
import { looksLikeTests, stemOf, subjectOf, testFileName } from "../trees/test-paths.ts";
import type { Tree } from "../trees/tree.ts";
import type { Owner } from "./missing.ts";

const listsPackages =
  /(^|\/)(pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile|environment\.ya?ml|requirements[^/]*\.(txt|in)|requirements\/[^/]+)$/;
const projectName = /^[ \t]*name *= *["']?([\w.-]+)/m;
const normal = (name: string): string => name.toLowerCase().replaceAll(/[.-]/g, "_");

/** The names of a tree's Python modules and packages, wherever they lie. */
const modulesOf = (paths: string[]): Set<string> =>
  new Set(
    paths.filter((path) => path.endsWith(".py")).flatMap((path) => [stemOf(path), ...path.split("/").slice(0, -1)]),
  );

async function packaging(base: Tree): Promise<{ projects: Set<string>; requirements: string }> {
  const projects = new Set<string>();
  let requirements = "";
  for (const path of base.paths().filter((each) => listsPackages.test(each))) {
    const text = await base.text(path);
    projects.add(normal(projectName.exec(text)?.[1] ?? ""));
    requirements += normal(text.replace(projectName, "").replaceAll(/^.*(py.modules|packages) *=.*/gm, ""));
  }
  return { projects, requirements };
}

/**
 * Says whose a missing top-level module is. Its name alone could be any package's, so it is the project's only if
 * the project bears that name, or a test file does and tests nothing else.
 */
export async function topLevelModules({ base, patched }: Split): Promise<(name: string) => Owner> {
  const paths = base.paths();
  const [present, written] = [modulesOf(paths), modulesOf(patched.paths())];
  const source = modulesOf(paths.filter((path) => !looksLikeTests(path)));
  const { projects, requirements } = await packaging(base);
  const compiles = paths.some((path) => /\.(pyx|c|cc|cpp|rs)$/.test(path));

  const testsOnlyIt = new Map<string, boolean>();
  for (const path of paths.filter((each) => posix.extname(each) === ".py" && testFileName.test(each))) {
    if (present.has(subjectOf(path))) continue;
    const imported = importsOf(await base.text(path), "python").map(
      (statement) => / ([\w.]\w*)/.exec(statement.trim())?.[1] ?? "",
    );
    if (imported.includes(subjectOf(path)))
      testsOnlyIt.set(subjectOf(path), !imported.some((name) => source.has(name) || name.startsWith(".")));
  }

  return (name) => {
    if (present.has(name) || name.startsWith("_")) return "environment";
    const isProject = projects.has(normal(name));
    // A package's name often wraps its module's, as "PyYAML" and "python-dateutil" do.
    if (!isProject && requirements.includes(normal(name))) return "environment";
    if (written.has(name)) return "unknown";
    if (isProject || testsOnlyIt.get(name)) return compiles ? "unknown" : "project";
    return testsOnlyIt.has(name) ? "unknown" : "environment";
  };
}
