import { limits, type PasswordChange, RunassayError, type SignIn, type SignUp } from "@runassay/core";
import type * as z from "zod";
import { audit } from "../accounts/audit.ts";
import type { Caller } from "../accounts/callers.ts";
import { hashPassword, passwordMatches } from "../accounts/secrets.ts";
import { actorOf, findUser, setPassword, signUp } from "../accounts/users.ts";
import { addressOf, requireOwnPage } from "../door/provenance.ts";
import type { Edge, Http } from "../edge.ts";
import type { UserRow } from "../tables.ts";
import { signIn } from "./cookie.ts";

/** Comes before every hash. One address's guesses stop well short of locking the account's owner out. */
function countAttempt(edge: Edge, http: Http, account: string): void {
  if (!edge.settings.passwords) {
    throw new RunassayError("FORBIDDEN", "Passwords are off here. Sign in with your company's account.");
  }
  requireOwnPage(edge, http, { orNoPage: true });
  const address = addressOf(edge, http);
  edge.throttle.count("sign-ins from this address", address, limits.signInsPerMinute);
  edge.throttle.count("tries of this account's password", `${address} ${account}`, limits.passwordTriesPerMinute);
  edge.throttle.count("tries of this account's password", account, limits.accountTriesPerMinute);
}

export async function signInByPassword(edge: Edge, http: Http, given: z.output<typeof SignIn>): Promise<UserRow> {
  countAttempt(edge, http, given.email);
  const user = await findUser(edge.db, { login: `email:${given.email}` });
  const matches = await passwordMatches(given.password, user?.password_hash);
  if (user && matches) {
    await signIn(edge, http, user);
    return user;
  }
  if (user) await audit(edge.db, actorOf(user), "session.refuse", addressOf(edge, http));
  throw new RunassayError("UNAUTHENTICATED", "The email address or the password is wrong.");
}

export async function signUpByPassword(edge: Edge, http: Http, given: z.output<typeof SignUp>): Promise<UserRow> {
  const { email, password, invitation } = given;
  countAttempt(edge, http, email);
  const newcomer = { login: `email:${email}`, email, password_hash: await hashPassword(password) };
  const user = await signUp(edge.db, edge.settings, newcomer, invitation);
  await signIn(edge, http, user);
  return user;
}

export async function changePassword(
  edge: Edge,
  http: Http,
  caller: Caller,
  { current = "", password }: z.output<typeof PasswordChange>,
): Promise<void> {
  const user = caller.credential === "session" && (await findUser(edge.db, { id: caller.userId ?? "" }));
  if (!user || !user.login.startsWith("email:")) {
    throw new RunassayError("CONFLICT", "Only a local account has a password, and changes it when signed in.");
  }
  countAttempt(edge, http, user.id);
  if (user.password_hash !== null && !(await passwordMatches(current, user.password_hash))) {
    throw new RunassayError("FORBIDDEN", "The current password is wrong.");
  }
  await setPassword(edge.db, caller, user, await hashPassword(password));
  await signIn(edge, http, user);
}
