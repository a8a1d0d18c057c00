import { afterAll, expect, it } from "vitest";
import { createKey, startServer } from "../support/cli.ts";
import { excesses, isClear } from "../support/excesses.ts";
import { tempFolder } from "../support/folders.ts";

const folder = tempFolder();
const server = await startServer({ home: folder.path, env: { RUNASSAY_EMBEDDINGS: "none" } });
const door = { url: server.url, key: await createKey(folder.path), folder: folder.path };
afterAll(async () => {
  await server.stop();
  folder[Symbol.dispose]();
});

it.each(excesses.filter(({ heavy }) => !heavy))("refuses input past $limit, and states it: $what", async (excess) => {
  const answer = await (await excess.prepare(door))();
  expect(isClear(excess, answer), answer).toBe(true);
});
