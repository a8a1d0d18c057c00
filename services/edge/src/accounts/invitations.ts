import { RunassayError, type Invitation, type InvitationRequest, type NewInvitation } from "@runassay/core";
import { sha256Hex } from "@runassay/mesh";
import type * as z from "zod";
import type { Db, InvitationRow } from "../tables.ts";
import { audit, type Actor } from "./audit.ts";
import { dayMs, isoTime, newId, newSecret } from "./secrets.ts";
import { ensureTenant } from "./tenants.ts";

const lifeMs = 7 * dayMs;

function shown({ id, role, email, expires_at }: InvitationRow): Invitation {
  return { id, role, email, expiresAt: isoTime(expires_at) };
}

/** Makes the tenant if need be. */
export async function invite(
  db: Db,
  actor: Actor,
  { role, email, publicUrl }: z.output<typeof InvitationRequest> & { publicUrl: string },
): Promise<NewInvitation> {
  const invitation = newSecret("rai");
  const row: InvitationRow = {
    id: newId("i"),
    sha256: sha256Hex(invitation),
    tenant: actor.tenant,
    role,
    email: email ?? null,
    user_id: actor.userId,
    expires_at: Date.now() + lifeMs,
  };
  await db.transaction().execute(async (tx) => {
    await ensureTenant(tx, actor.tenant);
    await tx.insertInto("invitations").values(row).execute();
    await audit(tx, actor, "invitation.create", `${row.id} ${role}`);
  });
  // A fragment reaches no proxy's log.
  return { ...shown(row), invitation, url: `${publicUrl}/app/signup#invitation=${invitation}` };
}

export async function listInvitations(db: Db, tenant: string): Promise<Invitation[]> {
  const open = db.selectFrom("invitations").selectAll().where("tenant", "=", tenant);
  return (await open.where("expires_at", ">", Date.now()).orderBy("expires_at", "desc").execute()).map(shown);
}

export function revokeInvitation(db: Db, actor: Actor, id: string): Promise<Invitation> {
  return db.transaction().execute(async (tx) => {
    const invitation = await tx
      .deleteFrom("invitations")
      .where((row) => row.and({ tenant: actor.tenant, id }))
      .returningAll()
      .executeTakeFirst();
    if (!invitation) throw new RunassayError("NOT_FOUND", "There is no such invitation.");
    await audit(tx, actor, "invitation.revoke", id);
    return shown(invitation);
  });
}

/** Uses an invitation up, in the transaction that makes its user. */
export async function takeInvitation(tx: Db, secret: string, email: string | null): Promise<InvitationRow> {
  const invitation = await tx
    .deleteFrom("invitations")
    .where("sha256", "=", sha256Hex(secret.trim()))
    .where("expires_at", ">", Date.now())
    .returningAll()
    .executeTakeFirst();
  if (!invitation) {
    throw new RunassayError("FORBIDDEN", "The invitation is used, expired or withdrawn. Ask for a new one.");
  }
  if (invitation.email !== null && invitation.email !== email) {
    throw new RunassayError("FORBIDDEN", "The invitation is for another email address.");
  }
  return invitation;
}
