import { randomUUID } from "node:crypto";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { Client } from "pg";
import { repository, tempFolder } from "./folders.ts";
import { freePort, start } from "./processes.ts";

/** Postgres refuses to run as root, so root runs it as nobody in a user namespace. */
function startPostgresProgram(name: string, args: string[]) {
  const program = realpathSync(join(repository, ".tools/bin", name));
  if (process.getuid?.() !== 0) return start(program, args);
  return start("unshare", ["--map-user=65534", "--map-group=65534", program, ...args]);
}

/** A real Postgres on loopback. `settings` override those that make it quick and not durable. */
export async function startPostgres(settings: string[] = []) {
  const folder = tempFolder();
  const data = join(folder.path, "data");
  const made = await startPostgresProgram("initdb", [
    "-D",
    data,
    "-U",
    "postgres",
    "-A",
    "trust",
    "-E",
    "UTF8",
    "--no-sync",
  ]).ended;
  if (made.status !== 0) throw new Error(`initdb failed:\n${made.stderr}`);
  const port = await freePort();
  const options = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "lc_messages=C", "fsync=off", ...settings];
  const launch = async () => {
    const started = startPostgresProgram("postgres", [
      "-D",
      data,
      "-p",
      String(port),
      ...options.flatMap((option) => ["-c", option]),
    ]);
    await started.printed(/ready to accept connections/);
    return started;
  };
  let server = await launch();
  const urlOf = (database: string) => `postgres://postgres@127.0.0.1:${port}/${database}`;
  return {
    pid: () => server.child.pid!,
    /** The address of a new, empty database. */
    async newDatabase() {
      const name = `test_${randomUUID().replaceAll("-", "")}`;
      const client = new Client(urlOf("postgres"));
      await client.connect();
      await client.query(`create database ${name}`);
      await client.end();
      return urlOf(name);
    },
    /** Stops it as a crash would, and starts it again. */
    async restart() {
      await server.stop("SIGQUIT");
      server = await launch();
    },
    async [Symbol.asyncDispose]() {
      await server.stop("SIGQUIT");
      folder[Symbol.dispose]();
    },
  };
}

/** A real NATS with JetStream on loopback, with no data from any before it. */
export async function startNats(wanted?: number, more: string[] = []) {
  const folder = tempFolder();
  const port = wanted ?? (await freePort());
  const server = start("nats-server", [
    "--jetstream",
    "--store_dir",
    folder.path,
    "--addr",
    "127.0.0.1",
    "--port",
    String(port),
    ...more,
  ]);
  await server.printed(/Server is ready/);
  return {
    port,
    pid: server.child.pid!,
    url: `nats://127.0.0.1:${port}`,
    async [Symbol.asyncDispose]() {
      await server.stop("SIGKILL");
      folder[Symbol.dispose]();
    },
  };
}
