// oxlint-disable-next-line import/no-unassigned-import -- @peculiar/x509 needs it loaded first
import "reflect-metadata";
import { KeyObject, webcrypto, createPrivateKey, X509Certificate } from "node:crypto";
import * as x509 from "@peculiar/x509";
import { identityOf } from "@runassay/mesh/rpc/wire";

const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const dayMs = 86_400_000;
const authorityDays = 3650;
const leafDays = 90;

/** Both as PEM. */
export interface Pair {
  cert: string;
  key: string;
}

export interface Authority extends Pair {
  version: number;
  /** When every service was first given it to trust, and when every certificate first came from it. */
  trustedMs?: number;
  signingMs?: number;
}

/** The files of a Kubernetes TLS Secret. */
export type TlsFiles = Partial<Record<"ca.crt" | "tls.crt" | "tls.key", string>>;

async function issue(
  name: string,
  { days, nowMs, extensions }: { days: number; nowMs: number; extensions: x509.Extension[] },
  issuer?: Pair,
): Promise<Pair> {
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const issuerCert = issuer && new x509.X509Certificate(issuer.cert);
  const cert = await x509.X509CertificateGenerator.create({
    subject: `CN=${name}`,
    issuer: issuerCert?.subject ?? `CN=${name}`,
    // Nodes' clocks differ.
    notBefore: new Date(nowMs - 3_600_000),
    notAfter: new Date(nowMs + days * dayMs),
    publicKey: keys.publicKey,
    signingKey: issuer ? createPrivateKey(issuer.key).toCryptoKey(algorithm, false, ["sign"]) : keys.privateKey,
    signingAlgorithm: algorithm,
    extensions,
  });
  const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }).toString();
  return { cert: `${cert.toString("pem")}\n`, key };
}

const daysLeft = (cert: string, nowMs: number): number =>
  (new X509Certificate(cert).validToDate.getTime() - nowMs) / dayMs;

export interface Rotation {
  /** Another version than the newest authority's starts a rotation. */
  version: number;
  /** How long each step of a rotation is given to reach every pod. */
  overlapMs: number;
  nowMs: number;
}

/**
 * Takes the next step of a rotation, if one is due: a new authority is trusted beside the old one, then
 * signs, and then stands alone. So at every moment, any two services accept each other.
 */
export async function rotate(
  before: Authority[],
  rotation: Rotation,
): Promise<{ authorities: Authority[]; signer: Authority }> {
  const { version, overlapMs, nowMs } = rotation;
  const authorities = before.filter(({ cert }) => daysLeft(cert, nowMs) > 0);
  let newest = authorities.at(-1);
  if (newest?.version !== version || daysLeft(newest.cert, nowMs) < 365) {
    const extensions = [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ];
    const name = `runassay mesh ${version} ${new Date(nowMs).toISOString()}`;
    newest = { ...(await issue(name, { days: authorityDays, nowMs, extensions })), version };
    authorities.push(newest);
  }
  const settled = (sinceMs = Infinity): boolean => nowMs - sinceMs >= overlapMs;
  const signer = authorities.findLast(({ trustedMs, signingMs }) => settled(trustedMs) || signingMs) ?? newest;
  return { authorities: authorities.slice(settled(signer.signingMs) ? authorities.indexOf(signer) : 0), signer };
}

/** The service's certificate: the one it has, unless that is another authority's or in its last third. */
export async function certify(service: string, files: TlsFiles, signer: Pair, nowMs: number): Promise<TlsFiles> {
  const cert = files["tls.crt"];
  const signed = cert && new X509Certificate(cert).verify(new X509Certificate(signer.cert).publicKey);
  if (signed && daysLeft(cert, nowMs) > leafDays / 3) return files;
  const name = identityOf(service);
  const extensions = [
    new x509.SubjectAlternativeNameExtension([{ type: "dns", value: name }]),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth, x509.ExtendedKeyUsage.clientAuth]),
  ];
  const leaf = await issue(name, { days: leafDays, nowMs, extensions }, signer);
  return { "tls.crt": leaf.cert, "tls.key": leaf.key };
}
