import { pipeline, Readable } from "node:stream";
import { jsonExcess, limits, messageOf, type DocumentInput, type RecordFields } from "@runassay/core";
import { storable } from "../text/analyse.ts";

export type Row = { row: number; values: Record<string, unknown> } | { row: number; error: string };

export async function* jsonRows(text: AsyncIterable<string>): AsyncGenerator<Row> {
  let [row, rest, overlong] = [0, "", false];
  function* rowOf(line: string): Generator<Row> {
    row++;
    const excess = jsonExcess(line);
    if (overlong) yield { row, error: `The line is longer than ${2 * limits.documentLength} characters.` };
    else if (excess) yield { row, error: `The line ${excess}.` };
    else if (line.trim()) {
      try {
        const values: Record<string, unknown> | null = JSON.parse(line.trim());
        const isObject = typeof values === "object" && !Array.isArray(values);
        yield isObject && values ? { row, values } : { row, error: "The line is not a JSON object." };
      } catch (cause) {
        yield { row, error: `The line is not JSON: ${messageOf(cause)}` };
      }
    }
    [rest, overlong] = ["", false];
  }
  for await (const piece of text) {
    const lines = piece.split("\n");
    const last = lines.pop();
    for (const line of lines) yield* rowOf(rest + line);
    rest += last;
    if (rest.length > 2 * limits.documentLength) [rest, overlong] = ["", true];
  }
  yield* rowOf(rest);
}

const textFields = ["text", "content", "body"];

const namesText = (cells: string[]): boolean => cells.some((cell) => textFields.includes(cell.toLowerCase()));

const lenient = {
  relax_column_count: true,
  relax_quotes: true,
  trim: true,
  skip_records_with_empty_values: true,
  skip_empty_lines: true,
};

/** The separator that gives most of the first rows one width, and that width. */
async function shapeOf(sample: string): Promise<{ delimiter: string; width: number }> {
  const { parse } = await import("csv-parse/sync");
  const shapes = [",", ";", "\t", "|"].flatMap((delimiter) => {
    const rows = parse(sample, { ...lenient, delimiter, to: 50, skip_records_with_error: true });
    const byWidth = Map.groupBy(rows, (cells) => cells.length);
    return [...byWidth].map(([cells, alike]) => ({
      delimiter,
      // Some programs end every row but the header with a separator.
      width: alike.some((row) => row.at(-1)) ? cells : cells - 1,
      // A share, since the wrong separator makes a row of each line of a quoted cell.
      votes: cells > 1 && alike.length >= rows.length / 3 ? alike.length / rows.length : 0,
    }));
  });
  const [best] = shapes.toSorted((a, b) => b.votes - a.votes || b.width - a.width);
  return best && best.votes > 0 ? best : { delimiter: ",", width: 1 };
}

export async function* csvRows(text: AsyncGenerator<string>): AsyncGenerator<Row> {
  const sample: string = (await text.next()).value ?? "";
  const { delimiter, width } = await shapeOf(sample);
  const { parse } = await import("csv-parse");
  async function* whole(): AsyncGenerator<string> {
    yield sample;
    yield* text;
  }
  const parser = parse({ ...lenient, delimiter, max_record_size: 4 * limits.documentLength });
  const records: AsyncIterable<string[]> = pipeline(Readable.from(whole()), parser, () => undefined);
  let header: string[] | undefined;
  let row = 0;
  for await (const cells of records) {
    if (cells[0]?.match(/^sep=/i) && !header) continue;
    if (!header) {
      // A title above the header fills one cell, or at least fewer than the rows do.
      if (width === 1 || (cells.filter(Boolean).length > 1 && cells.length >= width)) header = cells;
      continue;
    }
    // So does a row of merged cells that groups the columns.
    if (row === 0 && header.includes("") && !namesText(header) && namesText(cells)) {
      header = cells;
      continue;
    }
    const columns = header;
    row++;
    if (cells.slice(columns.length).some(Boolean)) {
      yield {
        row,
        error: `The row has ${cells.length} cells, and the header has ${columns.length}. Quote a cell that holds the separator.`,
      };
    } else {
      const named = columns.map((name, at) => [
        name && columns.indexOf(name) === at ? name : `${name || "column"} ${at + 1}`,
        cells[at] ?? "",
      ]);
      yield { row, values: Object.fromEntries(named.filter(([name, value]) => value || columns.includes(name ?? ""))) };
    }
  }
}

function isScalar(value: unknown): value is string | number | boolean {
  return typeof value === "string" || typeof value === "number" || typeof value === "boolean";
}

/** Without a text field, the text is every field by name. Short fields that are left over become metadata. */
export function documentOf(
  values: Record<string, unknown>,
  fields: RecordFields,
): Partial<DocumentInput> & { text: string } {
  const names = Object.keys(values);
  function find(given: string | undefined, usual: string[]): string | undefined {
    const found = (given ? [given.toLowerCase()] : usual).flatMap(
      (wanted) => names.find((name) => name.trim().toLowerCase() === wanted) ?? [],
    );
    if (given && !found[0]) throw new Error(`It has no field "${given}". It has: ${names.slice(0, 20).join(", ")}.`);
    return found[0];
  }
  const chosen = [
    find(fields.idField, ["id", "_id"]),
    find(fields.titleField, ["title"]),
    find(fields.textField, textFields),
  ];
  const [id, title, text] = chosen.map((name) => {
    const value = name === undefined ? undefined : (values[name] ?? "");
    if (value !== undefined && !isScalar(value)) throw new Error(`Its field "${name}" is not text.`);
    if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER)
      throw new Error(`Its field "${name}" is too long a number. Quote it.`);
    return value === undefined ? undefined : String(value);
  });
  const { metadata: nested } = values;
  const others = Object.entries({ ...values, ...(typeof nested === "object" && nested) }).filter(
    ([name, value]) => !chosen.includes(name) && value !== "" && value !== null,
  );
  const short = others.flatMap(([name, value]): [string, string | number | boolean][] =>
    isScalar(value) && Math.max(name.length, String(value).length) <= limits.metadataLength
      ? [[storable(name), typeof value === "string" ? storable(value) : value]]
      : [],
  );
  return {
    id: id?.trim() || undefined,
    title,
    text:
      text ?? others.map(([name, value]) => `${name}: ${isScalar(value) ? value : JSON.stringify(value)}`).join("\n"),
    metadata: Object.fromEntries(short.slice(0, limits.metadataFields)),
  };
}
