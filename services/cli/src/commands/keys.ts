import { KeyRequest, parseInput } from "@runassay/core";
import { operatorOf } from "@runassay/edge/accounts/audit";
import { createKey, listKeys, revokeKey } from "@runassay/edge/accounts/keys";
import { columns, print, printJson, type GlobalOptions } from "../output.ts";
import { administer } from "./administer.ts";

type Options = GlobalOptions & { tenant: string };

export async function create(
  options: Options & { name?: string; scopes?: string; expiresInDays?: number },
): Promise<void> {
  const { tenant, name, scopes, expiresInDays } = options;
  const listed = scopes === undefined ? undefined : [...new Set(scopes.toLowerCase().match(/[^\s,]+/g))];
  const request = parseInput(KeyRequest, { name, scopes: listed, expiresInDays });
  const { key } = await administer((db) => createKey(db, operatorOf(tenant), request));
  printJson({ key });
}

export async function list(options: Options): Promise<void> {
  const keys = await administer((db) => listKeys(db, { tenant: options.tenant }));
  const rows = keys.map(({ id, hint, scopes, expiresAt, name }) => [
    id,
    `${hint}…`,
    scopes.join(","),
    expiresAt ?? "never",
    name,
  ]);
  print(options, { keys }, () => columns([["ID", "KEY", "SCOPES", "EXPIRES", "NAME"], ...rows]));
}

export async function revoke(id: string, options: Options): Promise<void> {
  const { tenant } = options;
  const key = await administer((db) => revokeKey(db, operatorOf(tenant), { tenant }, id));
  print(options, key, () => `Revoked ${key.id}, ${key.name}.`);
}
