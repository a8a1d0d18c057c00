import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { docxOf } from "../../../test/support/documents.ts";
import { parse } from "../src/formats/parser.ts";
import { readDocuments } from "../src/formats/read.ts";
import { chunk } from "../src/text/chunk.ts";

function read(id: string, content: string | Buffer, fields = {}): Promise<any[]> {
  return Array.fromAsync(readDocuments({ id, source: "s", content: [Buffer.from(content)] }, fields));
}
const headings = ({ sections }: any) => sections.map(({ location }: any) => location.heading);

describe("whole files", () => {
  const markdown = "# Pump\n\nIntro.\n\n## Care\n\n### Oil\n\n```sh\n# not a heading\n```\n\nParts\n-----\n\nSeal.\n";

  it("keeps Markdown's heading paths", async () => {
    const [document] = await read("a.md", markdown);
    expect([document.title, document.text, headings(document)]).toEqual([
      "Pump",
      markdown,
      [undefined, "Care > Oil", "Parts"],
    ]);
  });

  it.each([
    ["a byte-order mark", Buffer.from(`\uFEFF${markdown}`)],
    ["CRLF", Buffer.from(markdown.replaceAll("\n", "\r\n"))],
    ["UTF-16", Buffer.from(`\uFEFF${markdown}`, "utf16le")],
    ["big-endian UTF-16", Buffer.from(`\uFEFF${markdown}`, "utf16le").swap16()],
  ])("reads a file with %s as a clean one", async (_, bytes) => {
    expect(await read("a.MD", bytes)).toEqual(await read("a.MD", markdown));
  });

  it.each([
    ["a.md", '---\ntitle: "Stated"\n---\n# Heading\nx', "Stated"],
    ["dir/notes.txt", "# no heading", "notes"],
    ["a.html", "<title>From  head</title><h1>Heading</h1>", "From head"],
  ])("takes the title of %s", async (id, text, title) => {
    expect(await read(id, text)).toMatchObject([{ title }]);
  });

  it("keeps of HTML only what a reader sees", async () => {
    const [document] = await read(
      "a.html",
      `<nav><a>Menu</a></nav><script>bad()</script><h1>Pump <b>X</b></h1><p hidden>no<br></p><div style="display: none"><p>no</div>
       <p>Oil &amp; <i>seal</i>\n it.<h2>Sizes</h2><table><tr><th>Part<th>mm<tr><td><p>Seal</p><td>4</table><ul><li>one<li>two</ul>`,
    );
    expect(document.text).toBe(
      "# Pump X\n\nOil & seal it.\n\n## Sizes\n\n| Part | mm |\n| --- | --- |\n| Seal | 4 |\n\n- one\n- two",
    );
  });

  it("keeps a DOCX's headings", async () => {
    const [document] = await read("a.docx", docxOf([["Heading1", "Pump"], "Intro.", ["Heading2", "Care"], "Oil it."]));
    expect([document.title, headings(document)]).toEqual(["Pump", [undefined, "Care"]]);
  });

  it.each([
    ["a.pdf", Buffer.from("not a PDF"), /PDF/],
    ["a.docx", Buffer.from("not a zip"), /zip/],
    ["a.txt", Buffer.from("caf\xe9 noir", "latin1"), /UTF-8/],
    ["a.txt", Buffer.from("wide text without a mark", "utf16le"), /UTF-8/],
    ["a.png", Buffer.from("x"), /format/],
    ["a.csv", Buffer.from(""), /no records/],
  ])("says why it cannot read %s", async (id, bytes, error) => {
    expect(await read(id, bytes)).toEqual([{ id, source: "s", error: expect.stringMatching(error) }]);
  });

  it("gives up on a file that unpacks to too much or takes too long, and reads the next", async () => {
    const bytes = docxOf(Array(200_000).fill("x".repeat(400)));
    await expect(parse({ format: "docx", bytes }, { seconds: 100, memoryBytes: 2 ** 25 })).rejects.toThrow(
      "unpacks to over 32 MiB",
    );
    await expect(parse({ format: "docx", bytes }, { seconds: 0, memoryBytes: 2 ** 32 })).rejects.toThrow("took over");
    expect(await read("a.html", "<p>fine")).toMatchObject([{ text: "fine" }]);
  });
});

