import { Client, StreamableHTTPClientTransport, type CallToolResult } from "@modelcontextprotocol/client";
import {
  jsonOrNothing,
  messageOf,
  RunassayError,
  type Hit,
  type SearchRequest,
  type SearchResult,
} from "@runassay/core";
import { sha256Hex, version } from "@runassay/mesh";
import * as z from "zod";
import type { RemoteCollection } from "../settings.ts";
import { storable } from "../text/analyse.ts";

const timeoutMs = 30_000;
const passageCharacters = 8000;
/** Two servers that name each other would otherwise call for ever. */
const mostAtOnce = 32;
const inFlight = new WeakMap<RemoteCollection, number>();

const Words = z.coerce.string().optional().catch(undefined);
const Found = z.object({
  text: Words,
  content: Words,
  snippet: Words,
  documentId: Words,
  url: Words,
  id: Words,
  title: Words,
  score: z.number().catch(0),
});
const Listed = z.union([
  z.array(Found),
  z.object({ hits: z.array(Found) }).transform(({ hits }) => hits),
  z.object({ results: z.array(Found) }).transform(({ results }) => results),
]);

/** A list of passages, structured or as JSON text. Otherwise each block of text is one. */
function passagesOf({ structuredContent, content }: CallToolResult): z.output<typeof Found>[] {
  const texts = content.flatMap((block) => (block.type === "text" ? [block.text] : []));
  return (
    Listed.safeParse(structuredContent).data ??
    texts.flatMap((text) => Listed.safeParse(jsonOrNothing(text)).data ?? [{ text, score: 0 }])
  );
}

/** We hold no copy of the document, so the digest is that of the passage as it came. */
function hitOf(found: z.output<typeof Found>): Hit {
  const text = storable((found.text ?? found.content ?? found.snippet ?? "").slice(0, passageCharacters));
  const hex = sha256Hex(text);
  const documentId = storable((found.documentId ?? found.url ?? found.id ?? hex.slice(0, 12)).slice(0, 512));
  const title = storable(found.title?.slice(0, 1000) ?? "");
  const passageId = `r${sha256Hex(documentId + hex).slice(0, 10)}`;
  return {
    passageId,
    documentId,
    version: 0,
    digest: `sha256:${hex}`,
    title,
    text,
    start: 0,
    location: {},
    score: found.score,
  };
}

/** Searches by calling another MCP server's tool. */
export async function searchRemote(
  remote: RemoteCollection,
  { query, limit, filter }: SearchRequest,
  { token, signal }: { token: string | undefined; signal: AbortSignal | undefined },
): Promise<SearchResult> {
  if (filter)
    throw new RunassayError("INVALID_INPUT", `Collection "${remote.name}" is another server's, and takes no filter.`);
  const busy = inFlight.get(remote) ?? 0;
  if (busy >= mostAtOnce)
    throw new RunassayError("RATE_LIMITED", `Collection "${remote.name}" has ${busy} searches under way.`);
  inFlight.set(remote, busy + 1);
  const client = new Client({ name: "runassay", version }, { versionNegotiation: { mode: "auto" } });
  const options = { timeout: timeoutMs, signal };
  try {
    const headers = token ? { authorization: `Bearer ${token}` } : undefined;
    await client.connect(
      new StreamableHTTPClientTransport(new URL(remote.url), { requestInit: { headers, redirect: "error" } }),
      options,
    );
    const result = await client.callTool(
      { name: remote.tool, arguments: { ...remote.arguments, [remote.queryArgument]: query } },
      options,
    );
    const passages = passagesOf(result);
    if (result.isError) throw new Error(passages[0]?.text);
    return {
      mode: "remote",
      hits: passages
        .map(hitOf)
        .filter(({ text }) => text.trim())
        .slice(0, limit),
    };
  } catch (cause) {
    signal?.throwIfAborted();
    const reason = messageOf(cause).slice(0, 300);
    throw new RunassayError(
      "SEARCH_UNAVAILABLE",
      `Collection "${remote.name}": ${new URL(remote.url).host} did not search: ${reason}`,
      { cause },
    );
  } finally {
    inFlight.set(remote, (inFlight.get(remote) ?? 1) - 1);
    await client.close();
  }
}
