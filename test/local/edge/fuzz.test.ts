import { join } from "node:path";
import { Scope } from "@runassay/core";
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
    await using edge = await openEdge(services);
    const { id } = await services.api.submit(spec());
    await services.api.cancelRun(id);
    // A run is never waited for, and a run's id is a real one, so that a request gets past NOT_FOUND.
    const config = `[parameters]\n"query.wait" = 0\n[[operations]]\ninclude-path-regex = "^/v1/runs/"\nparameters = { id = "${id}" }\n`;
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
    console.log(stdout);
    expect(status, stdout).toBe(0);
    expect(Number(/(\d+) generated/.exec(stdout)![1])).toBeGreaterThan(100);
  },
);
