import { generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { meshAuthority } from "./certificates.ts";
import { runassay, startCli } from "./cli.ts";
import { tempFolder } from "./folders.ts";
import { freePort } from "./processes.ts";
import { startNats, startPostgres } from "./servers.ts";

const subject = "system:serviceaccount:runassay:engine";

/** Stands for the API server's part in the engines' tokens: it signs them, and serves its public key. */
async function tokenIssuer() {
  const { privateKey, publicKey } = await generateKeyPair("RS256");
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  const port = await freePort();
  const server = createServer((_request, response) => response.end(keys)).listen(port, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${port}`,
    tokenOf: (name: string) =>
      new SignJWT({ "kubernetes.io": { pod: { name } } })
        .setProtectedHeader({ alg: "RS256" })
        .setAudience("runassay")
        .setSubject(subject)
        .setExpirationTime("1h")
        .sign(privateKey),
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  };
}

/**
 * The edge, the orchestrator, the evidence service and the yamada engine, each a process of the built command with the
 * chart's settings, on a durable Postgres, NATS and mutual TLS. Only Kubernetes is left out.
 */
export async function startDeployment({ replicas = 1 } = {}) {
  await using resources = new AsyncDisposableStack();
  const folder = resources.use(tempFolder()).path;
  const authority = resources.use(meshAuthority());
  const issuer = resources.use(await tokenIssuer());
  const postgres = resources.use(await startPostgres(["fsync=on"]));
  const nats = resources.use(await startNats());
  const databaseUrl = await postgres.newDatabase();
  const write = (name: string, content: string | Buffer) => (
    writeFileSync(join(folder, name), content),
    join(folder, name)
  );
  write("signing-key.pem", generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }));
  for (const name of ["grant-key", "credential-key", "session-key"]) write(name, randomBytes(32));

  const settings: Record<string, string> = {
    RUNASSAY_LISTEN_HOST: "127.0.0.1",
    RUNASSAY_SECRETS_DIR: folder,
    RUNASSAY_CREDENTIALS_DIR: join(folder, "credentials"),
    RUNASSAY_DATABASE_URL: databaseUrl,
    RUNASSAY_NATS_URL: nats.url,
    RUNASSAY_WORKER_SUBJECT: subject,
    RUNASSAY_WORKER_JWKS_URL: issuer.url,
    RUNASSAY_API_TOKEN_FILE: write("own-token", "unchecked"),
    RUNASSAY_CAPS: JSON.stringify({ defaults: { maxRunning: 100, maxQueued: 5000 }, tenants: {} }),
    RUNASSAY_VECTORSTORE: `127.0.0.1:${await freePort()}`,
    NODE_OPTIONS: process.env.NODE_OPTIONS ?? "",
  };
  const processes: { name: string; pid: number; metricsUrl?: string }[] = [
    { name: "Postgres", pid: postgres.pid() },
    { name: "NATS", pid: nats.pid },
  ];
  async function launch(name: string, more: (replica: number) => Promise<object> | object) {
    const all = [];
    for (let replica = 0; replica < replicas; replica++) {
      const ports: Record<string, number> = {};
      for (const use of ["", "HEALTH_", "MESH_", "ENGINE_", "PROBE_"]) ports[`RUNASSAY_${use}PORT`] = await freePort();
      const own = { ...settings, ...ports, RUNASSAY_TLS_DIR: authority.tlsFolder(name), ...(await more(replica)) };
      const service = resources.use(startCli(["service", name], { env: own as any }));
      await service.printed(/"msg":"started"/);
      // A line for each run would fill this process's memory, and its time.
      service.child.stderr.removeAllListeners("data").resume();
      const metricsUrl = name === "engine" ? undefined : `http://127.0.0.1:${ports.RUNASSAY_HEALTH_PORT}/metrics`;
      processes.push({ name, pid: service.child.pid!, metricsUrl });
      all.push(ports);
    }
    return all;
  }
  const target = (all: Record<string, number>[], port: string) =>
    `ipv4:${all.map((ports) => `127.0.0.1:${ports[`RUNASSAY_${port}_PORT`]}`).join(",")}`;

  const evidence = await launch("evidence", () => ({}));
  const orchestrators = await launch("orchestrator", () => ({ RUNASSAY_EVIDENCE: target(evidence, "MESH") }));
  const peers = (port: string) => ({
    RUNASSAY_ORCHESTRATOR: target(orchestrators, port),
    RUNASSAY_EVIDENCE: target(evidence, port),
  });
  const edges = await launch("edge", () => peers("MESH"));
  await launch("engine", async (replica) => ({
    ...peers("ENGINE"),
    RUNASSAY_POOL: "yamada",
    RUNASSAY_CONCURRENCY: 16,
    RUNASSAY_TOKEN_FILE: write(`token-${replica}`, await issuer.tokenOf(`yamada-${replica}`)),
  }));
  const key: string = (await runassay(["keys", "create"], { env: { RUNASSAY_DATABASE_URL: databaseUrl } })).json().key;
  const owned = resources.move();
  return {
    urls: edges.map((ports) => `http://127.0.0.1:${ports.RUNASSAY_PORT}`),
    key,
    databaseUrl,
    processes,
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
