import { createPrivateKey, hkdfSync } from "node:crypto";
import { errors, Provider } from "oidc-provider";
import { findUser } from "../accounts/users.ts";
import type { Edge } from "../edge.ts";
import { pageHeaders, problemPage } from "../pages/layout.ts";
import { adapterFor } from "./adapter.ts";
import { grantable, isOwnResource } from "./discovery.ts";

const daySeconds = 86_400;
export const grantSeconds = 90 * daySeconds;

/** What precedes an Ed25519 seed in PKCS #8. */
const pkcs8Prefix = Buffer.from("302e020100300506032b657004220420", "hex");

export function createProvider(edge: Edge): Provider {
  const { db, publicUrl } = edge;
  // Derived keys are the same on every replica.
  const derive = (purpose: string): Buffer => Buffer.from(hkdfSync("sha256", edge.sessionKey, "", purpose, 32));
  const key = Buffer.concat([pkcs8Prefix, derive("id tokens")]);
  const provider = new Provider(publicUrl, {
    adapter: (model: string) => adapterFor(db, model),
    jwks: { keys: [createPrivateKey({ key, format: "der", type: "pkcs8" }).export({ format: "jwk" })] },
    cookies: { keys: [derive("oauth cookies").toString("hex")] },
    routes: {
      authorization: "/oauth/authorize",
      token: "/oauth/token",
      registration: "/oauth/register",
      revocation: "/oauth/revoke",
      jwks: "/oauth/jwks",
      end_session: "/oauth/end",
    },
    interactions: { url: (_, { uid }) => `/oauth/consent/${uid}` },
    scopes: ["openid", "offline_access", ...grantable],
    responseTypes: ["code"],
    pkce: { required: () => true },
    clientAuthMethods: ["none", "client_secret_basic", "client_secret_post"],
    // Editors are redirected to a scheme of their own, or to loopback on any port.
    clientDefaults: {
      application_type: "native",
      grant_types: ["authorization_code", "refresh_token"],
      id_token_signed_response_alg: "EdDSA",
    },
    // A client registers with the scopes of its first address, and may need more at its second.
    extraClientMetadata: {
      properties: ["scope"],
      validator(_context, _key, _value, metadata) {
        delete metadata.scope;
      },
    },
    clientBasedCORS: (_, origin) => edge.settings.allowedOrigins.includes(origin),
    issueRefreshToken: (_, client) => client.grantTypeAllowed("refresh_token"),
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    ttl: {
      AccessToken: 3600,
      IdToken: 3600,
      Interaction: 3600,
      Session: 3600,
      RefreshToken: 30 * daySeconds,
      Grant: grantSeconds,
    },
    async findAccount(_, id) {
      return (await findUser(db, { id })) && { accountId: id, claims: () => ({ sub: id }) };
    },
    async renderError(context, { error, error_description }) {
      context.set(pageHeaders);
      context.type = "html";
      context.body = String(await problemPage(`${error_description ?? error}. Start again from your client.`));
    },
    features: {
      devInteractions: { enabled: false },
      dPoP: { enabled: false },
      pushedAuthorizationRequests: { enabled: false },
      rpInitiatedLogout: { enabled: false },
      userinfo: { enabled: false },
      registration: { enabled: true, issueRegistrationAccessToken: false },
      revocation: { enabled: true, allowedPolicy: (_, client, token) => token.clientId === client.clientId },
      clientIdMetadataDocument: { enabled: true, ack: "draft-03" },
      resourceIndicators: {
        defaultResource: (_, __, granted) => granted?.[0] ?? `${publicUrl}/mcp`,
        useGrantedResource: () => true,
        getResourceServerInfo(_, resource) {
          if (!isOwnResource(edge, resource)) throw new errors.InvalidTarget(`the resource here is ${publicUrl}/mcp`);
          // Opaque tokens are looked up, so a revocation holds at once.
          return { scope: grantable.join(" "), accessTokenFormat: "opaque" };
        },
      },
    },
  });
  // It builds its addresses from the forwarded headers, which the mount sets to the public address.
  provider.proxy = true;
  provider.on("server_error", (_, err) => edge.log.error({ err }, "an OAuth call failed"));
  return provider;
}
