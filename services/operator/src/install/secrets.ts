import { generateKeyPairSync, randomBytes } from "node:crypto";
import { canonicalJson, trustedJson } from "@runassay/mesh";
import { unless, type Kube } from "../kube/client.ts";
import { pathOf, type KubeObject } from "../kube/objects.ts";
import { certify, rotate, type Authority, type Rotation } from "./certificates.ts";

type Files = Record<string, string>;

/** Changes a Secret's files, making it if it is absent. Nothing is written if they stay the same. */
export type EditSecret = (name: string, edit: (files: Files) => Promise<Files>) => Promise<void>;

function recode(files: Files, from: BufferEncoding, to: BufferEncoding): Files {
  return Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text, from).toString(to)]));
}

export function secretEditor(kube: Kube, namespace: string, labels: Record<string, string>): EditSecret {
  return async (name, edit) => {
    const path = pathOf("secrets", { namespace, name });
    const secret = await unless([404], kube.get<KubeObject & { data?: Files }>(path));
    // latin1 keeps every byte of a key that someone else put there.
    const data = recode(await edit(recode(secret?.data ?? {}, "base64", "latin1")), "latin1", "base64");
    if (!secret) await kube.create(pathOf("secrets", { namespace }), { metadata: { name, labels }, data });
    else if (canonicalJson(data) !== canonicalJson(secret.data)) await kube.replace(path, { ...secret, data });
  };
}

function newKey(name: string): string {
  if (!name.endsWith(".pem")) return randomBytes(32).toString("hex");
  return generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();
}

/** Makes each key that is missing, and anew each whose version was raised. A rollback changes none. */
export function ensureKeys(edit: EditSecret, secret: string, versions: Record<string, number>): Promise<void> {
  return edit(secret, async (files) => {
    for (const [name, version] of Object.entries(versions)) {
      const held = Number(files[`${name}.version`] ?? 1);
      if (!files[name] || version > held) files[name] = newKey(name);
      if (version > held) files[`${name}.version`] = String(version);
    }
    return files;
  });
}

/** Gives each service a Secret `PREFIX-SERVICE-tls`. Engines get one too, with the authorities alone. */
export async function ensureMesh(
  edit: EditSecret,
  prefix: string,
  services: string[],
  rotation: Rotation,
): Promise<void> {
  const { nowMs } = rotation;
  const store = (authorities: Authority[]): Files => ({ "authorities.json": JSON.stringify(authorities) });
  let step: Awaited<ReturnType<typeof rotate>> | undefined;
  await edit(`${prefix}-mesh-ca`, async (files) => {
    step = await rotate(trustedJson(files["authorities.json"] ?? "[]"), rotation);
    return store(step.authorities);
  });
  if (!step) return;
  const { authorities, signer } = step;
  const trust = { "ca.crt": authorities.map(({ cert }) => cert).join("") };
  await edit(`${prefix}-engine-tls`, async () => trust);
  for (const service of services) {
    await edit(`${prefix}-${service}-tls`, async (files) => ({
      ...(await certify(service, files, signer, nowMs)),
      ...trust,
    }));
  }
  // Only now do the clocks of the next steps start, so a crash above repeats this one.
  for (const authority of authorities) authority.trustedMs ??= nowMs;
  signer.signingMs ??= nowMs;
  await edit(`${prefix}-mesh-ca`, async () => store(authorities));
}
