import { accessSync } from "node:fs";
import { join } from "node:path";
import { experimental, type ChannelCredentials, type ServerCredentials } from "@grpc/grpc-js";

/** The files are read again this often, so that new connections use a renewed certificate or authority. */
const refreshIntervalMs = 5000;

/** Follows a folder laid out like a Kubernetes TLS Secret. */
function watchFolder(folder: string, withIdentity: boolean): experimental.CertificateProvider {
  function file(name: string): string {
    // The watcher would take a missing file in silence.
    accessSync(join(folder, name));
    return join(folder, name);
  }
  const identity = withIdentity && { certificateFile: file("tls.crt"), privateKeyFile: file("tls.key") };
  return new experimental.FileWatcherCertificateProvider({
    caCertificateFile: file("ca.crt"),
    ...identity,
    refreshIntervalMs,
  });
}

export function clientCredentials(folder: string, mutual: boolean): ChannelCredentials {
  const files = watchFolder(folder, mutual);
  return experimental.createCertificateProviderChannelCredentials(files, mutual ? files : null);
}

export function serverCredentials(folder: string, mutual: boolean): ServerCredentials {
  const files = watchFolder(folder, true);
  // The identity comes first, whatever the library's parameter names say.
  return experimental.createCertificateProviderServerCredentials(files, mutual ? files : null, mutual);
}
