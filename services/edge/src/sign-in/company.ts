import { RunassayError } from "@runassay/core";
import { trustedJson } from "@runassay/mesh";
import { deleteCookie, getSignedCookie, setSignedCookie } from "hono/cookie";
import * as oidc from "openid-client";
import { addUser, findUser, removeMember, signUp } from "../accounts/users.ts";
import type { Edge, Http } from "../edge.ts";
import type { CompanySignIn } from "../settings.ts";
import type { UserRow } from "../tables.ts";
import { cookieFor, signIn } from "./cookie.ts";

type Claims = Record<string, unknown> & { sub: string };

/** What the browser carries to the provider and back, so that any replica can finish. */
interface Journey {
  verifier: string;
  state: string;
  next: string;
  invitation?: string | undefined;
}

/** The provider's subject names a user. An email address never does, since a provider may let people choose theirs. */
async function userOf(edge: Edge, company: CompanySignIn, claims: Claims, invitation?: string): Promise<UserRow> {
  const { db, settings } = edge;
  // Some providers, Cognito among them, give the flag as a string.
  const verified = typeof claims.email === "string" && String(claims.email_verified) !== "false";
  const email = verified ? String(claims.email).toLowerCase() : null;
  const newcomer = { login: `oidc:${company.issuer} ${claims.sub}`, email, password_hash: null };
  const values = [claims[company.claim]].flat();
  const tenant = Object.entries(company.tenants).find(([value]) => values.includes(value))?.[1];
  const role = company.admins.some((value) => values.includes(value)) ? "admin" : "member";

  const known = await findUser(db, { login: newcomer.login });
  if (known && !known.by_claim) return known;
  if (known && known.tenant === tenant) {
    await db.transaction().execute(async (tx) => {
      await tx.updateTable("users").set({ role, email }).where("id", "=", known.id).execute();
      if (role === "member") await tx.deleteFrom("invitations").where("user_id", "=", known.id).execute();
    });
    return { ...known, role, email };
  }
  if (known) await removeMember(db, { tenant: known.tenant, name: company.issuer, userId: null }, known.id);
  if (!tenant) return signUp(db, settings, newcomer, invitation);
  return db.transaction().execute((tx) => addUser(tx, newcomer, { tenant, role, by_claim: 1 }));
}

/** Sign-in through the company's own OpenID provider: `leave` sends the browser there, and `arrive` takes it back. */
export function companySignIn(
  edge: Edge,
  company: CompanySignIn,
): Record<"leave" | "arrive", (http: Http) => Promise<Response>> {
  const callback = `${edge.publicUrl}/auth/oidc/callback`;
  const { name, options } = cookieFor(edge, "journey");
  const cookieKey = Buffer.from(edge.sessionKey).toString("hex");
  const issuer = new URL(company.issuer);
  const execute = ["localhost", "127.0.0.1"].includes(issuer.hostname) ? [oidc.allowInsecureRequests] : [];
  let discovered: oidc.Configuration | undefined;

  async function provider(): Promise<oidc.Configuration> {
    const secret = edge.settings.companySecret;
    // Every provider must take Basic; posting the secret is optional.
    const proof = secret ? oidc.ClientSecretBasic(secret) : oidc.None();
    discovered ??= await oidc.discovery(issuer, company.clientId, {}, proof, { execute }).catch((cause: unknown) => {
      throw new RunassayError("UNAVAILABLE", `Could not read the settings of ${company.issuer}.`, { cause });
    });
    return discovered;
  }

  async function claimsFrom(http: Http, { verifier, state }: Journey): Promise<Claims> {
    const config = await provider();
    const checks = { pkceCodeVerifier: verifier, expectedState: state, idTokenExpected: true };
    const tokens = await oidc.authorizationCodeGrant(config, new URL(callback + new URL(http.req.url).search), checks);
    const claims = tokens.claims();
    if (!claims) throw new Error("no ID token");
    if ((company.claim in claims && "email" in claims) || !config.serverMetadata().userinfo_endpoint) return claims;
    return { ...(await oidc.fetchUserInfo(config, tokens.access_token, claims.sub)), ...claims };
  }

  return {
    async leave(http) {
      const { next = "", invitation } = http.req.query();
      // Another site could otherwise send a newcomer into a tenant of its own choosing, without a click.
      if (invitation && (http.req.header("sec-fetch-site") ?? "").endsWith("-site")) {
        throw new RunassayError("FORBIDDEN", "Open the invitation's own link.");
      }
      const journey: Journey = {
        verifier: oidc.randomPKCECodeVerifier(),
        state: oidc.randomState(),
        next: /^\/(app|oauth\/consent)(\/[\w-]+)*\/?$/.test(next) ? next : "/app",
        invitation,
      };
      await setSignedCookie(http, name, JSON.stringify(journey), cookieKey, { ...options, maxAge: 900 });
      return http.redirect(
        oidc.buildAuthorizationUrl(await provider(), {
          redirect_uri: callback,
          scope: company.scopes.join(" "),
          state: journey.state,
          code_challenge: await oidc.calculatePKCECodeChallenge(journey.verifier),
          code_challenge_method: "S256",
        }),
      );
    },

    async arrive(http) {
      const carried = await getSignedCookie(http, cookieKey, name);
      if (!carried) throw new RunassayError("INVALID_INPUT", "The sign-in began elsewhere, or long ago. Start again.");
      deleteCookie(http, name, options);
      const journey = trustedJson<Journey>(carried);
      const claims = await claimsFrom(http, journey).catch((cause: unknown) => {
        edge.log.warn({ cause: String(cause) }, "the company's provider did not sign a user in");
        throw new RunassayError("FORBIDDEN", `${company.issuer} did not sign you in. The server's log has the cause.`);
      });
      await signIn(edge, http, await userOf(edge, company, claims, journey.invitation));
      return http.redirect(journey.next, 303);
    },
  };
}
