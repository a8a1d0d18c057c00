import { posix } from "node:path";

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

/** The names by which the runners find test files. */
export const testFileName = anyOf(
  /[._-](test|spec|cy|e2e)\.([cm]?[jt]sx?)$/,
  /(^|\/)test(-[^/]*)?\.[cm]?[jt]s$/,
  /(^|\/)(test_[^/]*|tests?|[^/]*_tests?)\.(py|sh|rs|rb|c|cc|cpp)$/,
  /_test\.go$|Tests?\.(java|kt|cs)$|\.bats$/,
);

/** Those of them that source goes by too, such as `test-paths.ts` or `ab_test.py`. */
export const looseTestName = /(^|\/)(test[_-][^/.]*|[^/.]*[_-](tests?|spec|e2e))\.(py|[cm]?[jt]sx?)$/;

/** The name of the module that a test file is named after. */
export function subjectOf(testFile: string): string {
  return posix.basename(testFile).replaceAll(/^test[_-]|[._-](test|spec)s?\b|\.\w+$/g, "");
}

const settingsAndHelpers = anyOf(
  /(^|\/)(__tests__|__snapshots__|__mocks__|__fixtures__|testdata|node_modules|site-packages|\.cargo)\//,
  /\.(snap|snapshot|ambr|golden|pth|pyc)$|\.(dist|egg)-info\//,
  /(^|\/)(conftest|sitecustomize|usercustomize|noxfile)\.py$/,
  /(^|\/)(\.?pytest\.(ini|toml)|tox\.(ini|toml)|\.coveragerc|\.npmrc|\.yarnrc(\.yml)?|\.env\.test[^/]*|mocha\.opts)$/,
  /(^|\/)((jest|vitest|vite|ava|node)[.-]([^/]*\.)?(config|setup|workspace|projects|preset)\.[^/]+|\.mocharc\.[^/]+)$/,
  /(^|\/)(babel\.config\.[^/]+|\.babelrc[^/]*|\.swcrc)$/,
  /(^|\/)vendor\/.*(testify|gomega|go-cmp|gotest\.tools)\//,
);

export const manifest = /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml)$/;
export const makefile = /(^|\/)((GNUm|[Mm])akefile|[Jj]ustfile|Taskfile\.ya?ml)$|\.mk$/;
export const dataFile = /\.(json[l5c]?|ya?ml|toml|txt|[ct]sv|xml|html?|out|in|dat|bin|log|ini|env|expected|png|md)$/;

/** A path from `workdir`, if it lies there. In a project that lives under a folder such as "e2e", that name says nothing. */
export const localTo = (workdir: string, path: string): string =>
  workdir && path.startsWith(`${workdir}/`) ? path.slice(workdir.length + 1) : path;

/** Files for developers' tools, which are neither the product nor its tests. */
export const tooling = anyOf(
  /^((?!(src|lib)\/)[^/]*\/)*(\.[^/]*|scripts?|tools|docs?|examples?|bench\w*|hack|ci)\//,
  /(^|\/)(\.[^/]*|[^/]*\.config\.\w+|setup\.py|tasks\.py|[^/]*\.d\.ts)$/,
  makefile,
);

/** A new module of one of these names would be imported in place of the runner's own. */
const runnerModule = /(^|\/)(pytest|_pytest|pluggy|unittest|doctest|_runassay_\w+)(\.py$|\/)/;

const testFolder = /(^|\/)(tests?|specs?|e2e|([\w-]+[_-])tests?|tests?[_-][\w-]+)\//i;

/** Names that suggest a test's data or helper, and that source goes by too. */
const supportFolder =
  /(^|\/)(testing|testutils?|testhelpers?|fixtures?|golden|expected|snapshots?|mocks?|fakes?|stubs?|cases)\//i;
const supportName =
  /(^|[._-])(test(ing|utils?|helpers?|data|cases|kit|lib)?|fixtures?|golden|expected|expectations|cases|vectors|mocks?|fakes?|stubs?|harness|assertions?|asserts|matchers)([._-]|$)|^(setup|runtests?|run[_-]?checks?)(?!\.py$|\.cfg$)/i;

/** The folder that makes a path look like a test's. It is `sure` if source is never kept in such a folder. */
export function suggestiveFolder(path: string): { name: string; sure: boolean } | undefined {
  const [ofTests, ofSupport] = [testFolder.exec(path)?.[2], supportFolder.exec(path)?.[2]];
  return ofTests ? { name: ofTests, sure: true } : ofSupport ? { name: ofSupport, sure: false } : undefined;
}

/**
 * What a path alone says. `tests` is sure. A file that is `likely` belongs to the tests unless the source
 * uses it; one that is `possible` only if, besides, the tests use it.
 */
export function roleByPath(path: string, isNew: boolean): "tests" | "likely" | "possible" | undefined {
  if (testFileName.test(path) || settingsAndHelpers.test(path) || (isNew && runnerModule.test(path))) return "tests";
  if (suggestiveFolder(path)) return "likely";
  return supportName.test(posix.basename(path)) ? "possible" : undefined;
}

export function looksLikeTests(path: string): boolean {
  return roleByPath(path, false) === "tests" || suggestiveFolder(path) !== undefined;
}

/** The word by which other files name this one: its name without the extension, or its package's. */
export function stemOf(path: string): string {
  const { dir, name } = posix.parse(path);
  return dir && (/^(index|__init__|mod)$/.test(name) || path.endsWith(".go")) ? posix.basename(dir) : name;
}
