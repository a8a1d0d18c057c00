import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import type { Credentials } from "@runassay/core";
import { type TreeFile, WorkspaceError } from "../workspace.ts";
import { basicAuthorization } from "./network.ts";

/** How to make the package managers use some registries. */
export interface RegistrySettings {
  env: Record<string, string>;
  /** Files for the sandbox's home. */
  home: Map<string, TreeFile>;
}

interface Registry {
  /** The credential that holds its address. */
  name: string;
  authorization?: (credentials: Credentials) => string | undefined;
  env?: (address: string) => Record<string, string>;
  home?: (address: string) => [path: string, text: string];
}

const registries: Registry[] = [
  {
    name: "NPM_REGISTRY",
    authorization: ({ NPM_TOKEN }) => NPM_TOKEN && `Bearer ${NPM_TOKEN.trim()}`,
    env: (address) => ({
      npm_config_registry: address,
      npm_config_replace_registry_host: "always",
      npm_config_audit: "false",
      YARN_REGISTRY: address,
    }),
  },
  { name: "PYPI_INDEX", env: (address) => ({ PIP_INDEX_URL: address, UV_DEFAULT_INDEX: address }) },
  // The public checksum database knows no private module; go.sum is still checked.
  { name: "GO_PROXY", env: (address) => ({ GOPROXY: address, GOSUMDB: "off" }) },
  {
    name: "CARGO_INDEX",
    authorization: ({ CARGO_TOKEN }) => CARGO_TOKEN?.trim(),
    home: (address) => [
      ".cargo/config.toml",
      `[source.crates-io]\nreplace-with = "relay"\n[source.relay]\nregistry = "sparse+${address}"\n`,
    ],
  },
];

/** Indexes name their files by absolute addresses, which must lead through the relay too. */
async function relay(
  request: IncomingMessage,
  response: ServerResponse,
  upstream: URL,
  authorization?: string,
): Promise<void> {
  // A registry's files usually lie beside its index.
  const scope = upstream.pathname.replace(/(\+?simple|index)\/$/, "");
  const url = URL.parse(upstream.origin + request.url);
  const isRead = request.method === "GET" || request.method === "HEAD";
  if (
    !isRead ||
    url?.origin !== upstream.origin ||
    !url.pathname.startsWith(scope) ||
    /\.\.(%2f|%5c|;)|%2e%2e/i.test(url.pathname)
  ) {
    response.writeHead(403).end("The relay only reads from the registry.\n");
    return;
  }
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const headers = { accept: request.headers.accept ?? "*/*", ...(authorization && { authorization }) };
  // On a redirect to another origin, fetch drops the authorization.
  const answer = await fetch(url, { method: request.method ?? "GET", headers, signal: gone.signal });
  const type = answer.headers.get("content-type") ?? "application/octet-stream";
  response.writeHead(answer.status, { "content-type": type });
  if (!answer.ok || !answer.body) {
    // An error page may quote the request's headers.
    response.end();
  } else if (/json|html/.test(type) || url.pathname.endsWith("/config.json")) {
    const text = (await answer.text()).replaceAll(upstream.origin, `http://${request.headers.host}`);
    response.end(text.replace(/("auth-required"\s*:\s*)true/, "$1false"));
  } else await pipeline(answer.body, response);
}

/** Has the relay trust a private authority. That holds for the whole process, so the process must serve one tenant. */
export function trustAuthorities(pem: string): void {
  setDefaultCACertificates([...getCACertificates(), ...(pem.match(/-----BEGIN CERT[^]+?END CERTIFICATE-----/g) ?? [])]);
}

/**
 * Serves each private registry on loopback and adds its credential on the way, so that `setup` can
 * download from it and yet has no secret to keep or leak.
 */
export async function relayRegistries(
  credentials: Credentials,
  resources: AsyncDisposableStack,
): Promise<RegistrySettings> {
  const settings: RegistrySettings = { env: {}, home: new Map() };
  for (const registry of registries) {
    const given = credentials[registry.name]?.trim();
    if (!given) continue;
    const upstream = URL.parse(given.replace(/^sparse\+/, "").replace(/\/?$/, "/"));
    if (!upstream || !/^https?:$/.test(upstream.protocol)) {
      throw new WorkspaceError({ code: "SETUP_FAILED", message: `${registry.name} must be an https address.` });
    }
    const authorization = registry.authorization?.(credentials) ?? basicAuthorization(upstream);
    const server = createServer((request, response) => {
      relay(request, response, upstream, authorization).catch(() => {
        if (response.headersSent) response.destroy();
        else response.writeHead(502).end("The registry did not answer.\n");
      });
    });
    await once(resources.use(server).listen(0, "127.0.0.1"), "listening");
    resources.defer(() => server.closeAllConnections());
    const bound = server.address();
    const address = `http://127.0.0.1:${typeof bound === "object" && bound?.port}${upstream.pathname}`;
    Object.assign(settings.env, registry.env?.(address));
    const [path, text] = registry.home?.(address) ?? [];
    if (path && text) settings.home.set(path, { mode: "100644", content: Buffer.from(text) });
  }
  return settings;
}
