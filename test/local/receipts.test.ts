import { spawnSync } from "node:child_process";
import { createPublicKey, generateKeyPairSync, verify } from "node:crypto";
import { checkReceipt, RunSpec } from "@runassay/core";
import { canonicalJson, sha256Hex } from "@runassay/mesh";
import { dsse } from "@sigstore/core";
import { afterAll, beforeAll, expect, it } from "vitest";
import { runassay } from "../support/cli.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { checkout, git, manifestOf, shopPatch, shopSpec } from "../support/shop.ts";

const [home, work] = [tempFolder(), checkout()];
afterAll(() => [home, work].forEach((folder) => folder[Symbol.dispose]()));
let receipt: any;
let key: string;

beforeAll(async () => {
  const { id } = (await runassay(["run", "-", "--json"], { home: home.path, input: manifestOf(shopSpec()) })).json();
  receipt = (await runassay(["receipt", "get", id], { home: home.path })).json();
  key = (await runassay(["receipt", "key"], { home: home.path })).stdout;
  writeFiles(work.path, { "key.pem": key, "right.diff": shopPatch("right"), "wrong.diff": shopPatch("wrong") });
});

/** With no data folder, as on a stranger's machine. */
const check = (envelope: unknown, ...flags: string[]) =>
  runassay(["receipt", "check", "-", "--key", "key.pem", ...flags], {
    cwd: work.path,
    input: JSON.stringify(envelope),
  });

const signedBytes = (envelope: any) =>
  dsse.preAuthEncoding(envelope.payloadType, Buffer.from(envelope.payload, "base64"));

function openssl(envelope: any) {
  writeFiles(work.path, {
    signed: signedBytes(envelope),
    signature: Buffer.from(envelope.signatures[0].sig, "base64"),
  });
  const args = [
    "pkeyutl",
    "-verify",
    "-pubin",
    "-inkey",
    "key.pem",
    "-rawin",
    "-in",
    "signed",
    "-sigfile",
    "signature",
  ];
  return spawnSync("openssl", args, { cwd: work.path }).status;
}

it("passes our check, OpenSSL's and Sigstore's encoding, and one changed byte fails them", async () => {
  const checked = await check(receipt, "--json");
  expect({ status: checked.status, ...checked.json() }).toMatchObject({ status: 0, valid: true, verdict: "PASSED" });
  expect(openssl(receipt)).toBe(0);
  expect(
    verify(null, signedBytes(receipt), createPublicKey(key), Buffer.from(receipt.signatures[0].sig, "base64")),
  ).toBe(true);

  const statement = Buffer.from(receipt.payload, "base64").toString();
  const forged = { ...receipt, payload: Buffer.from(statement.replace("PASSED", "PASSEE")).toString("base64") };
  expect(await check(forged)).toMatchObject({ status: 1, stdout: expect.stringMatching(/^NOT VALID/) });
  expect(openssl(forged)).toBe(1);
});

it("fails on any changed character of the payload or the signature", async () => {
  const changes = (text: string) =>
    Array.from(text, (old, at) => text.slice(0, at) + (old === "A" ? "B" : "A") + text.slice(at + 1));
  const forgeries = [
    ...changes(receipt.payload).map((payload) => ({ ...receipt, payload })),
    ...changes(receipt.signatures[0].sig).map((sig) => ({ ...receipt, signatures: [{ sig }] })),
    { ...receipt, payloadType: "text/plain" },
    { ...receipt, signatures: [] },
  ];
  const checks = await Promise.all(forgeries.map((forged) => checkReceipt(JSON.stringify(forged), key)));
  expect(checks.filter(({ statement }) => statement)).toEqual([]);
});

it("trusts the given keys, and none that the file brings", async () => {
  const other = String(generateKeyPairSync("ed25519").publicKey.export({ type: "spki", format: "pem" }));
  const file = JSON.stringify({ receipt, keys: [{ publicKey: key }] });
  expect((await checkReceipt(file, other)).problem).toMatch(/another key/);
  expect((await checkReceipt(file, `${other}${key}`.replaceAll("\n", "\r\n"))).problem).toBeUndefined();
  await expect(checkReceipt(file, "not a key")).rejects.toThrow(/not an Ed25519 public key/);
  await expect(checkReceipt("{}", key)).rejects.toThrow(/not a receipt/);
});

it("says whether it is about a patch and a base", async () => {
  expect((await check(receipt, "--patch", "right.diff", "--base", "HEAD")).status).toBe(0);
  expect(await check(receipt, "--patch", "wrong.diff")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("not about the patch"),
  });
  git(work.path, "add", "key.pem");
  git(work.path, "commit", "--message", "later");
  expect(await check(receipt, "--base", "HEAD")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("not about the tree"),
  });
  expect((await check(receipt, "--base", "no-such-ref")).status).toBe(2);
});

it("names the spec by the digest of its JSON, with defaults and sorted keys", () => {
  const { subject } = JSON.parse(Buffer.from(receipt.payload, "base64").toString());
  expect(subject[0]).toEqual({ name: "spec", digest: { sha256: sha256Hex(canonicalJson(RunSpec.parse(shopSpec()))) } });
});