describe("records", () => {
  it("reports a bad line by its number, and reads on", async () => {
    const lines = [
      '{"id":7,"title":"T","text":"one","team":"ops"}',
      "",
      "{oops",
      "[1]",
      '{"text":{}}',
      '{"text":"two"}',
    ];
    expect(await read("r.jsonl", lines.join("\n"))).toMatchObject([
      { id: "7", title: "T", text: "one", metadata: { team: "ops" } },
      { id: "r.jsonl#3", error: expect.stringContaining("not JSON") },
      { id: "r.jsonl#4", error: expect.stringContaining("object") },
      { id: "r.jsonl#5", error: expect.stringContaining("not text") },
      { id: "r.jsonl#6", text: "two" },
    ]);
  });

  const csv = 'id,title,text\na,Pump,"Oil, then seal"\nb,Valve,Shut\n';
  it.each([
    ["semicolons", "id;title;text\na;Pump;Oil, then seal\nb;Valve;Shut"],
    ["tabs and capitals", "ID\tTitle\tTEXT\na\tPump\tOil, then seal\nb\tValve\tShut"],
    ["a title and empty rows", `Parts, 2031\n\n${csv.replace("\nb", "\n,,\n\nb")}`],
    ["a row that groups the columns", `Part,,Notes\n${csv}`],
    ["Excel's separator line", `\uFEFFsep=,\r\n${csv.replaceAll("\n", "\r\n")}`],
  ])("reads CSV with %s as a clean one", async (_, text) => {
    const clean = await read("r.csv", csv);
    expect(clean.map(({ text: words }) => words)).toEqual(["Oil, then seal", "Shut"]);
    expect(await read("r.csv", text)).toEqual(clean);
  });

  it("leaves out the cells that a short row lacks", async () => {
    expect(await read("r.csv", "sku,name,mm\nS1,Seal,4\nS2,Nut\n")).toMatchObject([{}, { text: "sku: S2\nname: Nut" }]);
  });

  it("takes the fields that are named, or all of them", async () => {
    const parts = "sku,name,mm\nS1,Seal,4\n";
    expect(await read("r.csv", parts)).toMatchObject([{ id: "r.csv#1", text: "sku: S1\nname: Seal\nmm: 4" }]);
    expect(await read("r.csv", parts, { idField: "sku", textField: "Name" })).toMatchObject([
      { id: "S1", text: "Seal", metadata: { mm: "4" } },
    ]);
    expect(await read("r.csv", parts, { textField: "body" })).toMatchObject([
      { error: 'It has no field "body". It has: sku, name, mm.' },
    ]);
  });
});

describe("chunking", () => {
  const whole = [{ start: 0, location: {} }];

  it("covers every character in order, and splits none", async () => {
    const unit = fc.constantFrom("word ", "End. ", "\n\n", "\n", "😀", "导航", "e\u0301", "x".repeat(300), " ");
    await fc.assert(
      fc.property(
        fc.array(unit, { maxLength: 400, size: "max" }),
        fc.integer({ min: 0, max: 10 }),
        (units, overlap) => {
          const text = units.join("");
          let covered = 0;
          for (const { start, end } of chunk(text, whole, { tokens: 20, overlap })) {
            expect(text.slice(covered, start).trim()).toBe("");
            expect(end).toBeGreaterThanOrEqual(covered);
            expect(text.slice(start, end).isWellFormed() && text[start] !== "\u0301" && end - start < 2000).toBe(true);
            covered = end;
          }
          expect(text.slice(covered).trim()).toBe("");
        },
      ),
      { seed: 5, numRuns: 60 },
    );
  });

  it("cuts at sentences, and overlaps", () => {
    const text = Array.from({ length: 12 }, (_, at) => `This is number ${at}.`).join(" ");
    const passages = chunk(text, whole, { tokens: 20, overlap: 5 }).map(({ start, end }) =>
      text.slice(start, end).match(/\d+/g)!.join(),
    );
    expect(passages).toEqual(["0,1,2,3", "3,4,5,6", "6,7,8,9", "9,10,11"]);
  });

  it("repeats a table's header", () => {
    const text = `| Part | mm |\n| --- | --- |\n${"| Seal | 4 |\n".repeat(30)}`;
    const [first, ...rest] = chunk(text, whole, { tokens: 40, overlap: 0 }).map(({ location }) => location.tableHeader);
    expect([first, new Set(rest)]).toEqual([undefined, new Set(["| Part | mm |"])]);
  });
});
