import { pathOf } from "@runassay/operator/kube/objects";
import { describe, expect, it } from "vitest";
import { condition, example, kube, sharedRelease, until } from "../support/cluster.ts";
import { newEngine } from "./own-engine.ts";

const release = await sharedRelease();

const reasonOf = (run: any) => condition(run, "Finished")?.reason;
const eventOf = async (name: string, reason: string) => {
  const events = await until(
    () => release.eventsOf(name),
    (all) => all.some((event) => event.reason === reason),
  );
  return events.find((event) => event.reason === reason);
};

describe.concurrent("a run whose pod cannot start", () => {
  const image = "localhost/no-such-image:1";
  it.for([
    ["engine", () => ({ image })],
    ["toolchain", ({ sandbox }: any) => ({ sandbox: { ...sandbox, image } })],
  ] as const)(
    "waits out a missing %s image for the grace, then fails as ImagePullFailed (fault 2)",
    async ([, changes], context) => {
      const engine = await newEngine(release, context, changes);
      const name = await release.createRun(engine.quick);
      const waiting = await release.untilRun(name, (run) => reasonOf(run) === "ImagePullFailed");
      expect(waiting.status.phase).toBe("Queued");
      await engine.status((found) => condition(found, "Ready")?.reason === "ImagePullFailed");

      await release.patch("engines", engine.name, { spec: { startGraceSeconds: 1 } });
      const run = await release.finished(name);
      expect([run.status.phase, reasonOf(run)]).toEqual(["Failed", "ImagePullFailed"]);
      expect((await eventOf(name, "ImagePullFailed")).message).toContain(image);
    },
  );

  it("fails as Unschedulable with the scheduler's words, and the one pod is held, not made again", async (context) => {
    const engine = await newEngine(release, context, () => ({
      nodeSelector: { "example.com/no-such": "node" },
      scheduleGraceSeconds: 4,
    }));
    const name = await release.createRun(engine.quick);
    const run = await release.finished(name);
    expect([run.status.phase, reasonOf(run)]).toEqual(["Failed", "Unschedulable"]);
    expect((await eventOf(name, "Unschedulable")).message).toContain("didn't match Pod's node affinity/selector");
    expect(await engine.pods()).toHaveLength(1);
  });

  it("fails as PodRefused for a missing RuntimeClass, with no fall-back", async (context) => {
    const engine = await newEngine(release, context, () => ({ runtimeClassName: "no-such-class" }));
    const run = await release.finished(await release.createRun(engine.quick));
    expect(condition(run, "Finished")).toMatchObject({
      reason: "PodRefused",
      message: expect.stringContaining("no-such-class"),
    });
    expect(await engine.pods()).toEqual([]);
  });

  it("fails as EngineCrashed, whose last words only the Engine shows", async (context) => {
    const engine = await newEngine(release, context, ({ env }) => ({
      env: { ...env, NODE_OPTIONS: "--no-such-flag" },
      startGraceSeconds: 0,
    }));
    const run = await release.finished(await release.createRun(engine.quick));
    expect(reasonOf(run)).toBe("EngineCrashed");
    expect(JSON.stringify(run.status)).not.toContain("--no-such-flag");
    await engine.status((found) => condition(found, "Ready").message.includes("--no-such-flag"));
  });

  it("keeps its quiet event stream open through the ingress, which can be resumed (fault 9)", async (context) => {
    const engine = await newEngine(release, context, () => ({ maxPods: 0 }));
    const name = await release.createRun(engine.quick);
    const { runId } = (await release.untilRun(name, (run) => reasonOf(run) === "EnginePaused")).status;
    const headers = { authorization: `Bearer ${await release.newKey()}`, accept: "text/event-stream" };
    const open = (more = {}) => fetch(`${release.url}/v1/runs/${runId}/events`, { headers: { ...headers, ...more } });
    let heard = "";
    for await (const text of (await open()).body!.pipeThrough(new TextDecoderStream())) {
      if (/^:/m.test((heard += text))) break;
    }
    expect(heard).toMatch(/^id: 1$[^]*^:/m);
    const resumed = await open({ "last-event-id": "1" });
    await release.kubectl(["delete", "run", name]);
    expect((await resumed.text()).match(/^id: .*/gm)).toEqual(["id: 2"]);
  });

  it("fails as NoEngine where no Engine has its pool's name", async () => {
    const run = await release.finished(
      await release.createRun({ verify: { ...example.spec.verify, toolchain: "cobol" } }),
    );
    expect(condition(run, "Finished")).toMatchObject({
      reason: "NoEngine",
      message: expect.stringContaining("verify-cobol"),
    });
  });
});

