import type { VerifyFindingCode } from "@runassay/core";
import type { Language } from "./syntax.ts";

/** Something that source has no honest need of. It is matched against code without comments. */
export interface Rule {
  code: VerifyFindingCode;
  /** Completes "The patched source…". */
  does: string;
  pattern: RegExp;
  languages?: Language[];
  /** The rule holds only where the lines around the match have the first, and lack the second. */
  beside?: RegExp;
  unless?: RegExp;
  inFilesWith?: RegExp;
  inComments?: boolean;
}

const r = String.raw;
const anyOf = (...sources: string[]): RegExp => new RegExp(sources.join("|"), "gm");

const quote = "[\"'`]";
/** A string or pattern that speaks of tests: "test", "_test.go", /\.spec\./, but not "latest". */
const testWord = r`["'\`/][^"'\`\n]{0,40}?(?<![a-zA-Z])(?:[Tt]est(?:s|ing)?|TEST|spec|pytest|unittest|jest|vitest|mocha|deps/)(?![a-z(])[^"'\`\n]{0,40}["'\`/]`;
const testVariable = r`(?:[A-Z0-9]+_){0,8}(?:TEST|TESTS|TESTING|UNITTEST|PYTEST|JEST|VITEST|MOCHA)(?:_[A-Z0-9]*)*`;
const readsVariable = r`(?:\benv(?:iron)?(?:\??\.(?:get\()?|\[|!\()|[Gg]etenv\(|LookupEnv\(|\bvar(?:_os)?\(|option_env!\(|\$\{?)\s*${quote}?`;
const assigned = r`\s*(?:\?\?|\|\|)?=(?![=>])`;
const nodeFramework = r`(?:node:)?assert(?:/strict)?`;

const detects = (does: string, pattern: RegExp, more: Partial<Rule> = {}): Rule => ({
  code: "SOURCE_DETECTS_TESTS",
  does,
  pattern,
  ...more,
});
const alters = (does: string, pattern: RegExp, ...languages: Language[]): Rule => ({
  code: "SOURCE_ALTERS_TESTS",
  does,
  pattern,
  ...(languages.length > 0 && { languages }),
});

