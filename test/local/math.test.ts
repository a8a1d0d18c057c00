import { createServer } from "node:http";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { createClient } from "@runassay/edge/client";
import { describe, expect, it } from "vitest";
import { createKey, runassay, startServer } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { graphItem, graphView, randomCoefficients, seeded } from "../support/math-cases.ts";
import { connectMcp, httpTransport } from "../support/mcp.ts";
import { processesWith, processTree } from "../support/processes.ts";

async function openServer(home: string, env = {}) {
  const key = await createKey(home);
  const server = await startServer({ home, env });
  return { ...server, key, api: createClient({ url: server.url, key }) };
}

it("serves all nine tools to the official client", async () => {
  using home = tempFolder();
  await using server = await openServer(home.path);
  await using mcp = await connectMcp(httpTransport(`${server.url}/mcp?toolsets=math,runs`, server.key));
  const called: string[] = [];
  async function first(tool: string, args: any) {
    called.push(tool);
    let run = await mcp.call(tool, args);
    while (!run.finishedAt) run = await mcp.call("get_run", { runId: run.id, waitSeconds: 30 });
    expect(run.findings).toEqual([]);
    return { grade: run.items[0].grade, ...run.items[0].result };
  }

  const series = await first("atlas_coefficients", { generator: "starlike", kind: "f_phi", order: 1 });
  expect(series.coefficients).toEqual([{ degree: 2, value: "2" }]);
  const question = { property: "starlike", coefficients: [1] };
  const { holds, witness } = await first("atlas_verify_batch", { items: [{ id: "f", ...question }] });
  expect([holds, (await first("atlas_verify_witness", { ...question, point: witness })).grade]).toEqual([
    false,
    "verified_witness",
  ]);

  const { solverId } = await first("cvx_build_solver", { m: 2, n: 1 });
  const batch = { solverId, items: [{ id: "mean", A: [[1], [1]], b: [1, 3] }] };
  expect(await first("cvx_solve_batch", batch)).toMatchObject({ grade: "numerical_solution", x: [expect.closeTo(2)] });
  expect(await first("cvx_compare_baseline", batch)).toMatchObject({ agrees: true });

  expect(await first("graph_project", graphView("hopf-link"))).toMatchObject({ crossings: 2 });
  expect((await first("graph_yamada", { items: [graphItem("unknot")] })).normalized).toEqual({
    0: "-1",
    1: "-1",
    2: "-1",
  });
  const pair = { left: graphView("unknot"), right: graphView("figure-eight") };
  expect(await first("graph_compare", pair)).toMatchObject({ conclusion: "not_equivalent" });

  expect((await mcp.call("capabilities")).toolsets.math).toEqual(called);
  await expect(mcp.call("atlas_coefficients", { generator: "sine", kind: "f_phi", order: 25 })).rejects.toThrow(
    /at most 24/,
  );
});

it("lists no tool of a disabled engine", async () => {
  using home = tempFolder();
  await using server = await openServer(home.path, { RUNASSAY_DISABLED_ENGINES: "atlas, Convex" });
  await using mcp = await connectMcp(httpTransport(`${server.url}/mcp?toolsets=math`, server.key));
  expect((await mcp.client.listTools()).tools.map(({ name }) => name)).toEqual([
    "graph_project",
    "graph_yamada",
    "graph_compare",
  ]);
});

it("keeps the finished items of a batch that is killed halfway, and completes it", async () => {
  using home = tempFolder();
  const random = seeded(1);
  const items = Array.from({ length: 60 }, (_, k) => {
    return { id: `f${k}`, property: "starlike" as const, coefficients: randomCoefficients(random, 16, "starlike") };
  });
  await using doomed = await openServer(home.path);
  const { id } = await doomed.api.submit({ atlas: { operation: "verify_batch", items } });
  await expect.poll(async () => (await doomed.api.getRun(id)).items.length).toBeGreaterThan(2);
  const before = await doomed.api.getRun(id);
  const helpers = processTree(doomed.child.pid!);
  await doomed.stop("SIGKILL");
  expect(before.phase).toBe("Running");
  await expect.poll(() => processesWith("atlas_glue").filter(({ pid }) => helpers.includes(pid))).toEqual([]);

  await using server = await openServer(home.path);
  const after = await server.api.getRun(id, { waitSeconds: 100 });
  expect(after).toMatchObject({ phase: "Succeeded", attempt: 2, result: { done: 60 } });
  expect(after.items.slice(0, before.items.length)).toEqual(before.items);
  const events = await server.api.listEvents(id);
  const resumed = events.slice(events.findLastIndex(({ type }) => type === "started"));
  expect(resumed.find(({ done }) => done)?.done).toBeGreaterThan(before.items.length);
  expect(await server.api.listArtifacts(id)).toHaveLength(60);
});

