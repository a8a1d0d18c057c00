// A release whose Postgres and NATS are someone else's: in another namespace, over TLS, and with no superuser.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { command, example, kube, newNamespace, restricted, sharedRelease, uniqueName } from "../support/cluster.ts";
import { tempFolder } from "../support/folders.ts";

const postgres = `
  umask 077; echo "$KEY" >/tmp/tls.key; echo "$CERT" >/tmp/tls.crt
  initdb -D /tmp/pg -U admin -E UTF8 --locale C.UTF-8 --no-sync
  echo 'hostssl all team all scram-sha-256' >/tmp/pg/pg_hba.conf
  printf '%s\\n' "create user team password '$PASSWORD'" 'create database assay owner team' | postgres --single -D /tmp/pg postgres
  echo 'create extension vector' | postgres --single -D /tmp/pg assay
  exec postgres -D /tmp/pg -k /tmp -p 5433 -c listen_addresses='*' -c ssl=on -c ssl_key_file=/tmp/tls.key -c ssl_cert_file=/tmp/tls.crt`;

async function certificateOf(host: string) {
  using folder = tempFolder();
  const [cert, key] = [join(folder.path, "crt"), join(folder.path, "key")];
  const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=${host} -addext subjectAltName=DNS:${host}`;
  await command("openssl", [...request.split(" "), "-out", cert, "-keyout", key]);
  return { CERT: readFileSync(cert, "utf8"), KEY: readFileSync(key, "utf8") };
}

it("passes helm test, finishes a Run and announces it", { timeout: 400_000 }, async () => {
  await using servers = await newNamespace("servers");
  await using home = await newNamespace("external");
  const shared = await sharedRelease();
  const images = JSON.parse(await shared.helm(["get", "values", shared.name, "--all", "--output", "json"]));
  const [password, token] = [`${uniqueName("p")}@:/#`, uniqueName("token")];
  const files = await certificateOf(`db.${servers.namespace}`);
  await Promise.all([
    servers.serve("db", 5433, {
      image: images.postgres.image,
      command: ["bash", "-ec", postgres],
      env: Object.entries({ ...files, PASSWORD: password }).map(([name, value]) => ({ name, value })),
      securityContext: { ...restricted, runAsUser: 999 },
    }),
    servers.serve("bus", 4223, {
      image: images.nats.image,
      command: `nats-server --port 4223 --http_port 8222 --jetstream --store_dir /tmp --auth ${token}`.split(" "),
    }),
    home.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "logins" }, stringData: { password, token } }),
    home.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "ca" }, data: { "ca.crt": files.CERT } }),
  ]);

  const url = `postgres://team@db.${servers.namespace}:5433/assay?sslmode=verify-full`;
  const release = await home.install({
    postgres: { external: { url, passwordSecret: "logins", caConfigMap: "ca" } },
    nats: { external: { url: `nats://bus.${servers.namespace}:4223`, tokenSecret: "logins" } },
    toolchains: { node: { verify: { minPods: 0 } } },
  });
  expect([...(await release.podsOf("postgres")), ...(await release.podsOf("nats"))]).toEqual([]);
  expect(await release.helm(["test", release.name])).toMatch(/Phase: +Succeeded/);
  expect((await release.finished(await release.createRun(example.spec))).status.verdict).toBe("PASSED");
  const [bus] = await servers.list("pods", { labelSelector: "app=bus" });
  const streams = await kube.get<any>(
    `/api/v1/namespaces/${servers.namespace}/pods/${bus.metadata.name}:8222/proxy/jsz`,
  );
  expect(streams.messages).toBeGreaterThan(0);
});
