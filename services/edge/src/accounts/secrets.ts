import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";

export const dayMs = 86_400_000;

/** Random enough that a fast hash keeps it safe. The prefix lets scanners, and people, tell what it is. */
export function newSecret(prefix: string): string {
  return `${prefix}_${randomBytes(32).toString("base64url")}`;
}

export function newId(prefix: string): string {
  return prefix + randomBytes(8).toString("hex");
}

export function isoTime(ms: number): string {
  return new Date(ms).toISOString();
}

/** Of OWASP's equivalent settings for scrypt, one that takes 32 MiB. */
const cost = { N: 2 ** 15, r: 8, p: 3, maxmem: 2 ** 26 };

function derive(password: string, salt: string): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(password.normalize("NFKC"), salt, 32, cost, (error, key) => (error ? reject(error) : resolve(key)));
  });
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString("hex");
  return `scrypt:${salt}:${(await derive(password, salt)).toString("hex")}`;
}

/** Takes as long without a hash, so that the time doesn't tell who has an account. */
export async function passwordMatches(password: string, hash: string | null | undefined): Promise<boolean> {
  const [, salt = "", key] = hash?.split(":") ?? [];
  const derived = await derive(password, salt);
  return key !== undefined && timingSafeEqual(derived, Buffer.from(key, "hex"));
}