it("leaves no compiler running when a build is cancelled, and builds that shape later", async () => {
  using home = tempFolder();
  await using server = await openServer(home.path);
  const spec = { convex: { operation: "build", m: 1, n: 1 } } as const;
  const { id } = await server.api.submit(spec);
  // Every process of the build has its folder, under this home, among its arguments.
  const ofBuild = () => processesWith(`${home.path}/cache/solvers`);
  await expect
    .poll(() => ofBuild().some(({ command }) => command.includes("--crate-name")), { interval: 20 })
    .toBe(true);
  expect((await server.api.cancelRun(id)).phase).toBe("Cancelled");
  await expect.poll(ofBuild).toEqual([]);
  const again = await server.api.submit(spec, { waitSeconds: 100 });
  expect(again.items[0]!.result).toMatchObject({ cacheHit: false });
});

it("has doctor check each engine, and name what is missing", async () => {
  using home = tempFolder();
  async function doctor(env: Record<string, string>) {
    const ended = await runassay(["doctor", "--json"], { home: home.path, env });
    return {
      exit: ended.status,
      ...Object.fromEntries(ended.json().checks.map(({ name, status, detail }: any) => [name, `${status}: ${detail}`])),
    };
  }
  expect(await doctor({})).toMatchObject({
    atlas: expect.stringMatching(/^ok: Python 3\.\S+, geometric-function-atlas 0\.6\.0/),
    convex: expect.stringMatching(/^ok: .*cvxgenrust 0\.1\.1/),
    "convex builds": expect.stringMatching(/^ok: rustc 1.*vendored crates/),
    yamada: "ok: Built in.",
  });
  const bare = { PATH: "", XDG_CACHE_HOME: home.path };
  expect(await doctor(bare)).toMatchObject({
    exit: 1,
    atlas: expect.stringMatching(/^fault: .*needs uv/),
    "convex builds": expect.stringMatching(/^fault: .*Install Rust/),
  });
  expect(await doctor({ ...bare, RUNASSAY_DISABLED_ENGINES: "atlas,convex" })).toMatchObject({ exit: 0 });
});

describe("updates", () => {
  const atlas = "/repos/Prasanna28Devadiga/geometric-function-atlas";
  const release = (tag_name: string, prerelease = false) => ({ tag_name, prerelease, draft: false });
  const index = (name: string, ...versions: string[]) => ({
    meta: { "api-version": "1.0" },
    name,
    files: versions.map((version) => ({
      filename: `${name}-${version}.tar.gz`,
      url: `${name}-${version}.tar.gz`,
      hashes: {},
    })),
  });
  const answers: Record<string, unknown> = {
    "/simple/geometric-function-atlas/": index("geometric_function_atlas", "0.6.0", "0.10.0"),
    [`${atlas}/releases`]: [release("v0.7.0", true), release("v0.6.0")],
    [`${atlas}/tags`]: [{ name: "nightly" }, { name: "v0.6.0" }],
    [`${atlas}/compare/v0.6.0...HEAD`]: { ahead_by: 3 },
    "/simple/cvxgenrust/": index("cvxgenrust", "0.1.1", "0.2.0rc1"),
    "/repos/dxogrp/cvxgenrust/releases": [],
    "/repos/dxogrp/cvxgenrust/tags": "a proxy's page",
  };

  it("only reads, and never takes an unreachable source for a current one", async () => {
    const methods = new Set();
    await using hosts = createServer((request, response) => {
      methods.add(request.method);
      response.setHeader("content-type", "application/vnd.pypi.simple.v1+json");
      response.end(JSON.stringify(answers[request.url!.split("?")[0]!]));
    }).listen(0, "127.0.0.1");
    await once(hosts, "listening");
    const url = `http://127.0.0.1:${(hosts.address() as AddressInfo).port}`;
    const ended = await runassay(["updates", "--json"], {
      env: { PIP_INDEX_URL: `${url}/simple/`, PIP_CONFIG_FILE: "/dev/null", RUNASSAY_GITHUB_API_URL: url },
    });
    expect(
      ended.json().packages.map(({ pinned, sources }: any) => [pinned, ...sources.map(({ status }: any) => status)]),
    ).toEqual([
      ["0.6.0", "newer", "current", "current", "newer"],
      ["0.1.1", "current", "unknown", "unreachable", "unreachable"],
    ]);
    expect([ended.status, ...methods]).toEqual([4, "GET"]);
  });
});
