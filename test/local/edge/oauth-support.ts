import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const info = { name: "test", version: "0" };

export const sdks = {
  "the first SDK": { client: () => new OldClient(info), Transport: OldTransport },
  "the second SDK, speaking 2025": { client: () => new Client(info), Transport: StreamableHTTPClientTransport },
  "the second SDK, speaking 2026": {
    client: () => new Client(info, { versionNegotiation: { mode: "auto" } }),
    Transport: StreamableHTTPClientTransport,
  },
};

export const redirectUrl = "http://localhost:4711/callback";
export const isCallback = (url: URL) => url.href.startsWith(redirectUrl);

/** What a host keeps for one server. */
export function hostMemory(more = {}, back = redirectUrl) {
  const kept: Record<string, any> = {};
  const provider = {
    redirectUrl: back,
    clientMetadata: {
      client_name: "A <b>bold</b> editor",
      redirect_uris: [back],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    clientInformation: () => kept.client,
    saveClientInformation: (client: unknown) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens: unknown) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier: string) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (state: unknown) => void (kept.discovery = state),
    redirectToAuthorization: (url: URL) => void (kept.authorization = url),
    ...more,
  };
  return { kept, provider };
}

/** Connects knowing only the URL. `authorize` plays the user, and gives the address that the browser ends at. */
export async function connectByOAuth(
  sdk: (typeof sdks)[keyof typeof sdks],
  url: string,
  authorize: (start: URL) => Promise<URL>,
  { kept, provider } = hostMemory(),
) {
  const transport = (): any => new sdk.Transport(new URL(url), { authProvider: provider });
  const first = transport();
  const refusal = await sdk
    .client()
    .connect(first)
    .catch((error: unknown) => error);
  if (!kept.authorization) throw new Error("The client was not sent to sign in.", { cause: refusal });
  const { searchParams } = await authorize(kept.authorization);
  await first.finishAuth(sdk.Transport === OldTransport ? searchParams.get("code") : searchParams);
  const client: any = sdk.client();
  await client.connect(transport());
  return { client, kept, [Symbol.asyncDispose]: () => client.close() };
}
