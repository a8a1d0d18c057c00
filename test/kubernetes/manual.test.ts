// Runs those of the manual's examples that need kubectl or Helm, on the shared release.
import { globSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathOf } from "@runassay/operator/kube/objects";
import { afterAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { chart, command, kube, sharedRelease, uniqueName } from "../support/cluster.ts";
import { repository, tempFolder } from "../support/folders.ts";
import { blocksFor, readPage, runShell } from "../support/manual.ts";

const release = await sharedRelease();
const { namespace } = release;
afterAll(() => release.kubectl(["delete", "run", "fix-rounding", "--ignore-not-found"]));

const placeholders = {
  "-n runassay": `-n ${namespace}`,
  "--namespace runassay": `--namespace ${namespace}`,
  "https://runassay.example.com": release.url,
};

describe.concurrent("an example", () => {
  it.each(blocksFor("cluster", "dry run"))("at $place works", async ({ way, code, prints = "" }) => {
    using folder = tempFolder({ "my-values.yaml": JSON.stringify(release.values) });
    for (const name of ["charts", "deploy"]) symlinkSync(join(repository, name), join(folder.path, name));
    const dry = way === "dry run" ? "--dry-run=client" : "";
    const programs = `kubectl() { command kubectl --namespace ${namespace} "$@" ${dry}; }
      helm() { command helm --namespace ${namespace} "$@" ${dry}; }
      runassay() { ${JSON.stringify(join(repository, "bin/runassay"))} "$@"; }\n`;
    const env = { ...process.env, RUNASSAY_HOME: folder.path };
    expect(await runShell(programs + code, placeholders, { cwd: folder.path, env })).toContain(prints);
  });

  it.each(blocksFor("values"))("at $place renders", async ({ code, prints = "" }) => {
    expect(await command("helm", ["template", "runassay", chart, "--values", "-"], code)).toContain(prints);
  });

  const manifests = globSync(["deploy/examples/*.yaml", "test/fixtures/formats/*/run.yaml"], { cwd: repository });
  it.each(manifests)("in %s is a Run that the API server takes", async (path) => {
    const run = { ...parse(readPage(path)), metadata: { name: uniqueName("example") } };
    const runs = `${pathOf("runs", { namespace })}?dryRun=All&fieldValidation=Strict`;
    expect(await kube.create(runs, run)).toMatchObject({ spec: run.spec });
  });
});
