// `make bench`: runs the benchmarks one after another, goes on whatever becomes of each, and sums up.
// Arguments choose benchmarks or groups by name. `--data DIR` adds the studies.
import { spawnSync } from "node:child_process";
import { globSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { missedStatus, shown, table, type Row } from "./report.ts";

const { values, positionals: chosen } = parseArgs({ options: { data: { type: "string" } }, allowPositionals: true });

// The local ones come first, while no cluster shares the machine.
const folders = { local: "test/bench", cluster: "test/bench/cluster", studies: "test/bench/studies" };
const all = Object.entries(folders).flatMap(([group, folder]) =>
  globSync(`${folder}/*.ts`)
    .toSorted()
    .map((file) => ({ group, file, name: basename(file, ".ts") })),
);
const names = [...Object.keys(folders), ...all.map(({ name }) => name)];
const wanted = all.filter(({ group, name }) =>
  chosen.length > 0 ? chosen.includes(group) || chosen.includes(name) : group !== "studies" || values.data,
);
const inGroup = (name: keyof typeof folders) => wanted.filter(({ group }) => group === name);

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}
const unknown = chosen.filter((name) => !names.includes(name));
if (unknown.length > 0) refuse(`There is no benchmark ${unknown.join(", ")}. They are: ${names.join(", ")}.`);
if (inGroup("studies").length > 0 && !values.data) refuse("A study needs DATA=DIR: see docs/performance.md.");

const outcomes: Row[] = [];

/** Says whether the step ran to its end. */
function step(name: string, [program, ...args]: string[]) {
  console.log(`## ${name}\n`);
  const started = performance.now();
  const { status } = spawnSync(program, args, { stdio: ["ignore", "inherit", "inherit"], timeout: 3_600_000 });
  const ended = status === 0 || status === missedStatus;
  if (!ended) process.exitCode = 1;
  const Result = status === 0 ? "done" : ended ? "**missed a target**" : "**failed**";
  outcomes.push({ Step: name, Result, Seconds: Math.round((performance.now() - started) / 1000) });
  return ended;
}

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${shown(totalmem() / 2 ** 30, "GiB")}`;
console.log(`${machine}, ${process.platform} ${process.arch}, Node ${process.versions.node}\n`);

for (const { name, file } of inGroup("local")) step(name, [process.execPath, file]);

if (inGroup("cluster").length > 0) {
  const testCluster = "test/cluster/test-cluster";
  const wasUp = spawnSync(testCluster, ["status"]).status === 0;
  const isUp = step("cluster-up", ["make", "--no-print-directory", "--silent", "cluster-up"]);
  for (const { name, file } of inGroup("cluster")) {
    if (isUp) step(name, [testCluster, "exec", process.execPath, file]);
    else if (name === "interfaces") step("interfaces, without a cluster", [process.execPath, file, "--serve"]);
    else outcomes.push({ Step: name, Result: "**not run**" });
  }
  if (!wasUp) step("cluster-down", [testCluster, "down"]);
}

for (const { name, file } of inGroup("studies")) step(name, [process.execPath, file, "--data", values.data!]);

table("## All steps", outcomes);
