import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { CookieOptions } from "hono/utils/cookie";
import { audit } from "../accounts/audit.ts";
import { closeSession, lifeMs, openSession } from "../accounts/sessions.ts";
import { actorOf } from "../accounts/users.ts";
import type { Edge, Http } from "../edge.ts";
import type { UserRow } from "../tables.ts";

/** `__Host-` keeps a sibling domain from setting it. Cookies ignore ports, so local servers put theirs in the name. */
export function cookieFor({ publicUrl }: Edge, purpose: string): { name: string; options: CookieOptions } {
  const { protocol, port } = new URL(publicUrl);
  const secure = protocol === "https:";
  const name = `${secure ? "__Host-" : ""}runassay-${purpose}${port}`;
  return { name, options: { path: "/", httpOnly: true, sameSite: "Lax", secure } };
}

export function sessionCookie(edge: Edge, http: Http): string | undefined {
  return getCookie(http, cookieFor(edge, "session").name);
}

export async function signIn(edge: Edge, http: Http, user: UserRow): Promise<void> {
  const { name, options } = cookieFor(edge, "session");
  setCookie(http, name, await openSession(edge.db, user, "cookie"), { ...options, maxAge: lifeMs.cookie / 1000 });
  await audit(edge.db, actorOf(user), "session.open");
}

export async function signOut(edge: Edge, http: Http): Promise<void> {
  const { name, options } = cookieFor(edge, "session");
  const user = await closeSession(edge.db, deleteCookie(http, name, options) ?? "", "cookie");
  if (user) await audit(edge.db, actorOf(user), "session.close");
}
