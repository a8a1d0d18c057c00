import * as fc from "fast-check";
import { expect, it } from "vitest";
import { fuzz, mutated, soup } from "../../../test/support/fuzz.ts";
import { fromHtml } from "../src/formats/html.ts";
import { fromMarkdown } from "../src/formats/markdown.ts";
import { readDocuments } from "../src/formats/read.ts";

const markdown = soup(["# ", "## ", "a", "é ", "\n", "\n\n", "```", "---\n", "title: ", "===", "|", "#"]);
const html = soup([
  "<h1>",
  "</h1>",
  "<h2>",
  "<p>",
  "<table>",
  "<tr>",
  "<td>",
  "</table>",
  "<pre>",
  "<script>",
  "<title>",
  "<li>",
  "<!--",
  "&amp;",
  "a",
  " ",
]);

it("finds a page's sections in order, and inside its text", () =>
  fuzz(
    500,
    fc.property(fc.oneof(mutated(markdown).map(fromMarkdown), mutated(html).map(fromHtml)), ({ text, sections }) => {
      const starts = [0, ...sections.map(({ start }) => start), text.length];
      expect(starts).toEqual(starts.toSorted((a, b) => a - b));
    }),
  ));

const cell = soup(["a", "é", "😀", ",", ";", "\t", "|", '"', "\n", " "], 8).map((text) => `x${text}x`);
const quoted = (text: string) => `"${text.replaceAll('"', '""')}"`;

it("reads each record of a CSV or JSONL file, whatever its cells and separator", () =>
  fuzz(
    200,
    fc.asyncProperty(
      fc.array(cell, { minLength: 1 }),
      fc.constantFrom(",", ";", "\t", "jsonl"),
      fc.constantFrom("\n", "\r\n"),
      async (texts, separator, end) => {
        const rows = texts.map((text, at) => ({ id: `r${at}`, text }));
        const [id, lines] =
          separator === "jsonl"
            ? ["a.jsonl", rows.map((row) => JSON.stringify(row))]
            : ["a.csv", [`id${separator}text`, ...rows.map((row) => row.id + separator + quoted(row.text))]];
        const content = [Buffer.from(lines.join(end))];
        expect(await Array.fromAsync(readDocuments({ id, source: id, content }, {}))).toMatchObject(rows);
      },
    ),
  ));
