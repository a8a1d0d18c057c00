import { describe, expect, it } from "vitest";
import { patchCases } from "../../../../test/support/patch-cases.ts";
import { modules, verify } from "./projects.ts";

const setup = ["sh", "-c", 'mkdir node_modules && ln -s "$0"/* "$0/.bin" node_modules/', modules];

describe.each(["cases.jsonl", "unusual.jsonl"])("the labelled patches of %s", (file) => {
  it.each(patchCases(file))("$id", async (labelled) => {
    const installs = ["vitest", "jest", "mocha"].includes(labelled.runner);
    const { verdict, summary } = await verify({ ...labelled.verify, ...(installs && { setup }) });
    expect(labelled.expect, summary).toContain(verdict);
  });
});
