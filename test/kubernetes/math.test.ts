import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, it } from "vitest";
import { sharedRelease } from "../support/cluster.ts";
import { repository } from "../support/folders.ts";

it("runs each kind's example by kubectl apply, each in a pod of its own, and the build in another", async () => {
  const release = await sharedRelease();
  const api = await release.client();
  const files = ["atlas", "convex", "yamada"].flatMap((kind) => [
    "-f",
    join(repository, `deploy/examples/${kind}.yaml`),
  ]);
  await release.kubectl(["delete", ...files, "--ignore-not-found"]);
  await release.kubectl(["apply", ...files]);
  await release.kubectl(["wait", "--for=condition=Finished", "--timeout=280s", ...files]);
  const [atlas, convex, yamada]: any[] = await Promise.all(
    ["starlike", "least-squares", "trefoil"].map(async (name) =>
      api.getRun((await release.get("runs", name)).status.runId),
    ),
  );
  expect([atlas, convex, yamada].flatMap(({ findings }) => findings)).toEqual([]);
  expect(atlas.items.map(({ result }: any) => [result.holds, result.atlas.grade])).toEqual([
    [true, "numerical_screen"],
    [false, "verified_witness"],
  ]);
  expect(convex.items[0]).toMatchObject({
    grade: "numerical_solution",
    result: { objective: expect.closeTo(48 / 7, 5) },
  });
  expect(yamada.items[0].result).toMatchObject({ crossings: 3, normalized: { 0: "1", 11: "1" } });

  const { solvers } = JSON.parse(atob((await api.getReceipt(convex.id)).payload)).predicate.conditions;
  const build = await api.getRun(solvers[convex.items[0].result.solverId].buildRunId);
  const log = await text(api.readArtifact(build.id, "logs/build.txt"));
  expect(log.match(/Compiling \S+/g)).toEqual(["Compiling solver"]);
  expect([atlas, convex, build, yamada].map(({ worker }) => worker.replace(/-[^-]+$/, ""))).toEqual(
    ["atlas", "convex", "convex-build", "yamada"].map((pool) => expect.stringMatching(new RegExp(`(^|-)${pool}$`))),
  );
}, 300_000);
