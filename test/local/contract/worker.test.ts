import { once } from "node:events";
import { text } from "node:stream/consumers";
import { RunassayError } from "@runassay/core";
import { sha256Hex } from "@runassay/mesh";
import { describe, expect, it } from "vitest";
import { columns } from "../../support/columns.ts";
import { openServices, spec, useColumn } from "./services.ts";

const wait = { waitSeconds: 60 };
const aborted = (signal: AbortSignal) => (signal.aborted ? Promise.resolve() : once(signal, "abort"));
const childSpec = (patch: string) => spec(patch, { toolchain: "python" }).verify;

describe.each(columns)("an engine's job on $name", ({ open }) => {
  const column = useColumn(open);

  it("stores artifacts and items, and the receipt names them", async () => {
    await using services = await openServices(column());
    services.staff(async (_, job) => {
      await job.artifact("logs/out.txt", "text/plain", "héllo");
      job.item(1, { id: "b", error: { code: "BAD", message: "bad" } });
      job.item(0, { id: "a", result: { n: 1 } });
      job.progress("Last step");
      return { summary: "done" };
    });
    const run = await services.api.submit(spec(), wait);
    expect(run).toMatchObject({ phase: "Partial", verdict: "NOT_RUN", items: [{ id: "a" }, { id: "b" }] });
    expect((await services.api.listEvents(run.id)).slice(-2)).toMatchObject([
      { message: "Last step" },
      { type: "finished" },
    ]);
    expect(await text(services.api.readArtifact(run.id, "logs/out.txt"))).toBe("héllo");
    const { subject } = JSON.parse(atob((await services.api.getReceipt(run.id)).payload));
    expect(subject).toContainEqual({ name: "artifacts/logs/out.txt", digest: { sha256: sha256Hex("héllo") } });
  });

  it("searches again while the vector store is away", async () => {
    await using services = await openServices(column());
    let tries = 0;
    async function search() {
      if (tries++ === 0) throw new RunassayError("UNAVAILABLE", "The vectorstore service did not answer.");
      return { json: JSON.stringify({ mode: "lexical" }) };
    }
    services.staff(async (_, job) => ({ summary: (await job.search("c", { query: "q", limit: 1 })).mode }), {
      knowledge: { search },
    });
    expect(await services.api.submit(spec(), wait)).toMatchObject({ summary: "lexical", attempt: 1 });
  });

  it("shows progress while it runs, hears of a cancel, and keeps its finished items", async () => {
    await using services = await openServices(column());
    const ended = Promise.withResolvers<void>();
    services.staff(async (_, job) => {
      job.item(0, { id: "a" });
      job.progress("Working", { done: 1, total: 2 });
      await aborted(job.signal);
      ended.resolve();
      return { summary: "too late", verdict: "PASSED" };
    });
    const { id } = await services.api.submit(spec());
    await expect
      .poll(async () => (await services.api.getRun(id)).progress)
      .toEqual({ message: "Working", done: 1, total: 2 });
    await services.api.cancelRun(id);
    await ended.promise;
    expect(await services.api.getRun(id)).toMatchObject({
      phase: "Cancelled",
      verdict: "NOT_RUN",
      items: [{ id: "a" }],
    });
  });

  it("hands its run back when stopped, and the next attempt finds its items and checkpoints", async () => {
    await using services = await openServices(column());
    const stop = new AbortController();
    services.staff(
      async (_, job) => {
        const { digest } = await job.store("half");
        await job.checkpoints.put("reply", digest, { digests: [digest] });
        job.item(0, { id: "a" });
        stop.abort();
        return { summary: "its tests were killed", verdict: "FAILED" };
      },
      { stopping: stop.signal },
    );
    const { id } = await services.api.submit(spec());
    await aborted(stop.signal);
    services.staff(async (_, job) => {
      const { value } = await job.checkpoints.get("reply");
      return { summary: `${await text(job.read(value as string))} ${job.finishedItems.get(0)?.id}`, verdict: "PASSED" };
    });
    expect(await services.api.getRun(id, wait)).toMatchObject({ verdict: "PASSED", summary: "half a", attempt: 2 });
  });

  it("remembers per tenant, and stores only over the version that it read", async () => {
    await using services = await openServices(column());
    services.staff(async (_, { memory }) => {
      const { value, version } = await memory.get("count");
      const stored = [
        await memory.put("count", Number(value ?? 0) + 1, { ifVersion: version }),
        await memory.put("count", 99, { ifVersion: version }),
      ];
      return { summary: `${JSON.stringify(value)} ${stored.join()}` };
    });
    const summaries = [];
    for (const api of [services.api, services.api, services.stranger])
      summaries.push((await api.submit(spec(), wait)).summary);
    expect(summaries).toEqual(["undefined true,false", "1 true,false", "undefined true,false"]);
  });

  it.each([
    { thrown: new RunassayError("INVALID_INPUT", "Say it."), finding: { code: "INVALID_INPUT", message: "Say it." } },
    {
      thrown: new Error("secret"),
      finding: {
        code: "ENGINE_ERROR",
        message: "The engine failed through a fault of runassay's. Its log has the cause.",
      },
    },
  ])("fails the run with $finding.code when it throws", async ({ thrown, finding }) => {
    await using services = await openServices(column());
    services.staff(() => Promise.reject(thrown));
    expect(await services.api.submit(spec(), wait)).toMatchObject({
      phase: "Failed",
      verdict: "NOT_RUN",
      findings: [finding],
    });
  });

  it("runs a child once for a node, reads its artifacts, and links it in the receipt", async () => {
    await using services = await openServices(column());
    services.staff(async (_, job) => {
      const [first, again] = [
        await job.child("n", "verify", childSpec("c")),
        await job.child("n", "verify", childSpec("c")),
      ];
      const ownPool = await job.child("own", "verify", spec().verify).catch((error) => error.code);
      return {
        summary: `${first.run.id === again.run.id} ${await text(job.read(first.artifacts[0]!.digest))} ${ownPool}`,
      };
    });
    services.staff(async (_, job) => ({ summary: (await job.artifact("a", "text/plain", "made")).name }), {
      of: "verify-python",
    });
    const run = await services.api.submit(spec(), wait);
    expect(run.summary).toBe("true made INVALID_INPUT");
    const [child] = JSON.parse(atob((await services.api.getReceipt(run.id)).payload)).predicate.children;
    expect(child.statement).toBe(
      `sha256:${sha256Hex(Buffer.from((await services.api.getReceipt(child.runId)).payload, "base64"))}`,
    );
  });

  it("ends its children when it is cancelled, or no longer wants them", async () => {
    await using services = await openServices(column());
    const started = { dropped: Promise.withResolvers<string>(), orphan: Promise.withResolvers<string>() };
    services.staff(async (_, job) => {
      const unwanted = new AbortController();
      void started.dropped.promise.then(() => unwanted.abort());
      await job.child("a", "verify", childSpec("dropped"), unwanted.signal).catch(() => undefined);
      return { summary: (await job.child("b", "verify", childSpec("orphan"))).run.id };
    });
    services.staff(
      async ({ patch }, job) => {
        started[patch as keyof typeof started].resolve(job.runId);
        await aborted(job.signal);
        return { summary: "" };
      },
      { of: "verify-python" },
    );
    const { id } = await services.api.submit(spec());
    const children = [await started.dropped.promise, await started.orphan.promise];
    await services.api.cancelRun(id);
    for (const child of children)
      expect(await services.api.getRun(child, wait)).toMatchObject({ phase: "Cancelled", parentId: id });
  });
});
