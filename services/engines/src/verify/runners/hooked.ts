import { jsonOrNothing } from "@runassay/core";
import * as z from "zod";
import { type Alarm, type Entry, type Heard, type Reading, type Runner, unfinished } from "./runner.ts";

const Record = z.union([
  z.object({
    file: z.string().optional(),
    path: z.array(z.string()),
    status: z.enum(["passed", "failed", "skipped", "unexpected", "running", "done"]),
    message: z.string().optional(),
    suite: z.boolean().optional(),
    inline: z.boolean().optional(),
    empty: z.boolean().optional(),
  }),
  z.object({ check: z.string(), file: z.string().optional() }),
]);

function parse(line: string): z.output<typeof Record> | undefined {
  return Record.safeParse(jsonOrNothing(line)).data;
}

/** Reads JSON lines. What is `running` and never gets another record has failed; `done` only ends it. */
function read({ reports }: Heard): Reading {
  const entries: Entry[] = [];
  const alarms: Alarm[] = [];
  for (const [, text] of reports) {
    const running = new Map<string, Entry>();
    // What follows the last newline was cut off as it was written.
    for (const line of text.split("\n").slice(0, -1)) {
      const record = parse(line) ?? { check: "the report holds a line that no hook wrote" };
      if ("check" in record) {
        alarms.push(record);
        continue;
      }
      const { status } = record;
      const key = JSON.stringify([record.file, record.path]);
      running.delete(key);
      if (status === "running") running.set(key, { ...record, status: "failed", message: unfinished });
      else if (status !== "done") entries.push({ ...record, status });
    }
    for (const entry of running.values()) entries.push(entry);
  }
  return { entries, alarms };
}

const python = ["python", "python3", "pytest", "py.test", "coverage", "uv", "poetry", "pipenv"];

/** The runners whose hooks run inside them and write our own records. */
export const hookedRunners: Runner[] = [
  { name: "node", programs: ["node"], separator: " > ", read },
  { name: "vitest", separator: " > ", read },
  { name: "jest", separator: " > ", read },
  { name: "mocha", separator: " > ", read },
  { name: "pytest", programs: python, separator: "::", read },
  { name: "unittest", separator: ".", read },
];
