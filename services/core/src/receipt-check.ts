import * as z from "zod";
import { RunassayError } from "./errors.ts";
import { jsonOrNothing } from "./json.ts";
import { Envelope, payloadType, preAuthEncoding, Statement } from "./receipt.ts";

export type CheckedReceipt = { statement: Statement; problem?: undefined } | { statement?: undefined; problem: string };

/** A receipt by itself, or within the answer of `get_receipt` or `/evidence`. */
const ReceiptFile = z.union([Envelope, z.object({ receipt: Envelope }).transform(({ receipt }) => receipt)]);

/** Takes either base64 alphabet, as DSSE asks, but no second spelling of the same bytes. */
function fromBase64(text: string): Uint8Array<ArrayBuffer> | undefined {
  const plain = text
    .replaceAll("-", "+")
    .replaceAll("_", "/")
    .replace(/={1,2}$/, "");
  if (/[^A-Za-z0-9+/]/.test(plain) || plain.length % 4 === 1) return undefined;
  const binary = atob(plain);
  if (btoa(binary).replace(/={1,2}$/, "") !== plain) return undefined;
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

type Key = Awaited<ReturnType<typeof crypto.subtle.importKey>>;

async function importKeys(pem: string): Promise<Key[]> {
  const blocks = [...pem.matchAll(/-----BEGIN PUBLIC KEY-----([^-]*)-----END PUBLIC KEY-----/g)];
  const keys = blocks.map(([, body = ""]) =>
    crypto.subtle.importKey("spki", fromBase64(body.replace(/\s|\\n/g, "")) ?? new Uint8Array(), "Ed25519", false, [
      "verify",
    ]),
  );
  const imported = await Promise.all(keys).catch(() => []);
  if (imported.length > 0) return imported;
  throw new RunassayError(
    "INVALID_INPUT",
    "The key is not an Ed25519 public key in PEM. `runassay receipt key` prints one.",
  );
}

async function signedPayload(envelope: Envelope, keys: Key[]): Promise<Uint8Array | undefined> {
  const payload = fromBase64(envelope.payload);
  if (!payload) return undefined;
  const signed = preAuthEncoding(envelope.payloadType, payload);
  for (const { sig } of envelope.signatures) {
    for (const key of keys) {
      if (await crypto.subtle.verify("Ed25519", key, fromBase64(sig) ?? new Uint8Array(), signed)) return payload;
    }
  }
  return undefined;
}

/**
 * Checks a receipt against the public keys in `pem`, with Web Crypto alone. A key that the file
 * itself carries counts for nothing. Throws INVALID_INPUT for what is no receipt or no key.
 */
export async function checkReceipt(text: string, pem: string): Promise<CheckedReceipt> {
  const keys = await importKeys(pem);
  const envelope = ReceiptFile.safeParse(jsonOrNothing(text)).data;
  if (!envelope) {
    throw new RunassayError(
      "INVALID_INPUT",
      "That is not a receipt: one is JSON with payloadType, payload and signatures.",
    );
  }
  const payload = await signedPayload(envelope, keys);
  if (!payload) return { problem: "The signature does not match: the receipt was changed, or another key signed it." };
  const statement = Statement.safeParse(jsonOrNothing(new TextDecoder().decode(payload))).data;
  if (envelope.payloadType !== payloadType || !statement)
    return { problem: "The key signed this, but it is not a runassay receipt." };
  return { statement };
}
