import { type CheckedReceipt, checkReceipt } from "@runassay/core";
import { client } from "../data/client.ts";

/** Checks a receipt here, against `pem` if there is one, and otherwise against the server's public keys. */
export async function checkInBrowser(receipt: string, pem = ""): Promise<CheckedReceipt> {
  if (!isSecureContext) {
    throw new Error("A browser checks signatures only over HTTPS or on localhost. Use `runassay receipt check`.");
  }
  const keys = pem.trim() || (await client.listReceiptKeys()).map(({ publicKey }) => publicKey).join("\n");
  return checkReceipt(receipt, keys);
}
