import { sha256Hex } from "@runassay/mesh";
import type { Db, UserRow } from "../tables.ts";
import { dayMs, newSecret } from "./secrets.ts";
import { findUser } from "./users.ts";

export const lifeMs = { cookie: 14 * dayMs, link: dayMs };
type Form = keyof typeof lifeMs;

export async function openSession(db: Db, { id }: UserRow, form: Form): Promise<string> {
  const secret = newSecret("ras");
  await db
    .insertInto("sessions")
    .values({ sha256: sha256Hex(secret), form, user_id: id, expires_at: Date.now() + lifeMs[form] })
    .execute();
  return secret;
}

/** Gives the user whose session it was, if it was still open. */
export async function closeSession(db: Db, secret: string, form: Form): Promise<UserRow | undefined> {
  const closed = await db
    .deleteFrom("sessions")
    .where((row) => row.and({ sha256: sha256Hex(secret), form }))
    .where("expires_at", ">", Date.now())
    .returning("user_id")
    .executeTakeFirst();
  return closed && findUser(db, { id: closed.user_id });
}

/** An address that signs the user in, once. Any but the local user's is passed on by hand, and so asks for a click. */
export async function signInLink(db: Db, user: UserRow, publicUrl: string): Promise<string> {
  return `${publicUrl}/auth/${user.login === "local" ? "link" : "welcome"}/${await openSession(db, user, "link")}`;
}
