import { createPublicKey, sign, type KeyObject } from "node:crypto";
import { payloadType, preAuthEncoding, RunassayError, type Envelope } from "@runassay/core";
import { batched, sha256Hex, type Receipts } from "@runassay/mesh";
import type { Db, ReceiptRow } from "./tables.ts";

const store = batched(
  async (db: Db, receipts: ReceiptRow[]) => {
    await db
      .insertInto("receipts")
      .values(receipts)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    return receipts;
  },
  ({ envelope }) => envelope.length,
);

const read = batched(async (db: Db, wanted: Omit<ReceiptRow, "envelope">[]) => {
  const receipts = await db
    .selectFrom("receipts")
    .selectAll()
    .where("tenant", "in", [...new Set(wanted.map(({ tenant }) => tenant))])
    .where(
      "run_id",
      "in",
      wanted.map(({ run_id }) => run_id),
    )
    .execute();
  return wanted.map(({ tenant, run_id }) => receipts.find((row) => row.tenant === tenant && row.run_id === run_id));
});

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
      await store(db, { tenant, run_id: runId, envelope: JSON.stringify(envelope) });
      return {};
    },

    async get({ tenant, runId }) {
      // Postgres refuses a NUL even to compare it.
      const receipt = !runId.includes("\0") && (await read(db, { tenant, run_id: runId }));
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
