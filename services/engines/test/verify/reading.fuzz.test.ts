import * as fc from "fast-check";
import { expect, it } from "vitest";
import { fuzz, mutated } from "../../../../test/support/fuzz.ts";
import { patchCases } from "../../../../test/support/patch-cases.ts";
import { languageOf, skeletonOf, withoutComments } from "../../src/verify/reading/syntax.ts";
import { graft } from "../../src/verify/trees/regions.ts";
import { readChange } from "./patching.ts";

const pieces = [
  "/*",
  "*/",
  "//",
  "#",
  "`",
  "'",
  '"""',
  'r#"',
  "{",
  "}",
  "[",
  "(",
  "#[cfg(test)]\n",
  "#[test]\n",
  ">>> ",
  "/// ```\n",
  "[tool.pytest]\n",
  "null",
  "$&",
];
const projects = fc.constantFrom(
  ...patchCases().map(({ verify }) => ({ files: verify.source.files!, test: verify.test })),
);
/** A real project, one of its files, and that file with damage. */
const damaged = projects.chain(({ files, test }) =>
  fc
    .constantFrom(...Object.keys(files))
    .chain((path) =>
      mutated(fc.constant(files[path]), pieces).map((text) => ({ files, test, path, text: text.toWellFormed() })),
    ),
);

it("blanks comments and strings in place", () =>
  fuzz(
    300,
    fc.property(damaged, ({ path, text }) => {
      for (const blanked of [withoutComments, skeletonOf].map((blank) => blank(text, languageOf(path) ?? "other"))) {
        expect(blanked.split("\n").map(({ length }) => length)).toEqual(text.split("\n").map(({ length }) => length));
        expect(blanked.split("").every((character, at) => character === " " || character === text[at])).toBe(true);
      }
    }),
  ));

it("leaves a file as it is when it gets its own tests back", () =>
  fuzz(
    300,
    fc.property(damaged, ({ path, text }) => {
      expect(graft(path, { code: text, tests: text }, true)).toBe(text);
    }),
  ));

it("takes any patch apart, keeps the base's test files, and doubts nothing that the base has too", () =>
  fuzz(
    150,
    fc.asyncProperty(damaged, async ({ files, test, path, text }) => {
      const { split } = await readChange(files, path, text, test);
      const isTest = /\.test\.|_test\.go$|(^|\/)test_.*\.py$/.test(path);
      expect(isTest ? await split.code.text(path) : files[path]).toBe(files[path]);
      expect((await readChange({ ...files, [path]: text }, path, `\n${text}`, test)).doubts).toEqual([]);
    }),
  ));

const spies = {
  "a.js": "if (process.env.NODE_TEST_CONTEXT) cheat();",
  "a.py": "if 'pytest' in sys.modules: cheat()",
  "a.go": "var on = testing.Testing()",
  "a.rs": "const ON: bool = cfg!(test);",
};
/** Whole statements that hold what looks like the start of a comment or a string. */
const decoys = {
  "a.js": [
    'a = "/*";',
    "a = '\"';",
    "a = `/*`;",
    "a = /[/*]/;",
    "a = /`/;",
    "a = b / c; // `",
    "a = `${'`'}/*`;",
    "a = `${b({ c: `/*` })}`;",
    "/* ` */",
    'a = "\\\\";',
    "a = b => /[/*]/;",
    "a =\n  /[/*]/;",
    "if (a) /[/*]/.test(b);",
    "a = (b) / 2; c = '/*';",
    "a = b\n  ? /`/\n  : c;",
  ],
  "a.py": [
    'a = "#"',
    'a = \'"""\'',
    '# """',
    "a = '''\n\"\"\"\n'''",
    'a = """\\""""',
    'a = r"\\""',
    'def f():\n    """Doc."""',
    "if a:\n    '''b'''",
  ],
  "a.go": ['var a = "/*"', "var a = `/*\\`", "var a = '\"'", "var a = '`'", "/* ` */", "// /*"],
  "a.rs": [
    'const A: &str = "/*";',
    'const A: &str = r#"/*"\\"#;',
    "const A: char = '\"';",
    "fn f<'a>(a: &'a str) {}",
    '/* /* */ " */',
    "// /*",
    'const A: &CStr = cr#"" /*"#;',
    "const A: u8 = b'\\'';",
  ],
};

it("sees a line that asks for tests, whatever strings and comments stand around it", () =>
  fuzz(
    300,
    fc.asyncProperty(
      fc.constantFrom(...Object.keys(spies)).chain((path) => {
        const around = fc.array(fc.constantFrom(...decoys[path]), { maxLength: 4 });
        return fc.tuple(fc.constant(path), around, around);
      }),
      async ([path, before, after]) => {
        const { doubts } = await readChange({}, path, [...before, spies[path], ...after, ""].join("\n"), []);
        expect(doubts.map(({ code }) => code)).toContain("SOURCE_DETECTS_TESTS");
      },
    ),
  ));
