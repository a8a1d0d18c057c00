import { generateKeyPairSync, sign } from "node:crypto";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { altered, fuzz, mutated, soup } from "../../../test/support/fuzz.ts";
import { atlasCases, graphItem } from "../../../test/support/math-cases.ts";
import { patchCases } from "../../../test/support/patch-cases.ts";
import {
  checkReceipt,
  hasCode,
  jsonExcess,
  kindNamed,
  limits,
  parseRunSpec,
  payloadType,
  predicateType,
  preAuthEncoding,
  statementType,
} from "../src/index.ts";

function refused(error: unknown) {
  if (!hasCode(error, "INVALID_INPUT")) throw error;
  return undefined;
}

const [{ property, coefficients }] = atlasCases();
const specs = fc.oneof(
  fc.constantFrom(...patchCases().map(({ verify }) => ({ verify }))),
  fc.constantFrom(
    { atlas: { operation: "verify_batch", items: [{ id: "a", property, coefficients }] } },
    { atlas: { operation: "coefficients", generator: "sine", kind: "phi", order: 3 } },
    { convex: { operation: "solve", items: [{ id: "a", A: [[1]], b: [1] }] } },
    { yamada: { operation: "polynomial", items: [graphItem("trefoil-right")] } },
    { ask: { question: "Why?", budget: { maxCalls: 1 } } },
    { task: { prompt: "Why?", ensemble: [{ model: "m" }], verify: { source: { files: { a: "" } }, test: ["make"] } } },
  ),
);

it("refuses a damaged spec, or takes it as it will read when it comes back from the store", () =>
  fuzz(
    1000,
    fc.asyncProperty(altered(specs), async (given) => {
      const parsed = await Promise.try(parseRunSpec, given).catch(refused);
      if (!parsed) return;
      const stored = JSON.stringify({ [parsed.name]: parsed.spec });
      expect(JSON.stringify({ [parsed.name]: parseRunSpec(JSON.parse(stored)).spec })).toBe(stored);
      expect(kindNamed(parsed.name)?.pool(parsed.spec)).toMatch(/^[a-z\d-]+$/);
    }),
  ));

it("finds JSON too deep exactly when it is, whatever its strings hold", () =>
  fuzz(
    300,
    fc.property(
      fc.array(soup(["[", "{", "]", '"', "\\", ","], 8), {
        minLength: limits.jsonDepth - 2,
        maxLength: limits.jsonDepth + 2,
      }),
      (keys) => {
        const value = keys.reduce<unknown>((inner, key, at) => (at % 2 ? [key, inner] : { [key]: inner }), 0);
        expect(jsonExcess(JSON.stringify(value)) !== undefined).toBe(keys.length > limits.jsonDepth);
      },
    ),
  ));

const { publicKey, privateKey } = generateKeyPairSync("ed25519");
const pem = publicKey.export({ type: "spki", format: "pem" });
const outcome = {
  phase: "Succeeded",
  verdict: "FAILED",
  summary: "é?>",
  findings: [],
  items: [],
  result: null,
  conditions: {},
};
const statement = {
  _type: statementType,
  subject: [{ name: "patch", digest: { sha256: "00" } }],
  predicateType,
  predicate: {
    ...outcome,
    runId: "r",
    tenant: "t",
    kind: "verify",
    version: "0",
    attempt: 1,
    children: [],
    createdAt: "",
    finishedAt: "",
  },
};
function signed(value: unknown) {
  const payload = Buffer.from(JSON.stringify(value));
  const sig = sign(null, preAuthEncoding(payloadType, payload), privateKey).toString("base64");
  return { payloadType, payload: payload.toString("base64"), signatures: [{ sig }] };
}
const receipt = signed(statement);
const inBase64 = (text: string) => Buffer.from(text).toString("base64");

it("checks a changed receipt only if it still holds the bytes that were signed", () =>
  fuzz(
    1000,
    fc.asyncProperty(
      fc.oneof(
        mutated(fc.constant(JSON.stringify(receipt, null, 1)), ["A", "=", "-", "_"]),
        altered(fc.constant(receipt)).map((value) => JSON.stringify(value)),
        mutated(fc.constant(JSON.stringify(statement)), ["PASSED"]).map((text) =>
          JSON.stringify({ ...receipt, payload: inBase64(text) }),
        ),
      ),
      async (text) => {
        const checked = await checkReceipt(text, pem).catch(refused);
        expect(checked?.statement !== undefined || text !== JSON.stringify(receipt)).toBe(true);
        if (!checked?.statement) return;
        expect(checked.statement).toEqual(statement);
        expect(Buffer.from(JSON.parse(text).payload, "base64").toString()).toBe(JSON.stringify(statement));
      },
    ),
  ));

it("checks no receipt against a changed key, and says what is wrong with any signed statement", () =>
  fuzz(
    200,
    fc.asyncProperty(mutated(fc.constant(pem), ["A"]), altered(fc.constant(statement)), async (key, other) => {
      const checked = await checkReceipt(JSON.stringify(receipt), key).catch(refused);
      const isSameKey = key
        .replaceAll(/\s/g, "")
        .replaceAll("-", "+")
        .replaceAll("_", "/")
        .includes(pem.split("\n")[1].replace("=", ""));
      expect(checked?.statement !== undefined && !isSameKey).toBe(false);
      const { statement: read, problem } = await checkReceipt(JSON.stringify(signed(other)), pem);
      expect(read?.predicate.verdict ?? problem).toMatch(/^FAILED$|not a runassay receipt/);
    }),
  ));
