import { expect, it } from "vitest";
import { diffOf } from "../../../test/support/diff.ts";
import { diffFiles } from "../src/kinds/diff-lines.ts";

const shown = (patch: string) =>
  diffFiles(patch).map(({ name, lines }) => [
    name,
    ...lines.map(({ type, before = "", after = "", text }) => `${type} ${before},${after} ${text}`),
  ]);

it.each(["\n", "\r\n"])("names files and numbers lines, with %j as the line end", (end) => {
  const files = { "a b.sql": "one\n-- two\nthree\n", gone: "x\n" };
  const patch = diffOf(files, { "a b.sql": ["-- two", "++ two"], gone: null, made: "y" }).replaceAll("\n", end);
  expect(shown(patch)).toEqual([
    ["a b.sql", "note , @@ -1,3 +1,3 @@", "same 1,1 one", "removed 2, -- two", "added ,2 ++ two", "same 3,3 three"],
    ["gone", "note , deleted file mode 100644", "note , @@ -1 +0,0 @@", "removed 1, x"],
    [
      "made",
      "note , new file mode 100644",
      "note , @@ -0,0 +1 @@",
      "added ,1 y",
      "note , \\ No newline at end of file",
    ],
  ]);
});

it("shows prose, a hunk without numbers, and what is no diff at all", () => {
  expect(shown("Here it is:\n--- a/f\n+++ b/f\n@@\n-a\n+b\n```\n")).toEqual([
    ["Text before the diff", "note , Here it is:"],
    ["f", "note , @@", "removed , a", "added , b", "note , ```"],
  ]);
  expect(shown("+nothing")).toEqual([["Text before the diff", "note , +nothing"]]);
});

it("spells out characters that would hide or reorder code", () => {
  expect(shown("--- f\n+++ f\n@@ -1 +1 @@\n+\ta // \u202Eb\rc\n")[0]!.at(-1)).toBe(
    "added ,1 \ta // ⟨U+202E⟩b⟨U+000D⟩c",
  );
});
