import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { Scope } from "@runassay/core";
import { tenantApi } from "@runassay/edge";
import { KnowledgeDefinition } from "@runassay/mesh/generated/runassay/v1/knowledge";
import { openVectorStore } from "@runassay/vectorstore";
import { expect, it } from "vitest";
import { columns } from "../../support/columns.ts";
import { openEdge } from "../../support/edge.ts";
import { repository, tempFolder } from "../../support/folders.ts";
import { start } from "../../support/processes.ts";
import { openServices, spec } from "../contract/services.ts";

const examples = process.env.FUZZ_EXAMPLES ?? "10";

// Postgres refuses more than SQLite does. No engine is staffed, so nothing that is generated ever runs.
it(
  "gives Schemathesis no 5xx, and no reply that its OpenAPI file doesn't describe",
  { timeout: 1_800_000 },
  async () => {
    await using column = await columns[1]!.open();
    await using services = await openServices(column);
    const { database } = services;
    await using store = await openVectorStore({
      database,
      grantKey: randomBytes(32),
      env: { RUNASSAY_EMBEDDINGS: "none" },
      announce() {},
    });
    const backend = {
      ...services.backend,
      knowledge: await column.reach(KnowledgeDefinition, store.knowledge, "edge"),
    };
    await using edge = await openEdge({ backend, database });
    await tenantApi(backend, "acme").knowledge.change("manuals", { documents: [{ id: "pump", text: "It is blue." }] });
    const { id } = await services.api.submit(spec());
    await services.api.cancelRun(id);
    // Nothing is waited for, and the run and the collection are real ones, so that a request gets past NOT_FOUND.
    const config = `[parameters]
      "query.wait" = 0
      [[operations]]
      include-path-regex = "^/v1/runs/"
      parameters = { "path.id" = "${id}" }
      [[operations]]
      include-path-regex = "^/v1/collections/.*/"
      parameters = { "path.name" = "manuals" }`;
    using folder = tempFolder({ "schemathesis.toml": config });
    const args = [
      ["run", `${edge.url}/openapi.json`, "--seed", "1", "--max-examples", examples, "--no-color"],
      ["--header", `Authorization: Bearer ${await edge.key("acme", Scope.options)}`],
      ["--checks", "not_a_server_error,response_schema_conformance"],
      ["--phases", process.env.FUZZ_EXAMPLES ? "coverage,fuzzing" : "fuzzing", "--suppress-health-check", "all"],
      // It would find its own key in the list, and revoke it.
      ["--exclude-operation-id", "revokeKey"],
    ].flat();
    const { status, stdout } = await start(join(repository, ".tools/callers/bin/schemathesis"), args, {
      cwd: folder.path,
    }).ended;
    if (process.env.FUZZ_EXAMPLES) console.log(stdout);
    expect(status, stdout).toBe(0);
    expect(Number(/(\d+) generated/.exec(stdout)![1])).toBeGreaterThan(100);
  },
);
