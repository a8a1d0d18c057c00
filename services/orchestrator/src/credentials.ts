import { createCipheriv, createDecipheriv, hash, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { defaultTenant, type CredentialPurpose, type Credentials, type Kind } from "@runassay/core";
import { trustedJson } from "@runassay/mesh";
import type { Context } from "./context.ts";

const cipher = "aes-256-gcm";
const [nonceBytes, tagBytes] = [12, 16];

/** Encrypts a caller's credentials so that they open for this run alone. */
export function sealCredentials(key: Uint8Array, runId: string, credentialsJson: string): Uint8Array {
  const nonce = randomBytes(nonceBytes);
  const sealer = createCipheriv(cipher, hash("sha256", key, "buffer"), nonce).setAAD(Buffer.from(runId));
  const body = Buffer.concat([sealer.update(credentialsJson), sealer.final()]);
  return Buffer.concat([nonce, sealer.getAuthTag(), body]);
}

export function openCredentials(key: Uint8Array, runId: string, sealed: Uint8Array): string {
  const opener = createDecipheriv(cipher, hash("sha256", key, "buffer"), sealed.subarray(0, nonceBytes))
    .setAAD(Buffer.from(runId))
    .setAuthTag(sealed.subarray(nonceBytes, nonceBytes + tagBytes));
  return Buffer.concat([opener.update(sealed.subarray(nonceBytes + tagBytes)), opener.final()]).toString();
}

/** Read at each lease, so that a changed Secret counts without a restart. */
async function boundCredentials(folder: string): Promise<Credentials> {
  // A mounted Secret keeps its own bookkeeping under names that start with dots.
  const names = existsSync(folder) ? (await readdir(folder)).filter((name) => !name.startsWith(".")) : [];
  const read = async (name: string): Promise<[string, string]> => [
    name,
    (await readFile(join(folder, name), "utf8")).trim(),
  ];
  return Object.fromEntries(await Promise.all(names.map(read)));
}

async function tenantCredentials(context: Context, tenant: string, purpose: CredentialPurpose): Promise<Credentials> {
  const { credentialsFolder, modelVariables } = context;
  if (modelVariables && purpose === "model" && tenant === defaultTenant) return modelVariables;
  return credentialsFolder ? boundCredentials(join(credentialsFolder, tenant, purpose)) : {};
}

/** Refuses a submission whose credentials, its own or else its tenant's, cannot serve it. */
export async function requireCredentials(
  context: Context,
  kind: Kind,
  { tenant, spec, credentialsJson }: { tenant: string; spec: unknown; credentialsJson?: string | undefined },
): Promise<void> {
  if (!kind.credentials) return;
  kind.checkCredentials?.(
    spec,
    credentialsJson ? trustedJson(credentialsJson) : await tenantCredentials(context, tenant, kind.credentials),
  );
}

/**
 * The caller's own credentials if it sent any, otherwise the tenant's. Their keys never mix, but
 * the tenant's addresses hold for both: a key for its gateway must not go to the public default.
 */
export async function credentialsFor(
  context: Context,
  run: { id: string; tenant: string; sealed: Uint8Array | null },
  purpose: CredentialPurpose | undefined,
): Promise<Credentials> {
  if (!purpose) return {};
  const bound = await tenantCredentials(context, run.tenant, purpose);
  if (!run.sealed) return bound;
  const own: Credentials = trustedJson(openCredentials(context.credentialKey, run.id, run.sealed));
  const addresses = Object.entries(bound).filter(([name]) => /_(BASE_URL|ENDPOINT|API_VERSION)$/.test(name));
  return { ...Object.fromEntries(addresses), ...own };
}
