import { execFileSync, spawn } from "node:child_process";
import { hash } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";

/** Serves the repositories under a folder with git's own HTTP backend, to the holder of "user:password". */
export function gitServer(root: string, login?: string) {
  async function answer(request, response) {
    const { pathname, search } = new URL(request.url, "http://git");
    if (login && request.headers.authorization !== `Basic ${btoa(login)}`) {
      return response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    }
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: request.headers["git-protocol"],
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    };
    const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
    backend.stdin.on("error", () => {}).end(await buffer(request));
    const reply = await buffer(backend.stdout);
    const split = reply.indexOf("\r\n\r\n");
    const lines = reply.toString("latin1", 0, split).split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
    response.writeHead(Number.parseInt(Status), headers).end(reply.subarray(split + 4));
  }
  return createServer((request, response) => void answer(request, response));
}

/** Packs files with a program such as tar or zip, which is given the names and prints the archive. */
export function archiveOf(files: Record<string, string>, [program, ...args] = ["tar", "-czf", "-"]) {
  const folder = mkdtempSync(join(tmpdir(), "package-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const archive = execFileSync(program, [...args, ...Object.keys(files)], { cwd: folder });
  rmSync(folder, { recursive: true });
  return archive;
}

/** Serves what `pages(origin)` gives by path to those who show the Authorization header. Objects go as JSON. */
export function registryServer(authorization: string, pages: (origin: string) => Record<string, unknown>) {
  const served: string[] = [];
  const server = createServer(({ url = "", headers, socket }, response) => {
    const page = pages(`${"encrypted" in socket ? "https" : "http"}://${headers.host}`)[url];
    if (headers.authorization !== authorization) return void response.writeHead(401).end();
    if (page === undefined) return void response.writeHead(404).end();
    served.push(url);
    const type = Buffer.isBuffer(page)
      ? "application/octet-stream"
      : typeof page === "string"
        ? "text/html"
        : "application/json";
    response.writeHead(200, { "content-type": type }).end(type === "application/json" ? JSON.stringify(page) : page);
  });
  return Object.assign(server, { served });
}

/** An npm registry at /npm/, with version 1.0.0 of each package, given as the text of its index.js. */
export function npmRegistry(token: string, packages: Record<string, string>) {
  const tarballs = Object.entries(packages).map(([name, code]) => {
    const manifest = JSON.stringify({ name, version: "1.0.0" });
    return { name, tarball: archiveOf({ "package/package.json": manifest, "package/index.js": code }) };
  });
  return registryServer(`Bearer ${token}`, (origin) =>
    Object.fromEntries(
      tarballs.flatMap(({ name, tarball }) => {
        const path = `/npm/${name}/-/${name}-1.0.0.tgz`;
        const dist = { tarball: origin + path, integrity: `sha512-${hash("sha512", tarball, "base64")}` };
        const versions = { "1.0.0": { name, version: "1.0.0", dist } };
        return [
          [`/npm/${name}`, { name, "dist-tags": { latest: "1.0.0" }, versions }],
          [path, tarball],
        ];
      }),
    ),
  );
}