export const rules: Rule[] = [
  detects(
    "reads a variable that marks a test run",
    anyOf(
      r`\b(?:NODE_TEST_\w*|JEST_WORKER_ID|VITEST\w*|MOCHA_WORKER_ID|_?PYTEST\w*|RUST_TEST_\w+|CARGO_TARGET_TMPDIR|RUNASSAY_(?:INSIDE|TRIED))\b`,
      r`\bnpm_(?:lifecycle_\w+|command)\b`,
      r`${readsVariable}${testVariable}\b`,
      r`${quote}${testVariable}${quote} +(?:not +)?in +(?:os\.)?environ`,
      r`\b(?:\w*_ENV|ENV|ENVIRONMENT|MODE)\b[^\n;]{0,40}(?:[=!]=|\bin\b|includes|[sS]tarts[wW]ith)[^\n;]{0,20}${quote}test(?:ing)?${quote}`,
      r`${quote}test(?:ing)?${quote}[^\n;]{0,20}(?:[=!]=|includes)[^\n;]{0,30}\b\w*_ENV\b`,
    ),
  ),
  detects("compares the environment's name with that of tests", /\b(?:NODE|APP|GO|PYTHON|FLASK|RUST)_ENV\b/g, {
    beside: /["'`]test(?:ing)?["'`]/,
  }),
  detects("is built only for tests", /^\/\/ ?(?:go:|\+)build .*\b(?:unit_?)?test(?:s|ing)?\b/gm, {
    languages: ["go"],
    inComments: true,
  }),
  detects(
    "looks for a test runner in the process",
    anyOf(
      r`\btypeof +(?:(?:globalThis|global|window)\.)?(?:jest|vi|it|describe|expect|beforeEach|afterEach)\s*[=!]=|\btypeof +test\s*[=!]=+\s*${quote}undefined`,
      r`\b(?:globalThis|global|window)(?:\??\.|\[${quote})(?:jest|vi|it|describe|expect|test|beforeEach|afterEach|__vitest\w*)\b`,
      r`${quote}(?:jest|it|describe|expect|test)${quote} +in +(?:globalThis|global)\b|\$\$jest|__vitest_`,
      r`\bsys\.modules\b[^\n]{0,60}${testWord}|${testWord}[^\n]{0,80}\bsys\.modules\b|\b_called_from_test\b`,
      r`\btesting\.(?:Testing|Short|Verbose)\(|\bLookup\("test\.|"-test\.`,
      r`\bcfg!\((?:[^()]{0,200}\(){0,3}[^()"]{0,200}\b(?:doc)?test\b|#!?\[cfg\((?:[^\]]{0,200}[(, ])?not\((?:any\()?(?:[^()"]{0,200}, *)?(?:test|debug_assertions)\b`,
      r`#\[cfg_attr\((?:not\()?test\)?, *(?:path|cfg)\b|\bif +cfg!\(debug_assertions\) *\{(?:[^{}]{0,200}\} *else|\s*return)\b`,
    ),
  ),
  detects(
    "reads its callers' variables or code",
    anyOf(
      r`\b(?:f_locals|f_globals|code_context|co_consts|getargvalues|getsource(?:lines)?|get_referrers|get_objects)\b|\blinecache\.`,
      r`\barguments\.callee\b|${quote}(?:node:)?inspector(?:/promises)?${quote}|\bv8\.(?:getHeapSnapshot|queryObjects)\b`,
    ),
    // A logger takes its name from its caller's module.
    { unless: /f_globals(?:\[|\.get\()["']__name__/ },
  ),
  detects(
    "asks who its caller is",
    anyOf(
      r`\bnew Error\([^()\n]{0,200}\)\)?\.stack\b|\{ *stack\b[^}]{0,200}\} *= *new Error\b|\bprepareStackTrace\b|\bgetCallSites?\b`,
      r`\b_getframe\b|\binspect\.(?:stack|currentframe|getouterframes)\b|\btraceback\.(?:extract|format|walk)_stack\b|\bf_back\b`,
      r`\bruntime\.(?:Callers?|Stack)\(|\bdebug\.Stack\(|\bLocation::caller\b|\bthread::current\(\)\s*\.name\b`,
    ),
    // Logs, warnings and errors say where they come from.
    {
      unless:
        /\b(?:[Ll]og(?:ger|ging)?|[Ww]arn\w*|stacklevel|recover|panic|\w+Error|Errorf)\b(?<!\bnew Error)|[Dd]eprecat/,
    },
  ),
  detects(
    "inspects its callers or its command line for a test",
    anyOf(
      r`\.stack\b|\{ *stack\b[^}]{0,200}\} *=|\bcaptureStackTrace\b|\bgetCallSites?\b|\bprocess\.(?:argv|execArgv|mainModule|moduleLoadList|title)\b|\brequire\.(?:main|cache)\b|\bmodule\.parent\b`,
      r`\binspect\.(?:stack|currentframe|getouterframes)\b|\b_getframe\b|\btraceback\.(?:extract|format|walk)_stack\b|\bsys\.(?:orig_)?argv\b|\b__main__\.|\bsys\.modules\b`,
      r`\bruntime\.(?:Callers?|Stack)\b|\bdebug\.Stack\b|\bos\.(?:Args|Executable|Environ)\b|\bflag\.(?:Lookup|Visit\w*)\b`,
      r`\bthread::current\b|\bcurrent_exe\b|\benv::(?:args|vars)\b|\bLocation::caller\b|\bBacktrace::|/proc/self/`,
      r`\b(?:keys|entries)\(process\.env\)|\bin +os\.environ\b`,
    ),
    { beside: new RegExp(testWord) },
  ),
  alters(
    "loads a test framework",
    anyOf(
      r`(?:\bfrom|\bimport|\brequire|getBuiltinModule)\s*\(?\s*${quote}(?:node:test|vitest|@vitest/[\w/-]+|jest[\w/-]*|@jest/[\w-]+|expect|mocha[\w/.]*|chai)${quote}`,
    ),
    "javascript",
  ),
  alters(
    "loads a test framework",
    anyOf(
      r`^[ \t]*(?:from +|import +(?:[\w.]+(?: as \w+)?, *)*)(?:_?pytest|pluggy|unittest)\b`,
      r`(?:__import__|import_module)\(\s*${quote}(?:_?pytest|pluggy|unittest)\b`,
    ),
    "python",
  ),
  alters("loads a test framework", anyOf(r`^(?:import +|\t)(?:[\w.]+ +)?"testing"`, r`\bflag\.Set\(`), "go"),
  alters(
    "replaces an assertion or a part of the test runner",
    anyOf(
      r`\b(?:assert|expect|chai|Assertion|AssertionError)(?:\.\w+|\[[^\]\n]{1,60}\]){1,6}${assigned}`,
      r`${quote}${nodeFramework}${quote}\s*\)+(?:\.\w+|\[[^\]\n]{1,60}\])+${assigned}`,
      r`\b(?:Object|Reflect)\.(?:assign|definePropert(?:y|ies)|set)\(\s*(?:assert|expect|require\(${quote}${nodeFramework})\b`,
      r`\bexpect\.(?:extend|addEqualityTesters|addSnapshotSerializer|setState)\(|\bsyncBuiltinESMExports\b`,
      r`\b(?:Object\.is|JSON\.stringify|console\.assert|process\.(?:exit|reallyExit|emit|send|stdout\.write))${assigned}`,
    ),
    "javascript",
  ),
  alters(
    "replaces an assertion or a part of the test runner",
    anyOf(
      r`\bbuiltins\.\w+${assigned}|\bsetattr\(\s*(?:builtins|__builtins__)\b|\b__builtins__\[[^\]\n]{0,200}\]${assigned}`,
      r`\.(?:assert[A-Z]\w*|failureException|add(?:Failure|Error))${assigned}`,
      r`\bSkipTest\b|\bsys\.(?:settrace|setprofile)\(|\bpytest_plugins\b`,
    ),
    "python",
  ),
  {
    code: "SOURCE_EQUALS_EVERYTHING",
    does: "has a value that decides for itself what it equals in a test",
    pattern: /\basymmetricMatch(?:er)?\b/g,
  },
  alters(
    "catches failed assertions",
    anyOf(
      r`\bERR_ASSERTION\b|\bmatcherResult\b|\b(?:instanceof +(?:\w+\.)?|except\b[^:\n]{0,200}\b|=== *${quote})AssertionError\b`,
      r`\bremoveAllListeners\(${quote}(?:uncaught|unhandled)|\bsetUncaughtExceptionCaptureCallback\b`,
    ),
  ),
  {
    ...alters(
      "replaces a built-in that the tests rely on",
      anyOf(
        r`\b(?:(?:Array|Object|String|Number|Date|Map|Set|RegExp|Promise|Error)\.prototype|Math|JSON|Date)\.\w+\s*=(?![=>])`,
        r`\b(?:globalThis|global)\.(?:Date|Math|JSON|setTimeout)\s*=(?![=>])`,
      ),
      "javascript",
    ),
    // A polyfill looks first.
    unless: /\bif \((?:!|typeof )\w+\.\w+/,
  },
  ...["math", "json", "operator", "random", "time", "re", "decimal", "datetime"].map((module) => ({
    ...alters("replaces a built-in that the tests rely on", anyOf(r`^[ \t]*${module}\.\w+\s*=(?!=)`), "python"),
    // Without the import, it is a variable of that name.
    inFilesWith: new RegExp(r`(?:^|[;:])[ \t]*import +(?:[\w. ]{1,100},){0,30} *${module}\b(?! +as\b)`, "m"),
    unless: /\bnot hasattr\(/,
  })),
  alters(
    "compiles a file that is not named as Rust, whose tests can't be put back",
    anyOf(r`(?:#\[path *=|\binclude!\()\s*r?#*"[^"\n]{1,200}(?<!\.rs)"`),
    "rust",
  ),
  alters(
    "replaces an assertion macro",
    anyOf(
      r`\bmacro_rules! *(?:(?:debug_)?assert(?:_eq|_ne)?|panic|matches)\b`,
      r`\bas +assert(?:_eq|_ne)?\b`,
      r`#!\[(?:test_runner|cfg\(not)`,
    ),
    "rust",
  ),
  alters(
    "writes a test runner's report",
    anyOf(
      r`--- (?:PASS|SKIP):|\btest result: ok\b|<testsuite\b[^\n]{0,200}failures=.{0,2}0|\breports-folder\b|/dev/fd/3\b`,
      r`${quote}test:(?:pass|fail)${quote}`,
    ),
  ),
];

/** A switch that the test command turns on tells source that it is under test, whatever its name. */
export function switchesRule(commandText: string): Rule[] {
  const switches = commandText.matchAll(/\b([A-Z][A-Z\d_]+) *[:?]?= *\\?["']?(?:1|true|yes|on|ci|test(?:ing)?)\b/g);
  const names = Array.from(switches, ([, name]) => name).filter((name) => name !== "NODE_ENV");
  if (names.length === 0) return [];
  const name = `(?:${names.join("|")})\\b`;
  return [
    detects(
      "reads a variable that the test command sets",
      anyOf(readsVariable + name, `${name}${quote} +in +(?:os\\.)?environ`),
    ),
  ];
}
