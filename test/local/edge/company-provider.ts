import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Provider } from "oidc-provider";

/** A company's OpenID provider, which signs in whoever `next` says. As some do, it gives claims only at userinfo. */
export async function startCompany(edgeUrl: string) {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const company = {
    next: { sub: "" } as { sub: string; [claim: string]: unknown },
    env: (settings: object) => ({
      RUNASSAY_OIDC: JSON.stringify({ issuer, clientId: "runassay", ...settings }),
      RUNASSAY_OIDC_CLIENT_SECRET: "s3cret",
    }),
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
  const provider = new Provider(issuer, {
    clients: [{ client_id: "runassay", client_secret: "s3cret", redirect_uris: [`${edgeUrl}/auth/oidc/callback`] }],
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    claims: { email: ["email", "email_verified"], profile: ["groups"] },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, accountId) => ({ accountId, claims: () => company.next }),
  });
  server.on("request", (request, response) => {
    if (!request.url!.startsWith("/interaction/")) return void provider.callback()(request, response);
    const login = { accountId: company.next.sub };
    const grant = new provider.Grant({ ...login, clientId: "runassay" });
    grant.addOIDCScope("openid email profile");
    void grant
      .save()
      .then((grantId) => provider.interactionFinished(request, response, { login, consent: { grantId } }));
  });
  return company;
}
