import { unescape } from "node:querystring";

/** The keys of a source Secret. On one machine, each is a variable that starts with RUNASSAY_. */
export const sourceCredentialNames = [
  "GIT_CREDENTIALS",
  "NPM_REGISTRY",
  "NPM_TOKEN",
  "PYPI_INDEX",
  "GO_PROXY",
  "CARGO_INDEX",
  "CARGO_TOKEN",
  "CA_CERTIFICATES",
];

/** Variables that name the certificates to trust. */
export const certificateVariables = [
  "SSL_CERT_FILE",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "CARGO_HTTP_CAINFO",
  "GIT_SSL_CAINFO",
];

export const proxyVariables = ["http_proxy", "https_proxy", "no_proxy"].flatMap((name) => [name, name.toUpperCase()]);

/** The Authorization header for an address's user and password, if it has either. */
export function basicAuthorization({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(`${unescape(username)}:${unescape(password)}`).toString("base64")}`;
}