describe.concurrent("a run whose pod ends", () => {
  it("fails as OutOfMemory, naming the limit, and is not left running (fault 5)", async (context) => {
    const hog = encodeURIComponent(
      "process.on('SIGUSR2', () => { for (const all = []; ; ) all.push(Buffer.alloc(1e7, 1)); })",
    );
    const engine = await newEngine(release, context, ({ env, resources }) => ({
      env: { ...env, NODE_OPTIONS: `--import=data:text/javascript,${hog}` },
      resources: { ...resources, limits: { memory: "300Mi" } },
    }));
    const name = await release.createRun(engine.slow);
    const { status } = await release.running(name);
    // The command may die with its container.
    await release.kubectl(["exec", status.pod, "-c", "agent", "--", "sh", "-c", "kill -USR2 1"]).catch(String);
    const run = await release.finished(name);
    expect([run.status.phase, reasonOf(run), run.status.attempt]).toEqual(["Failed", "OutOfMemory", 1]);
    expect((await eventOf(name, "OutOfMemory")).message).toContain("300Mi");
  });

  it.for([
    ["PodDeleted", (pod: string) => release.kubectl(["delete", "pod", pod, "--wait=false"])],
    [
      "PodEvicted",
      (name: string) =>
        kube.create(`${pathOf("pods", { ...release.place, name })}/eviction`, {
          apiVersion: "policy/v1",
          kind: "Eviction",
          metadata: { name },
        }),
    ],
  ] as const)("goes on in another pod, and records %s", async ([reason, end], context) => {
    const engine = await newEngine(release, context, () => ({}));
    const name = await release.createRun(engine.slow);
    const { pod } = (await release.running(name)).status;
    await end(pod);
    const { status } = await release.untilRun(name, (run) => run.status.attempt === 2);
    expect(status).toMatchObject({ phase: "Running", lastInterruption: { pod, reason } });
    expect(status.pod).not.toBe(pod);
    expect((await eventOf(name, reason)).message).toContain(pod);
    await release.kubectl(["delete", "run", name]);
  });
});

describe("a pool", () => {
  it("replaces idle pods on a template change, spares the busy one, and gives old pods no run (fault 12)", async (context) => {
    const engine = await newEngine(release, context, () => ({ minPods: 1, idleSeconds: 0 }));
    const slow = await release.createRun(engine.slow);
    const busy = (await release.running(slow)).status.pod;
    // The used pod is replaced ahead of need.
    await engine.status(({ status }) => status?.busy === 1 && status.warm === 1);

    await release.patch("engines", engine.name, { spec: { env: { EDITION: "second" } } });
    const edited = await engine.status(({ status }) => status.observedGeneration === 2);
    expect(condition(edited, "Ready").observedGeneration).toBe(2);
    const { status } = await release.finished(await release.createRun(engine.quick));
    expect(status.verdict).toBe("PASSED");
    expect(JSON.stringify((await release.get("pods", status.pod)).spec)).toContain("EDITION");
    expect((await release.get("runs", slow)).status).toMatchObject({ phase: "Running", pod: busy, attempt: 1 });

    await release.patch("engines", engine.name, { spec: { minPods: 0 } });
    await release.kubectl(["delete", "run", slow]);
    await until(engine.pods, (pods) => pods.every((pod) => ["Succeeded", "Failed"].includes(pod.status.phase)));
    await engine.status((found) => condition(found, "Ready").reason === "ScaledToZero");
  });

  it("grows with the queue, and no further than its maximum", async (context) => {
    const engine = await newEngine(release, context, () => ({
      nodeSelector: { "example.com/no-such": "node" },
      maxPods: 3,
    }));
    const names = await Promise.all(Array.from({ length: 8 }, () => release.createRun(engine.quick)));
    await engine.status(({ status }) => status?.queued === 8 && status.desired === 3);
    expect(await engine.pods()).toHaveLength(3);
    await release.kubectl(["delete", "run", ...names]);
  });
});
