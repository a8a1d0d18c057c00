import { existsSync, lstatSync, readdirSync, readlinkSync } from "node:fs";

/** One part of what a command sees in bubblewrap. `at` is its place there. */
export type Mount = { at: string } & (
  | { kind: "read" | "write"; from: string }
  | { kind: "link"; target: string }
  /** An empty folder over one that must stay unseen. */
  | { kind: "hide" }
  /** `layers` are read, first over last, and never written: writes land in `upper`. */
  | { kind: "overlay"; layers: string[]; upper: string }
);

const programFolders = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/snap"];

// The rest of /etc can hold passwords and keys, which a sandbox started by root could read.
const harmlessSettings =
  /^(alternatives|ld\.so\..*|ld-musl.*|localtime|timezone|protocols|services|os-release|mime\.types|fonts|terminfo|crypto-policies|ca-certificates|java.*|python.*|perl|php)$/;
const certificates = [
  "ssl/certs",
  "ssl/cert.pem",
  "ssl/openssl.cnf",
  "pki/ca-trust",
  "pki/tls/certs",
  "pki/tls/cert.pem",
  "pki/tls/openssl.cnf",
];

/** The operating system's programs and libraries, and the few settings that they need. */
export function systemMounts(): Mount[] {
  const settings = [...readdirSync("/etc").filter((name) => harmlessSettings.test(name)), ...certificates];
  return [...programFolders, ...settings.map((name) => `/etc/${name}`)]
    .filter((at) => existsSync(at))
    .map((at) =>
      programFolders.includes(at) && lstatSync(at).isSymbolicLink()
        ? { kind: "link", at, target: readlinkSync(at) }
        : { kind: "read", at, from: at },
    );
}
