import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { tenantApi } from "@runassay/edge";
import { expect, it } from "vitest";
import { writeFiles } from "../support/folders.ts";
import { openLocal } from "../support/local.ts";
import { gitServer } from "../support/private-hosts.ts";
import { checkout, git, shopSpec } from "../support/shop.ts";

it("opens a private repository for the machine's owner and for a tenant with its own credential, and for no other", async () => {
  using shop = checkout();
  await using server = gitServer(shop.path, "bot:secret").listen(0, "127.0.0.1");
  await once(server, "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const login = `http://bot:secret@${host}`;
  await using local = await openLocal({
    env: { RUNASSAY_GIT_HOSTS: `http://${host}`, RUNASSAY_GIT_CREDENTIALS: login },
  });
  writeFiles(local.home, { "credentials/trusted/source/GIT_CREDENTIALS": login });

  const source = { git: { url: `http://${host}/.git`, ref: git(shop.path, "rev-parse", "HEAD").trim() } };
  const run = (tenant: string) =>
    tenantApi(local.backend, tenant).submit({ verify: { ...shopSpec().verify, source } }, { waitSeconds: 100 });
  expect(await run("default")).toMatchObject({ verdict: "PASSED" });
  expect(await run("trusted")).toMatchObject({ verdict: "PASSED" });
  expect(await run("other")).toMatchObject({ verdict: "NOT_RUN", findings: [{ code: "SOURCE_UNAVAILABLE" }] });
});
