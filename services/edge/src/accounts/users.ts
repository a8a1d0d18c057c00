import { defaultTenant, RunassayError, type Member } from "@runassay/core";
import type { Settings } from "../settings.ts";
import type { Db, UserRow } from "../tables.ts";
import { audit, type Actor } from "./audit.ts";
import { takeInvitation } from "./invitations.ts";
import { isoTime, newId } from "./secrets.ts";
import { ensureTenant, setPlan } from "./tenants.ts";

type Newcomer = Pick<UserRow, "login" | "email" | "password_hash">;
type Place = Pick<UserRow, "tenant" | "role" | "by_claim">;

export function memberOf({ id, email, role, password_hash, created_at }: UserRow): Member {
  return { id, email, role, hasPassword: password_hash !== null, createdAt: isoTime(created_at) };
}

export function actorOf({ id, email, tenant }: Pick<UserRow, "id" | "email" | "tenant">): Actor {
  return { tenant, name: email ?? id, userId: id };
}

export function findUser(db: Db, by: Partial<Pick<UserRow, "id" | "login" | "tenant">>): Promise<UserRow | undefined> {
  return db
    .selectFrom("users")
    .selectAll()
    .where((row) => row.and(by))
    .executeTakeFirst();
}

export async function addUser(tx: Db, newcomer: Newcomer, { tenant, role, by_claim }: Place): Promise<UserRow> {
  await ensureTenant(tx, tenant);
  const user = await tx
    .insertInto("users")
    .values({ ...newcomer, id: newId("u"), tenant, role, by_claim, created_at: Date.now() })
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
    .executeTakeFirst();
  if (!user) throw new RunassayError("CONFLICT", "That email address has an account already. Sign in instead.");
  await audit(tx, actorOf(user), "member.join", role);
  return user;
}

/** Joins the invitation's tenant or, where sign-up is open, founds one. */
export function signUp(db: Db, settings: Settings, newcomer: Newcomer, invitation?: string): Promise<UserRow> {
  return db.transaction().execute(async (tx) => {
    if (invitation) {
      return addUser(tx, newcomer, { ...(await takeInvitation(tx, invitation, newcomer.email)), by_claim: 0 });
    }
    if (settings.signUp !== "open") {
      throw new RunassayError("FORBIDDEN", "Sign-up here is by invitation. Ask an administrator for a link.");
    }
    // A chosen name could be one to which the administrator has bound Secrets.
    const user = await addUser(tx, newcomer, { tenant: newId("t"), role: "admin", by_claim: 0 });
    await setPlan(tx, actorOf(user), settings.signUpPlan);
    return user;
  });
}

/** Whoever owns a local data folder. */
export function localUser(db: Db): Promise<UserRow> {
  const owner = { login: "local", email: null, password_hash: null };
  return db
    .transaction()
    .execute(
      async (tx) =>
        (await findUser(tx, { login: owner.login })) ??
        addUser(tx, owner, { tenant: defaultTenant, role: "admin", by_claim: 0 }),
    );
}

export async function listMembers(db: Db, tenant: string): Promise<Member[]> {
  const users = await db.selectFrom("users").selectAll().where("tenant", "=", tenant).orderBy("created_at").execute();
  return users.map(memberOf);
}

/** Their keys, sessions, invitations and connected clients go with them. Their runs are the tenant's, and stay. */
export function removeMember(db: Db, actor: Actor, id: string): Promise<Member> {
  return db.transaction().execute(async (tx) => {
    const user = await findUser(tx, { tenant: actor.tenant, id });
    if (!user) throw new RunassayError("NOT_FOUND", `The tenant ${actor.tenant} has no such member.`);
    if (id === actor.userId) throw new RunassayError("CONFLICT", "Ask another administrator to remove you.");
    await tx.deleteFrom("users").where("id", "=", id).execute();
    for (const table of ["api_keys", "sessions", "invitations", "oauth_records"] as const) {
      await tx.deleteFrom(table).where("user_id", "=", id).execute();
    }
    await audit(tx, actor, "member.remove", actorOf(user).name);
    return memberOf(user);
  });
}

/** Signs the user out everywhere. Null leaves no password, so that the next needs no present one. */
export async function setPassword(db: Db, actor: Actor, user: UserRow, hash: string | null): Promise<void> {
  await db.transaction().execute(async (tx) => {
    await tx.updateTable("users").set({ password_hash: hash }).where("id", "=", user.id).execute();
    await tx.deleteFrom("sessions").where("user_id", "=", user.id).execute();
    await audit(tx, actor, hash === null ? "password.reset" : "password.change", actorOf(user).name);
  });
}
