import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "./folders.ts";

const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"];

/** A certificate authority, and a TLS folder for each service that is asked for. */
export function meshAuthority() {
  const folder = tempFolder();
  const request = (...args: string[]) =>
    execFileSync("openssl", ["req", "-x509", ...newKey, ...args], { cwd: folder.path, stdio: "pipe" });
  request("-subj", "/CN=test mesh", "-keyout", "ca.key", "-out", "ca.crt");
  const issued = new Set<string>();
  return {
    tlsFolder(service: string) {
      const path = join(folder.path, service);
      if (issued.has(service)) return path;
      issued.add(service);
      mkdirSync(path);
      copyFileSync(join(folder.path, "ca.crt"), join(path, "ca.crt"));
      const extensions = [`subjectAltName=DNS:${service}.mesh.runassay`, "basicConstraints=CA:FALSE"].flatMap(
        (text) => ["-addext", text],
      );
      request(
        "-subj",
        `/CN=${service}`,
        "-CA",
        "ca.crt",
        "-CAkey",
        "ca.key",
        "-keyout",
        `${service}/tls.key`,
        "-out",
        `${service}/tls.crt`,
        ...extensions,
      );
      return path;
    },
    [Symbol.dispose]: folder[Symbol.dispose],
  };
}
