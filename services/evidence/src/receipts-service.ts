import { createPublicKey, sign, type KeyObject } from "node:crypto";
import { payloadType, preAuthEncoding, RunassayError, type Envelope } from "@runassay/core";
import { sha256Hex, type Receipts } from "@runassay/mesh";
import type { Db } from "./tables.ts";

/** Records the key's public half, so that it stays listed after it is rotated out. */
export async function receiptsService(db: Db, signingKey: KeyObject): Promise<Receipts> {
  if (signingKey.asymmetricKeyType !== "ed25519") {
    throw new RunassayError(
      "INVALID_INPUT",
      "The signing key must be Ed25519. Make one with: openssl genpkey -algorithm ed25519",
    );
  }
  const publicKey = createPublicKey(signingKey);
  const keyid = sha256Hex(publicKey.export({ type: "spki", format: "der" }));
  await db
    .insertInto("receipt_keys")
    .values({
      key_id: keyid,
      public_key: publicKey.export({ type: "spki", format: "pem" }).toString(),
      created_at: Date.now(),
    })
    .onConflict((conflict) => conflict.doNothing())
    .execute();

  return {
    async sign({ tenant, runId, statementJson }, call) {
      if (call?.caller && call.caller.service !== "orchestrator") {
        throw new RunassayError("FORBIDDEN", "Only the orchestrator has statements signed.");
      }
      const payload = Buffer.from(statementJson);
      const sig = sign(null, preAuthEncoding(payloadType, payload), signingKey).toString("base64");
      const envelope: Envelope = { payloadType, payload: payload.toString("base64"), signatures: [{ keyid, sig }] };
      await db
        .insertInto("receipts")
        .values({ tenant, run_id: runId, envelope: JSON.stringify(envelope) })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      return {};
    },

    async get({ tenant, runId }) {
      const receipt = await db
        .selectFrom("receipts")
        .select("envelope")
        .where("tenant", "=", tenant)
        .where("run_id", "=", runId)
        .executeTakeFirst();
      if (!receipt) throw new RunassayError("NOT_FOUND", `Run ${runId} has no receipt. It gets one when it finishes.`);
      return { envelopeJson: receipt.envelope };
    },

    async listKeys() {
      const rows = await db.selectFrom("receipt_keys").selectAll().orderBy("created_at", "desc").execute();
      return {
        keys: rows.map((row) => ({ keyId: row.key_id, publicKey: row.public_key, current: row.key_id === keyid })),
      };
    },
  };
}
