// Runs that come at once share transactions and calls. Each must still get its own answer.
import { limits } from "@runassay/core";
import { sql } from "kysely";
import { describe, expect, it } from "vitest";
import { columns } from "../../support/columns.ts";
import { finishRequest, openServices, pool, spec, useColumn } from "./services.ts";

const graph = (id: string) => ({ yamada: { operation: "polynomial", items: [{ id, nodes: [], edges: [] }] } });
const times = <T>(count: number, make: (index: number) => Promise<T>) =>
  Promise.all(Array.from({ length: count }, (_, index) => make(index)));

describe.each(columns)("many runs at once on $name", ({ open }) => {
  const column = useColumn(open);
  type Services = Awaited<ReturnType<typeof openServices>>;
  const take = async ({ leases }: Services, most: number, of = "yamada") =>
    (await leases.acquire({ worker: "pod", pool: of, most })).leases;

  it("gives each its own spec, outcome, events and receipt, and shows none to another tenant", async () => {
    await using services = await openServices(column());
    const apiOf = (index: number) => (index % 2 ? services.api : services.stranger);
    const runs = await times(12, (index) => apiOf(index).submit(graph(`g${index}`)));
    const leases = await take(services, 20);
    expect(leases).toHaveLength(12);
    await Promise.all(
      leases.map((lease) => {
        const summary = JSON.parse(lease.specJson).items[0].id;
        const progressJson = [JSON.stringify({ message: `at ${summary}` })];
        return services.leases.finish({ ...finishRequest(lease, { summary }), progressJson });
      }),
    );
    await times(12, async (index) => {
      const [api, other, { id }, summary] = [apiOf(index), apiOf(index + 1), runs[index]!, `g${index}`];
      expect(await api.getRun(id)).toMatchObject({ phase: "Succeeded", summary });
      expect((await api.listEvents(id)).slice(2)).toMatchObject([
        { sequence: 3, message: `at ${summary}` },
        { sequence: 4, type: "finished", message: summary },
      ]);
      expect(JSON.parse(atob((await api.getReceipt(id)).payload)).predicate).toMatchObject({ runId: id, summary });
      await expect(other.getRun(id)).rejects.toMatchObject({ code: "NOT_FOUND" });
      await expect(other.getReceipt(id)).rejects.toMatchObject({ code: "NOT_FOUND" });
    });
  });

  it("refuses only the submission that conflicts", async () => {
    await using services = await openServices(column());
    await services.api.submit(graph("first"), { idempotencyKey: "k1" });
    const answers = await times(4, (index) =>
      services.api.submit(graph("second"), { idempotencyKey: `k${index}` }).catch((error) => error),
    );
    expect(answers.map(({ phase, code }) => phase ?? code)).toEqual(["Queued", "CONFLICT", "Queued", "Queued"]);
    expect((await services.api.listRuns({})).runs).toHaveLength(4);
  });

  it("lets one of several endings through, and never that of a lost lease", async () => {
    await using services = await openServices(column());
    const { id } = await services.api.submit(graph("g"));
    const [lost] = await take(services, 1);
    await services.leases.release(lost!);
    const [held] = await take(services, 1);
    const ends = await Promise.allSettled(
      [lost!, held!, held!].map((lease) =>
        services.leases.finish(finishRequest(lease, { summary: lease === lost ? "lost" : "held" })),
      ),
    );
    expect(ends.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
    expect((await services.api.listEvents(id)).filter(({ type }) => type === "finished")).toMatchObject([
      { message: "held" },
    ]);
  });

  it("leases the oldest first, and no more than the worker asks for or the tenant's cap allows", async () => {
    const caps = { defaults: { maxRunning: 4, maxQueued: 100 }, tenants: {} };
    await using services = await openServices(column(), { caps });
    const ids = (await times(8, () => services.api.submit(graph("g")))).map(({ id }) => id).toSorted();
    expect((await take(services, 3)).map(({ runId }) => runId)).toEqual(ids.slice(0, 3));
    expect((await take(services, 3)).map(({ runId }) => runId)).toEqual([ids[3]]);
  });

  it("hands over the other runs when one's credentials no longer open", async () => {
    await using services = await openServices(column());
    const task = { task: { prompt: "p" } };
    const credentials = { OPENAI_API_KEY: "key" };
    const [broken, sound] = await times(2, () => services.api.submit(task, { credentials }));
    await sql`update run_inputs set credentials = ${Buffer.alloc(40)} where run_id = ${broken!.id}`.execute(
      services.database.kysely,
    );
    expect((await take(services, 2, "task")).map(({ runId }) => runId)).toEqual([sound!.id]);
  });

  it("keeps the reported items of runs that end together", async () => {
    await using services = await openServices(column());
    await times(3, () => services.api.submit(graph("g")));
    const leases = await take(services, 3);
    for (const lease of leases) {
      const items = [{ position: 0, itemJson: JSON.stringify({ id: lease.runId }) }];
      await services.leases.report({ ...lease, items, artifacts: [], progressJson: [] });
    }
    await Promise.all(leases.map((lease) => services.leases.finish(finishRequest(lease))));
    for (const { runId: id } of leases)
      expect(await services.api.getRun(id)).toMatchObject({ phase: "Succeeded", items: [{ id }] });
  });

  it("gives a single-use pod one run, however many it asks for", async () => {
    await using services = await openServices(column());
    await times(3, () => services.api.submit(spec()));
    expect(await take(services, 3, pool)).toHaveLength(1);
    await expect(take(services, 3, pool)).rejects.toMatchObject({ code: "FORBIDDEN" });
    expect((await services.api.listRuns({ phase: "Queued" })).runs).toHaveLength(2);
  });

  it("leases alone a run that is resumed, with its own items, or one whose spec is large", async () => {
    await using services = await openServices(column());
    await times(2, () => services.api.submit(graph("g")));
    for (const lease of await take(services, 2)) {
      const items = [{ position: 0, itemJson: JSON.stringify({ id: lease.runId }) }];
      await services.leases.report({ ...lease, items, artifacts: [], progressJson: [] });
      await services.leases.release(lease);
    }
    for (const resumed of [await take(services, 2), await take(services, 2)]) {
      expect(resumed).toMatchObject([{ items: [{ itemJson: JSON.stringify({ id: resumed[0]!.runId }) }] }]);
    }

    const points = Array.from({ length: 10_000 }, () => [Math.PI, Math.E, Math.SQRT2]);
    const edges = [{ id: "e", source: "v", target: "v", points }];
    const large = { yamada: { operation: "polynomial", items: [{ id: "g", nodes: [], edges }] } };
    expect(JSON.stringify(large).length).toBeGreaterThan(limits.specBytes / 32);
    await services.api.submit(large);
    await times(31, () => services.api.submit(graph("g")));
    expect(await take(services, 32)).toHaveLength(1);
    expect(await take(services, 32)).toHaveLength(31);
  });
});
