// For each limit that a caller can pass, an input that does, sent as a user would send it.
import { truncateSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { formatBytes, limits } from "@runassay/core";
import { Header } from "tar";
import { runassay } from "./cli.ts";
import { docxOf } from "./documents.ts";
import { postMcp } from "./mcp.ts";

export interface Door {
  url: string;
  key: string;
  /** A folder for the files that commands are given. */
  folder: string;
}

export interface Excess {
  limit: keyof typeof limits;
  what: string;
  /** Makes the input, and gives a function that sends it and gives the answer's text. */
  prepare(door: Door): Promise<() => Promise<string>> | (() => Promise<string>);
  says: RegExp;
  /** Too large or too long for `make test`. */
  heavy?: boolean;
  /** It is within the limit, and is refused for another fault, which is costly to report. */
  within?: boolean;
}

const over = (limit: Excess["limit"]) => limits[limit] + 1;
const list = <T>(length: number, each: (n: number) => T) => Array.from({ length }, (_, n) => each(n));
const fields = (length: number, value: unknown) => Object.fromEntries(list(length, (n) => [`f${n}`, value]));
const shown = async (response: Response) => `${response.status} ${await response.text()}`;

function rest(path: string, make: () => unknown, { method = "POST", headers = {} } = {}): Excess["prepare"] {
  return ({ url, key }) => {
    const made = make();
    const body =
      made instanceof Uint8Array ? made : typeof made === "string" ? Buffer.from(made) : JSON.stringify(made);
    return () =>
      fetch(url + path, { method, body, headers: { authorization: `Bearer ${key}`, ...headers } }).then(shown);
  };
}

function mcp(name: string, make: () => object): Excess["prepare"] {
  return ({ url, key }) => {
    const params = { name, arguments: make() };
    return () => postMcp(`${url}/mcp?toolsets=runs,verify,full`, key, "tools/call", params).then(shown);
  };
}

function command(words: string[], content: () => string | number): Excess["prepare"] {
  return ({ folder }) => {
    const [file, made] = [join(folder, "input"), content()];
    writeFileSync(file, typeof made === "string" ? made : "");
    if (typeof made === "number") truncateSync(file, made);
    return () => runassay([...words, file], { home: folder }).then(({ status, stderr }) => `exit ${status} ${stderr}`);
  };
}

/** Only the head is sent, as the answer must not wait for the rest. */
function announced(path: string, bytes: number): Excess["prepare"] {
  return ({ url, key }) =>
    async () => {
      const sent = request(url + path, {
        method: "POST",
        headers: { authorization: `Bearer ${key}`, "content-length": bytes },
      });
      const response: any = await new Promise((resolve, reject) =>
        sent.on("response", resolve).on("error", reject).flushHeaders(),
      );
      return `${response.statusCode} ${await text(response).finally(() => sent.destroy())}`;
    };
}

/** Uses up a rate. The server takes each caller's address from its proxy's header. */
function rate(
  limit: Excess["limit"],
  path: string,
  body?: (n: number) => object,
  address = (_: number) => "192.0.2.1",
): Excess {
  async function prepare({ url }: Door) {
    const send = (n: number) => {
      const headers = {
        "x-forwarded-for": `${address(n)}${Object.keys(limits).indexOf(limit)}`,
        origin: url,
        "content-type": "application/json",
      };
      return fetch(url + path, { headers, ...(body && { method: "POST", body: JSON.stringify(body(n)) }) }).then(shown);
    };
    // The count starts again each minute, perhaps on the way.
    let sent = 0;
    while (sent < 3 * limits[limit] && !(await send(sent++)).startsWith("429"));
    return () => send(sent);
  }
  return { limit, what: `Requests to ${path}`, prepare, says: /^429 .*in a minute/, heavy: true };
}

const verify = (more: object) => ({ verify: { source: { files: { f: "a\n" } }, patch: "x", test: ["true"], ...more } });
const task = (more: object) => ({ task: { prompt: "Why?", ...more } });
const subtasks = (length: number) => list(length, (n) => ({ id: `s${n}`, prompt: "Why?" }));
const graph = (more: object) => ({
  yamada: { operation: "polynomial", items: [{ id: "a", nodes: [], edges: [], ...more }] },
});
const loop = (points: number[][]) => ({
  nodes: [{ id: "n", position: points[0] }],
  edges: [{ id: "e", source: "n", target: "n", points: [...points, points[0]] }],
});
const document = (more: object) => ({ documents: [{ id: "a", text: "a", ...more }] });
const login = (n: number) => ({ email: `user${n}@example.com`, password: "not the password" });
const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
const collection = "/v1/collections/kb";

function header(path: string, size = 0) {
  const block = Buffer.alloc(512);
  new Header({ path, type: "File", size, mode: 0o644 }).encode(block);
  return block;
}

const thousandFiles = gzipSync(Buffer.concat(list(1000, (n) => header(`${n}`))));

/** A field of a request's body that is past its limit. */
function field(limit: Excess["limit"], name: string, make: (past: number) => unknown, path = "/v1/runs"): Excess {
  const says = new RegExp(`^400 .*\\b${name}\\b`);
  return { limit, what: `\`${name}\``, prepare: rest(path, () => make(over(limit))), says, heavy: limits[limit] > 1e6 };
}

/** Input that is refused as a whole. */
function whole(limit: Excess["limit"], what: string, prepare: Excess["prepare"], says = /^413 .*TOO_LARGE/): Excess {
  return { limit, what, prepare, says };
}
const heavy = (excess: Excess) => ({ ...excess, heavy: true });
const run = (make: () => unknown) => rest("/v1/runs?wait=60", make);
const manifest = (make: () => string) => command(["run"], make);

export const excesses: Excess[] = [
  whole(
    "headerBytes",
    "A long header",
    rest("/v1/runs", () => ({}), { headers: { "x-note": "a".repeat(over("headerBytes")) } }),
    /^431 .*TOO_LARGE/,
  ),
  whole("jsonBodyBytes", "A long body", announced("/v1/runs", over("jsonBodyBytes"))),
  whole("publicBodyBytes", "A long body before sign-in", announced("/v1/session", over("publicBodyBytes"))),
  whole(
    "jsonDepth",
    "Nested lists, by MCP",
    mcp("verify_patch", () => ({ patch: JSON.parse(nested(over("jsonDepth"))) })),
  ),
  heavy(
    whole(
      "jsonDepth",
      "32 MiB of nested lists",
      run(() => nested(limits.jsonBodyBytes / 2)),
    ),
  ),
  whole(
    "jsonDepth",
    "Nested lists in YAML",
    manifest(() => `a: ${nested(20_000)}`),
    /^exit 2 .*nests/,
  ),
  whole(
    "jsonDepth",
    "Nested lists in a JSONL record",
    rest(`${collection}/files/a.jsonl`, () => nested(1e5), { method: "PUT" }),
    /line nests/,
  ),
  whole(
    "jsonEntries",
    "Inline files",
    run(() => verify({ source: { files: fields(over("jsonEntries"), "") } })),
  ),
  whole(
    "jsonParts",
    "Empty objects",
    run(() => list(limits.jsonParts / limits.jsonEntries + 1, () => list(limits.jsonEntries, () => ({})))),
  ),
  {
    within: true,
    ...heavy(
      whole(
        "specBytes",
        "Three million entries of the wrong type",
        run(() => {
          const A = list(64, () => list(64, () => true));
          return { convex: { operation: "solve", items: list(256, (n) => ({ id: `${n}`, P: A, G: A, A })) } };
        }),
        /^400 .*items\[0\]\.A/,
      ),
    ),
  },
  heavy(
    whole(
      "yamlTokens",
      "A long YAML list",
      manifest(() => `a: [${"1, ".repeat(limits.yamlTokens)}]`),
      /^exit 2 .*tokens/,
    ),
  ),
  whole(
    "yamlAliases",
    "Aliases of aliases",
    manifest(() => `a0: &a0 [a]\n${list(30, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join("")}`),
    /^exit 2 .*aliases/,
  ),
  heavy(
    whole(
      "inputFileBytes",
      "A file of 10 GB",
      command(["run"], () => 1e10),
      /^exit 2 .*is over/,
    ),
  ),

  rate("publicRequestsPerMinute", "/v1/receipt-keys"),
  rate("oauthRequestsPerMinute", "/oauth/jwks"),
  rate("registrationsPerMinute", "/oauth/register", () => ({})),
  rate("signInsPerMinute", "/v1/session", login),
  rate("passwordTriesPerMinute", "/v1/session", () => login(-1)),
  rate(
    "accountTriesPerMinute",
    "/v1/session",
    () => login(-2),
    (n) => `10.0.${n}.`,
  ),

  heavy(
    whole(
      "specBytes",
      "Inline files",
      run(() => verify({ source: { files: fields(17, "a".repeat(2 ** 20)) } })),
    ),
  ),
  heavy(
    whole(
      "specBytes",
      "A text that YAML aliases copy",
      manifest(() => `a: &a ${"a".repeat(2 ** 20)}\nb: [${"*a, ".repeat(90)}]`),
      /^exit 2 .*aliases/,
    ),
  ),
  whole(
    "idempotencyKeyLength",
    "A long key",
    rest("/v1/runs", () => verify({}), { headers: { "idempotency-key": "a".repeat(over("idempotencyKeyLength")) } }),
    /^400 .*key/i,
  ),
  whole(
    "listPageRuns",
    "A long page, by MCP",
    mcp("list_runs", () => ({ limit: over("listPageRuns") })),
    /INVALID_INPUT.*limit/,
  ),
  whole(
    "artifactPageBytes",
    "A long page, by MCP",
    mcp("read_artifact", () => ({ runId: "r", name: "a", length: over("artifactPageBytes") })),
    /INVALID_INPUT.*length/,
  ),

  whole("archiveBytes", "A large archive", announced("/v1/sources", over("archiveBytes"))),
  whole(
    "archiveUnpackedBytes",
    "An archive that unpacks to too much",
    rest("/v1/sources", () => gzipSync(header("a", over("archiveUnpackedBytes")))),
  ),
  heavy(
    whole(
      "archiveEntries",
      "An archive of empty files",
      rest("/v1/sources", () => Buffer.concat(list(501, () => thousandFiles))),
    ),
  ),
  field("pathLength", "workdir", (past) => verify({ workdir: "a".repeat(past) })),
  field("commandWords", "test", (past) => verify({ test: list(past, () => "a") })),
  field("wordLength", "test", (past) => verify({ test: ["a".repeat(past)] })),
  field("variables", "env", (past) => verify({ env: fields(past, "") })),
  field("mustPassNames", "mustPass", (past) => verify({ mustPass: list(past, () => "a") })),
  field("testNameLength", "mustPass", (past) => verify({ mustPass: ["a".repeat(past)] })),
  field("allowedTestPaths", "allowTestChanges", (past) => verify({ allowTestChanges: list(past, () => "a") })),
  field("testSeconds", "timeoutSeconds", (past) => verify({ timeoutSeconds: past })),
  whole(
    "patchedBytes",
    "A patch that copies a file many times",
    run(() =>
      verify({
        source: { files: { f: "a".repeat(2 ** 20) } },
        patch: list(257, (n) => `diff --git a/f b/${n}\ncopy from f\ncopy to ${n}\n`).join(""),
      }),
    ),
    /PATCH_TOO_LARGE/,
  ),
  heavy(
    whole(
      "patchedLines",
      "A patch of empty lines",
      run(() => verify({ patch: `x${"\n".repeat(over("patchedLines"))}` })),
      /PATCH_TOO_LARGE/,
    ),
  ),
  heavy(
    whole(
      "hunkComparisons",
      "A hunk that nearly fits everywhere",
      run(() =>
        verify({
          source: { files: { f: `${"a\n".repeat(999)}b\n`.repeat(100) } },
          patch: `--- a/f\n+++ b/f\n@@\n${"-a\n".repeat(1000)}`,
        }),
      ),
      /PATCH_TOO_LARGE/,
    ),
  ),

  field("promptLength", "prompt", (past) => task({ prompt: "a".repeat(past) })),
  field("labelLength", "goldLabel", (past) => task({ goldLabel: "a".repeat(past) })),
  field("subtasks", "subtasks", (past) => task({ subtasks: subtasks(past) })),
  whole(
    "routedSubtasks",
    "`subtasks`, by MCP",
    mcp("route_topology", () => ({ subtasks: subtasks(over("routedSubtasks")) })),
    /INVALID_INPUT.*subtasks/,
  ),
  field("dependencies", "dependencies", (past) => task({ dependencies: list(past, () => ({ from: "a", to: "b" })) })),
  field("members", "ensemble", (past) => task({ ensemble: list(past, () => ({})) })),
  field("attempts", "samples", () => task({ ensemble: [{}, {}], samples: limits.attempts })),
  field("repairs", "maxRepairs", (past) => task({ maxRepairs: past })),
  field("callsAtOnce", "concurrency", (past) => task({ concurrency: past })),
  field("modelCalls", "maxCalls", (past) => task({ budget: { maxCalls: past } })),
  field("modelSeconds", "maxSeconds", (past) => task({ budget: { maxSeconds: past } })),

  heavy(
    whole(
      "documentFileBytes",
      "A large file",
      rest(`${collection}/files/a.txt`, () => Buffer.alloc(over("documentFileBytes"), "a"), { method: "PUT" }),
    ),
  ),
  heavy(
    whole(
      "docxUnpackedBytes",
      "A DOCX that unpacks to too much",
      rest(`${collection}/files/a.docx`, () => docxOf(["a".repeat(over("docxUnpackedBytes"))]), { method: "PUT" }),
      /unpacks to over/,
    ),
  ),
  field("documentLength", "text", (past) => document({ text: "a".repeat(past) }), `${collection}/documents`),
  field("documentIdLength", "id", (past) => document({ id: "a".repeat(past) }), `${collection}/documents`),
  field("documentsAtOnce", "delete", (past) => ({ delete: list(past, () => "a") }), `${collection}/documents`),
  field("metadataFields", "metadata", (past) => document({ metadata: fields(past, 1) }), `${collection}/documents`),
  field(
    "metadataLength",
    "metadata",
    (past) => document({ metadata: { a: "a".repeat(past) } }),
    `${collection}/documents`,
  ),
  field("queryLength", "query", (past) => ({ query: "a".repeat(past) }), `${collection}/search`),
  field(
    "filterValues",
    "filter",
    (past) => ({ query: "a", filter: { a: list(past, () => 1) } }),
    `${collection}/search`,
  ),
  field("hits", "limit", (past) => ({ query: "a", limit: past }), `${collection}/search`),

  field("mathItems", "items", (past) => ({
    convex: { operation: "solve", items: list(past, (n) => ({ id: `${n}` })) },
  })),
  field("coefficients", "coefficients", (past) => ({
    atlas: { operation: "verify_batch", items: [{ id: "a", property: "convex", coefficients: list(past, () => 0) }] },
  })),
  field("phiOrder", "order", (order) => ({
    atlas: { operation: "coefficients", generator: "sine", kind: "phi", order },
  })),
  field("fPhiOrder", "order", (order) => ({
    atlas: { operation: "coefficients", generator: "sine", kind: "f_phi", order },
  })),
  field("matrixSize", "m", (m) => ({ convex: { operation: "build", m, n: 1 } })),
  field("graphNodes", "nodes", (past) => graph({ nodes: list(past, () => ({})) })),
  field("graphEdges", "edges", (past) => graph({ edges: list(past, () => ({})) })),
  whole(
    "graphSegments",
    "Two long edges",
    run(() => {
      const {
        nodes,
        edges: [edge],
      } = loop(list(limits.graphSegments, (n) => [n, n * n, 0]));
      return graph({ nodes, edges: [edge, { ...edge, id: "f" }] });
    }),
    /TOO_LARGE.*segments/,
  ),
  heavy(
    whole(
      "graphCrossings",
      "A tangle",
      run(() => graph(loop(list(200, (n) => [Math.sin(n * n), Math.sin(n ** 3), Math.cos(n * n * 7)])))),
      /TOO_LARGE.*crossings/,
    ),
  ),
];

/** Whether an answer is the refusal that it should be, and states the limit. */
export function isClear({ limit, says, within }: Excess, answer: string) {
  const figures = [String(limits[limit]), formatBytes(limits[limit])];
  return says.test(answer) && (within || figures.some((figure) => answer.includes(figure)));
}
