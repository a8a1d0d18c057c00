import * as z from "zod";

/** Reads JSON that a service of ours wrote from a checked value. Anything else goes through its schema. */
// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- naming the type is the point
export function trustedJson<T>(text: string): T {
  return JSON.parse(text);
}

/** A variable that holds JSON. */
export function jsonVariable<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>> {
  return z.preprocess((text, context) => {
    try {
      return typeof text === "string" ? JSON.parse(text) : text;
    } catch {
      context.addIssue("is not JSON");
      return z.NEVER;
    }
  }, schema);
}
