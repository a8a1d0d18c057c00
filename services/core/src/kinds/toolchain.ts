/** The programs that give a toolchain away, and the files that mark a project of its language. */
const toolchains = [
  { name: "go", programs: /^(go|gotestsum|ginkgo)$/, markers: /(^|\/)go\.(mod|work)$/, code: /\.go$/ },
  { name: "rust", programs: /^(cargo|rustc)$/, markers: /(^|\/)Cargo\.toml$/, code: /\.rs$/ },
  {
    name: "python",
    programs: /^(python[\d.]*|pip[\d.]*|py\.?test|tox|nox|uv|poetry|pipenv|hatch|pdm|coverage)$/,
    markers: /(^|\/)(pyproject\.toml|setup\.(py|cfg)|pytest\.ini|requirements[^/]*\.txt)$/,
    code: /\.py$/,
  },
  {
    name: "node",
    programs: /^(node|npm|npx|yarn|pnpm|corepack|tsx|jest|vitest|mocha)$/,
    markers: /(^|\/)package\.json$/,
    code: /\.[cm]?[jt]sx?$/,
  },
];

interface Clues {
  test: string[];
  setup?: string[] | undefined;
  workdir?: string | undefined;
  patch: string;
  source: { files?: Record<string, string> | undefined };
}

const wordsOf = (script: string): string[] => script.replaceAll(/(^|\s)#.*/g, "").match(/[\w./+-]+/g) ?? [];

function byProgram(words: string[]): string | undefined {
  for (const word of words) {
    const program = word.slice(word.lastIndexOf("/") + 1);
    const found = toolchains.find(({ programs }) => programs.test(program));
    if (found) return found.name;
  }
  return undefined;
}

function byMost(paths: string[], clue: "markers" | "code"): string | undefined {
  const [best] = toolchains
    .map((toolchain) => ({ name: toolchain.name, count: paths.filter((path) => toolchain[clue].test(path)).length }))
    .toSorted((a, b) => b.count - a.count);
  return best?.count ? best.name : undefined;
}

/**
 * The toolchain that a spec needs: by the commands, then the Makefile or script that they name, then
 * the files that the patch touches, then the tree. Only inline files can be read at admission.
 */
export function inferToolchain({ test, setup = [], workdir = "", patch, source: { files = {} } }: Clues): string {
  const words = wordsOf(test.join(" "));
  const folder = workdir.replace(/\/*$/, "/").replace(/^\.?\//, "");
  const names = words.flatMap((word) =>
    word === "make" ? ["GNUmakefile", "makefile", "Makefile"] : [word.replace(/^\.\//, "")],
  );
  const scripts = [...new Set(names)]
    .flatMap((name) => (Object.hasOwn(files, folder + name) ? [files[folder + name] ?? ""] : []))
    // A Makefile's test rule says more than its other rules.
    .map((script) => `${/^(test|check)\b.*(\r?\n\t.*)*/m.exec(script)?.[0] ?? ""}\n${script}`);
  const touched = Array.from(patch.matchAll(/^\+\+\+ "?([^\t\r\n"]+)/gm), ([, path = ""]) => path);
  const inTree = Object.keys(files).filter((path) => path.startsWith(folder));
  return (
    byProgram(words) ??
    byProgram(wordsOf(scripts.join("\n"))) ??
    byMost(touched, "code") ??
    byProgram(wordsOf(setup.join(" "))) ??
    byMost([...inTree, ...touched], "markers") ??
    byMost(inTree, "code") ??
    "node"
  );
}
