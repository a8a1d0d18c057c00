import { expect, it } from "vitest";
import { isNamed } from "../../src/task/source-text.ts";

it.each([
  [".env", true],
  ["Fix .env.", true],
  ["Fix `./.env`, please", true],
  ["process.env.PORT is set in .env:3", true],
  ["Read process.env.PORT", false],
  ["Read process.env", false],
  ["Fix .env.example", false],
  ["Fix .envrc, .env-test and .env/bin", false],
  ["Fix app/.env and ../.env", false],
])("whether %j names .env: %s", (question, named) => expect(isNamed(".env", question)).toBe(named));
