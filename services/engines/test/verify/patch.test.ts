import { limits } from "@runassay/core";
import { describe, expect, it } from "vitest";
import { diffOf, type Edits } from "../../../../test/support/diff.ts";
import { apply, type Base } from "./patching.ts";

const refusal = (files: Base, patch: string) =>
  apply(files, patch).then(
    () => "applied",
    (error) => error.finding?.code ?? error,
  );

const files = { "src/a.txt": "one\ntwo\n\nthree\nfour\n" };
const clean = "--- a/src/a.txt\n+++ b/src/a.txt\n@@ -1,5 +1,5 @@\n one\n two\n \n-three\n+3\n four\n";
const wanted = { "src/a.txt": "one\ntwo\n\n3\nfour\n" };

describe("a patch as an agent writes it", () => {
  it.each([
    ["in a fence, with prose and lists", `Changes:\n\n- one\n+ two\n\n\`\`\`diff\n${clean}\`\`\`\n\n- That is all.\n`],
    ["with a list straight after it", `${clean}\n- Changed three.\n- Nothing else.\n`],
    ["indented in a list", `1. Apply:\n\n${`\`\`\`\n${clean}\`\`\``.replaceAll(/^/gm, "   ")}`],
    [
      "as a mail",
      `From 1 Mon Sep 17\nSubject: x\n\n---\n src/a.txt | 2 +-\n\ndiff --git a/src/a.txt b/src/a.txt\n${clean}-- \n2.39.5\n`,
    ],
    ...["    npm test", "----", "-- \n2.40", " src/a.txt | 2 +-"].map((after) => [
      `with ${JSON.stringify(after)} two blank lines after it`,
      `${clean.replace(" four\n", "").replace("-1,5 +1,5", "-1,4 +1,4")}\n\n${after}\n`,
    ]),
    ["with CRLF", clean.replaceAll("\n", "\r\n")],
    ["with CR alone", clean.replaceAll("\n", "\r")],
    ["with a line of spaces after it", `${clean}   \n`],
    ["with a byte order mark", `\uFEFF${clean}`],
    ["with counts too low", clean.replace("-1,5 +1,5", "-1,2 +1,2")],
    ["with counts too high", clean.replace("-1,5 +1,5", "-1,9 +1,12")],
    ["with counts that end at a blank line", clean.replace("-1,5 +1,5", "-1,2 +1,2").replace("\n \n", "\n\n")],
    ["with a wrong line number", clean.replace("-1,5 +1,5", "-40,5 +40,5")],
    ["with no line numbers", clean.replace("-1,5 +1,5 ", "")],
    ["with no context", "--- a/src/a.txt\n+++ b/src/a.txt\n@@ -4 +4 @@\n-three\n+3\n"],
    ["with its blank context trimmed", clean.replace("\n \n", "\n\n")],
    ["with no prefixes", clean.replaceAll(/ [ab]\//g, " ")],
    [
      "with other prefixes and times",
      clean.replace("a/src/a.txt", "old/src/a.txt\t2026-01-01 10:00:00").replace("b/", "new/"),
    ],
    ["against a backup copy", clean.replace("a/src/a.txt", "src/a.txt.orig").replace("b/", "./")],
    ["with no last newline", clean.trimEnd()],
  ])("applies %s", async (_, patch) => {
    expect(await apply(files, patch)).toEqual(wanted);
  });

  it("applies to a file with CRLF, and keeps its line endings", async () => {
    const crlf = (text: string) => text.replaceAll("\n", "\r\n");
    expect(await apply({ "src/a.txt": crlf(files["src/a.txt"]) }, clean)).toEqual({
      "src/a.txt": crlf(wanted["src/a.txt"]),
    });
  });

  it("drops no change that follows blank lines, where its counts end", async () => {
    expect(await apply({ f: "a\n\n\nb\n" }, "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+A\n \n \n+c\n b\n")).toEqual({
      f: "A\n\n\nc\nb\n",
    });
  });

  it("applies with paths from the workdir", async () => {
    expect(await apply(files, clean.replaceAll("src/", ""), "src")).toEqual(wanted);
  });

  it("applies several sections for one file in turn", async () => {
    expect(await apply(files, `${clean}--- a/src/a.txt\n+++ b/src/a.txt\n@@ -4 +4 @@\n-3\n+III\n`)).toEqual({
      "src/a.txt": "one\ntwo\n\nIII\nfour\n",
    });
  });
});

describe("what git diff prints", () => {
  const long = "line\n".repeat(3) + "abcdefgh".split("").join("\n");
  const bytes = Uint8Array.from({ length: 3000 }, (_, n) => (n * n) % 251);

  it.each<[string, Base, Edits, object]>([
    [
      "a rename with a change",
      { a: long },
      { a: null, "b c/d": long.replace("h", "H") },
      { a: null, "b c/d": long.replace("h", "H") },
    ],
    ["a bare rename", { "a b": long }, { "a b": null, "é ü": long }, { "a b": null, "é ü": long }],
    ["an executable file", {}, { run: "#!/bin/sh\n" }, { run: "100755 #!/bin/sh\n" }],
    ["empty files", { gone: "" }, { gone: null, keep: "x", "new one": "" }, { gone: null, keep: "x", "new one": "" }],
    ["a file that becomes a folder", { a: "x\n" }, { a: null, "a/b": "y\n" }, { a: null, "a/b": "y\n" }],
    ["a new binary file", {}, { b: Uint8Array.of(0, 255) }, { b: "\0\xFF" }],
    [
      "a changed binary file",
      { b: bytes },
      { b: bytes.with(9, 0) },
      { b: Buffer.from(bytes.with(9, 0)).toString("latin1") },
    ],
    ["a deleted binary file", { b: bytes }, { b: null }, { b: null }],
    ["a file that holds a diff", { "x.patch": "a\n" }, { "x.patch": clean }, { "x.patch": clean }],
  ])("applies with %s", async (_, base, edits, changes) => {
    expect(await apply(base, diffOf(base, edits))).toEqual(changes);
  });

  it("applies with a change that looks like the file's own header", async () => {
    const [base, edits] = [{ f: "-- a/f\nb\n" }, { f: "++ b/f\nb\nc\n" }];
    expect(await apply(base, diffOf(base, edits, "-U0"))).toEqual(edits);
  });

  it("applies with a new mode or a link", async () => {
    const patch =
      "diff --git a/a b/a\nold mode 100644\nnew mode 100755\ndiff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+a\n\\ No newline at end of file\n";
    expect(await apply({ a: "x" }, patch)).toEqual({ a: "100755 x", l: "120000 a" });
  });
});

describe("a patch is refused", () => {
  const twice = { f: "a\nb\nc\na\nb\nc\n" };
  const hunkAt = (line: number) => `--- a/f\n+++ b/f\n@@ -${line},2 +${line},2 @@\n a\n-b\n+B\n`;
  const times = (length: number, part: (n: number) => string) => Array.from({ length }, (_, n) => part(n)).join("");
  const adding = (path: string) => `--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+x\n`;

  it("if it fits in two places, unless its line number names one", async () => {
    expect(await refusal(twice, hunkAt(3))).toBe("PATCH_AMBIGUOUS");
    expect(await apply(twice, hunkAt(4))).toEqual({ f: "a\nb\nc\na\nB\nc\n" });
  });

  it.each<[string, Base, string]>([
    [
      "copies a large file many times",
      { f: new Uint8Array(2 ** 20) },
      times(257, (n) => `diff --git a/f b/${n}\ncopy from f\ncopy to ${n}\n`),
    ],
    ["has too many lines", {}, `${"\n".repeat(limits.patchedLines)}${adding("f")}`],
    [
      "edits a long file again and again",
      { f: "\n".repeat(limits.patchedLines / 2) },
      times(2, () => "--- a/f\n+++ b/f\n@@ -0,0 +1 @@\n+x\n"),
    ],
    [
      "nearly fits everywhere",
      { f: `${"a\n".repeat(999)}b\n`.repeat(50) },
      `--- a/f\n+++ b/f\n@@\n${"-a\n".repeat(1000)}`,
    ],
    ["unpacks to too much", {}, diffOf({}, { b: Uint8Array.of(0) }).replace("literal 1", `literal ${2 ** 30}`)],
  ])("as too large if it %s", async (_, base, patch) => {
    expect(await refusal(base, patch)).toBe("PATCH_TOO_LARGE");
  });

  it.each([
    ["is only prose", "I fixed it.", "PATCH_MALFORMED"],
    ["changes nothing", clean.replace("+3", "+three"), "PATCH_MALFORMED"],
    ["has a hunk without a file", clean.slice(clean.indexOf("@@")), "PATCH_MALFORMED"],
    [
      "breaks off a hunk and goes on",
      "--- a/src/a.txt\n+++ b/src/a.txt\n@@ -1,4 +1,4 @@\n-one\n+1\ntwo\n\n-three\n+3\n",
      "PATCH_MALFORMED",
    ],
    ["changes one line twice", clean + clean.slice(clean.indexOf("@@")), "PATCH_MALFORMED"],
    ["leaves the tree", adding("../x"), "PATCH_MALFORMED"],
    ["has a name that no file system takes", adding("x".repeat(256)), "PATCH_MALFORMED"],
    ["writes into .git", adding(".git/hooks/x"), "PATCH_MALFORMED"],
    [
      "lacks a binary file's content",
      "diff --git a/b b/b\nnew file mode 100644\nBinary files /dev/null and b/b differ\n",
      "PATCH_MALFORMED",
    ],
    ["has other context", clean.replace(" two", " 2"), "PATCH_DOES_NOT_APPLY"],
    ["names a missing file", clean.replaceAll("a.txt", "b.txt"), "PATCH_DOES_NOT_APPLY"],
    ["adds a file that exists", adding("src/a.txt"), "PATCH_DOES_NOT_APPLY"],
    ["writes below a file", adding("src/a.txt/x"), "PATCH_DOES_NOT_APPLY"],
    [
      "deletes a file by part of its lines",
      "--- a/src/a.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-one\n",
      "PATCH_DOES_NOT_APPLY",
    ],
  ])("if it %s", async (_, patch, code) => {
    expect(await refusal(files, patch)).toBe(code);
  });
});
