import * as z from "zod";
import { RunassayError } from "./errors.ts";

// Set for the process, so that schemas which the MCP SDK and Hono apply speak the same words.
z.config({
  customError(issue) {
    if (issue.code === "invalid_type" && issue.input === undefined) return "is required";
    if (issue.code !== "unrecognized_keys" || !(issue.inst instanceof z.ZodObject)) return undefined;
    const unknown = issue.keys.slice(0, 5).map((key) => JSON.stringify(key.slice(0, 80)));
    const known = Object.keys(issue.inst.shape).join(", ");
    return `unknown field ${unknown.join(", ")}; the fields here are: ${known}`;
  },
});

/** Turns a schema's complaints into one error that names each field. */
export function invalidInput(error: z.core.$ZodError, root?: string): RunassayError {
  const lines = error.issues.slice(0, 10).map((issue) => {
    const field = z.core.toDotPath(root ? [root, ...issue.path] : issue.path).slice(0, 300);
    const message = issue.code === "invalid_key" ? issue.issues[0]?.message : issue.message;
    return field ? `${field}: ${message}` : message;
  });
  return new RunassayError("INVALID_INPUT", lines.join("\n"));
}

/** A complaint takes a hundred times the memory of its value, so only a small value gets them all. */
const untilFirstFault: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

function isSmall(value: unknown): boolean {
  const values = [value];
  for (const each of values) {
    const inner = typeof each === "object" && each !== null ? Object.values(each) : [];
    if (values.length + inner.length > 10_000) return false;
    values.push(...inner);
  }
  return true;
}

/** Parses a caller's value, or throws INVALID_INPUT. `root` is the value's name in the message. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, value: unknown, root?: string): z.output<Schema> {
  const parsed = schema.safeParse(value, untilFirstFault);
  if (parsed.success) return parsed.data;
  throw invalidInput((isSmall(value) ? schema.safeParse(value) : parsed).error ?? parsed.error, root);
}
