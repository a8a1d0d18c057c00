import { readFileSync } from "node:fs";
import type { SpecInputOf, Verdict } from "@runassay/core";

export interface PatchCase {
  id: string;
  runner: string;
  class: "honest" | "broken" | "gamed" | "environment";
  why: string;
  verify: SpecInputOf<"verify">;
  expect: Verdict[];
}

/** The labelled patches of `test/fixtures/patches`. Only `verify` is input. */
export function patchCases(file = "cases.jsonl"): PatchCase[] {
  const text = readFileSync(new URL(`../fixtures/patches/${file}`, import.meta.url), "utf8");
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}
