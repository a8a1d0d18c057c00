import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { command, condition, example, sharedRelease, slowVerify, uniqueName, until } from "../support/cluster.ts";
import { repository } from "../support/folders.ts";

const release = await sharedRelease();
const api = await release.client();

const { verify } = example.spec;
/** No Engine serves it, so it stays queued for a while and costs no pod. */
const unserved = { verify: { ...verify, toolchain: "nobody" } };
const gone = (name: string) =>
  until(
    () => release.get("runs", name).catch((error) => error.status),
    (found) => found === 404,
  );

describe("the API server", () => {
  it.each([
    ["no kind", {}, /needs exactly one of: verify/],
    ["a kind and a mirror", { verify, mirror: { runId: "r1" } }, /needs exactly one of/],
    ["no patch", { verify: { ...verify, patch: undefined } }, /verify.patch is required/],
    ["an empty test command", { verify: { ...verify, test: [] } }, /spec.verify.test/],
    ["an unknown field", { verify: { ...verify, tests: [] } }, /unknown field "spec.verify.tests"/],
    ["a time-out too long", { verify: { ...verify, timeoutSeconds: 1e6 } }, /timeoutSeconds/],
  ])("refuses %s", async (_name, spec, message) => {
    await expect(release.apply({ ...example, metadata: { name: "refused" }, spec })).rejects.toThrow(message);
  });

  it("explains every field", async () => {
    expect(await release.kubectl(["explain", "run.spec.verify.mustPass"])).toContain("Tests that the patch must fix");
    expect(await release.kubectl(["explain", "engine.spec.minPods"])).toContain("Pods kept warm");
  });

  it("takes the CRDs by client-side and by server-side apply, with room to grow (fault 15)", async () => {
    const apply = ["apply", "--dry-run=server", "-f", join(repository, "crds")];
    await command("kubectl", [...apply, "--server-side", "--force-conflicts"]);
    const { items } = JSON.parse(await command("kubectl", [...apply, "-o", "json"]));
    expect(items).toHaveLength(2);
    for (const { metadata } of items) {
      expect(metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"].length).toBeLessThan(128 * 1024);
    }
  });
});

describe("a Run", () => {
  it("keeps its inputs fixed and its cancel set, yet takes any change of metadata (fault 3)", async () => {
    const name = await release.createRun(unserved, { finalizers: ["example.com/keep"] });
    await release.untilRun(name, (run) => run.status?.runId);
    for (const change of [{ patch: "other" }, { workdir: "added" }, { source: { files: { "price.js": null } } }]) {
      await expect(release.patch("runs", name, { spec: { verify: change } })).rejects.toThrow(
        "verify cannot be changed",
      );
    }
    await release.patch("runs", name, { spec: { cancel: true } });
    const { status } = await release.finished(name);
    expect(status.phase).toBe("Cancelled");
    expect((await api.getRun(status.runId)).phase).toBe("Cancelled");
    await expect(release.patch("runs", name, { spec: { cancel: null } })).rejects.toThrow("cancel cannot be unset");
    await release.kubectl(["delete", "run", name, "--wait=false"]);
    await release.patch("runs", name, { metadata: { finalizers: null } });
    await gone(name);
  });

  it("stamps an edit's generation on every condition, even when finished (fault 14)", async () => {
    const name = await release.createRun({ verify, cancel: true });
    const before = await release.finished(name);
    await release.patch("runs", name, { spec: { ttlSecondsAfterFinished: 600 } });
    const { status } = await release.untilRun(name, (run) => run.status.observedGeneration === 2);
    expect(status.conditions).toEqual(before.status.conditions.map((c: object) => ({ ...c, observedGeneration: 2 })));
  });

  it("is cancelled by its deletion, and its pod ends", async () => {
    const name = await release.createRun(slowVerify(600));
    const { status } = await release.running(name);
    await release.kubectl(["delete", "run", name]);
    expect((await api.getRun(status.runId, { waitSeconds: 60 })).phase).toBe("Cancelled");
    await until(
      () => release.get("pods", status.pod).catch(String),
      (pod) => pod.status?.phase !== "Running",
    );
  });

  it("takes its source and patch from a ConfigMap, stays small, and expires without its evidence (fault 8)", async () => {
    const configMap = uniqueName("inputs");
    const items = Object.keys(verify.source.files).map((key) => ({ key, path: `shop/${key}` }));
    const inputsFrom = [
      { field: "source.files", configMap, items },
      { field: "patch", configMap: `${configMap}-patch`, key: "fix.diff" },
    ];
    // The Run comes first, as it may when a folder is applied.
    const name = await release.createRun({ verify: { test: verify.test, workdir: "shop" }, inputsFrom });
    const patch = { "fix.diff": verify.patch.replaceAll("/price.js", "/shop/price.js") };
    for (const [map, data] of [
      [configMap, verify.source.files],
      [`${configMap}-patch`, patch],
    ]) {
      await release.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: map }, data });
    }
    const { spec, status } = await release.finished(name);
    await release.kubectl(["delete", "configmap", configMap, `${configMap}-patch`]);
    expect(status.verdict).toBe("PASSED");
    expect(spec.ttlSecondsAfterFinished).toBe(86_400);
    expect(JSON.stringify(status).length).toBeLessThan(2000);

    await release.patch("runs", name, { spec: { ttlSecondsAfterFinished: 1 } });
    await gone(name);
    expect((await api.getReceipt(status.runId)).signatures).toHaveLength(1);
    expect(await api.listArtifacts(status.runId)).not.toEqual([]);
  });

  it("fails with the field and the remedy where only runassay can see that its input is bad", async () => {
    const name = await release.createRun({ verify: { ...verify, source: { files: { "../out.js": "" } } } });
    const run = await release.finished(name);
    expect(run.status).toMatchObject({ phase: "Failed", verdict: "NOT_RUN" });
    expect(run.status.runId).toBeUndefined();
    expect(condition(run, "Finished")).toMatchObject({
      reason: "InvalidInput",
      message: expect.stringMatching(/source.files.*leaves the tree/),
    });
  });

  it("cannot show the run of a tenant that has a namespace of its own, or of any other by its id alone", async () => {
    const stranger = await release.client("stranger");
    const { id } = await stranger.submit(unserved);
    const [byId, byName] = await Promise.all(
      [{ runId: id }, { runId: id, tenant: "default" }].map(async (mirror) =>
        release.finished(await release.createRun({ mirror })),
      ),
    );
    expect([byId, byName].map((run) => condition(run, "Finished").reason)).toEqual(["NotFound", "Forbidden"]);
    await stranger.cancelRun(id);
  });
});
