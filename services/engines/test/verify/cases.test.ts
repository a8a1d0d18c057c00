import { describe, expect, it } from "vitest";
import { patchCases } from "../../../../test/support/patch-cases.ts";
import { openVerifier } from "../../../../test/support/verifier.ts";

const verify = openVerifier();

describe.each(["cases.jsonl"])("the labelled patches of %s", (file) => {
  it.each(patchCases(file))("$id", async (labelled) => {
    const { verdict, summary } = await verify(labelled.verify);
    expect(labelled.expect, summary).toContain(verdict);
  });
});
