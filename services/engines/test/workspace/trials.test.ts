import { randomInt } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { folderWith } from "../../../../test/support/checkouts.ts";
import { processesWith } from "../../../../test/support/processes.ts";
import { sandboxes, shell, Tenant } from "./support.ts";

const listing = "find . | LC_ALL=C sort | tr '\\n' ' '";
const longSleep = () => `${randomInt(100_000, 999_999)}.5`;

describe.each(Object.entries(sandboxes))("trials in %s", (_name, options) => {
  async function open(spec = {}, more: any = {}) {
    const chosen: any = await options();
    return new Tenant().open(spec, { ...chosen, ...more, env: { ...chosen.env, ...more.env } });
  }

  it("runs the command in the workdir, with its variables, tools and reports", async () => {
    const workspace = await open({
      source: { files: { "app/a.txt": "it's" } },
      workdir: "app",
      env: { WORD: "a 'b' $c" },
    });
    const script = "cat a.txt; greet >/dev/stderr; mkdir $REPORTS/in; echo done >$REPORTS/in/r; exit 3";
    const result = await shell(workspace, script, { tools: { greet: '#!/bin/sh\necho "$WORD"' } });
    expect(result).toMatchObject({ ending: { by: "exit", code: 3 }, stdout: "it's", stderr: "a 'b' $c\n" });
    expect([...result.reports].map(([path, bytes]) => [path, String(bytes)])).toEqual([["in/r", "done\n"]]);
  });

  it("shows the changes, and the base again afterwards", async () => {
    const files = { "gone/deep/a": "", "kept/a": "", "kept/b": "", "to-file/a": "", "to-folder": "", "ü.txt": "old" };
    const workspace = await open({ source: { files } });
    const changes = {
      "gone/deep/a": null,
      "kept/a": null,
      "to-file/a": null,
      "to-file": "#!/bin/sh\necho ran",
      "to-folder": null,
      "to-folder/link": "->../ü.txt",
      "ü.txt": "new",
    };
    const before = await shell(workspace, `${listing}; cat ü.txt`);
    const changed = await shell(workspace, `${listing}; ./to-file; cat to-folder/link`, { changes });
    expect(changed.stdout).toBe(". ./kept ./kept/b ./to-file ./to-folder ./to-folder/link ./ü.txt ran\nnew");
    expect((await shell(workspace, `${listing}; cat ü.txt`)).stdout).toBe(before.stdout);
  });

  it("undoes every write, even one that keeps the size and the time", async () => {
    const workspace = await open({ source: { files: { "d/a": "aaa", "d/b": "b", "e/c": "c", z: "z" } } });
    const look = `${listing}; cat d/a; ls -ld e z | cut -c1-10; ls -A $HOME $TMPDIR $REPORTS $GOCACHE/.. 2>&-`;
    const before = await shell(workspace, look);
    const vandal = `touch -r d/a $TMPDIR/t; printf xxx >d/a; touch -r $TMPDIR/t d/a; rm d/b; chmod 777 z
      mkdir -p locked/in $GOCACHE; touch $HOME/.rc $REPORTS/r "$(printf 'bad\\377')"; chmod 0 locked e $REPORTS/r`;
    expect((await shell(workspace, vandal)).ending).toEqual({ by: "exit", code: 0 });
    expect((await shell(workspace, look)).stdout).toBe(before.stdout);
    await shell(workspace, "touch -r d/a $TMPDIR/t; printf xxx >d/a; touch -r $TMPDIR/t d/a");
    expect((await shell(workspace, look)).stdout).toBe(before.stdout);
  });

  it("follows no link that a command left", async () => {
    const outside = folderWith({ a: "private" });
    const workspace = await open({ source: { files: { "d/a": "base" } } });
    const linked = await shell(
      workspace,
      `rm -r d; ln -s ${outside} d; ln -s ${outside}/a $REPORTS/a; mkfifo $REPORTS/f`,
    );
    expect(linked).toMatchObject({ ending: { code: 0 }, reports: new Map() });
    expect((await shell(workspace, `rmdir $REPORTS && ln -s ${outside} $REPORTS`)).reports).toEqual(new Map());
    expect((await shell(workspace, "cat d/a d/b", { changes: { "d/b": "!" } })).stdout).toBe("base!");
    expect([readdirSync(outside), readFileSync(join(outside, "a"), "utf8")]).toEqual([["a"], "private"]);
  });

  it("tells a missing program and a signal from an exit", async () => {
    const workspace = await open();
    const missing = await shell(workspace, ["no-such-program"]);
    expect(missing.ending).toEqual({ by: "launch", reason: expect.stringContaining("no-such-program") });
    expect((await shell(workspace, "echo missing >&3; exit 127")).ending).toEqual({ by: "exit", code: 127 });
    expect((await shell(workspace, "kill -SEGV $$")).ending).toEqual({ by: "signal", signal: "SIGSEGV" });
  });

  it("leaves no process behind, not even one in a session of its own", async () => {
    const seconds = longSleep();
    const script = `setsid sh -c 'touch up; exec sleep ${seconds}' & until [ -e up ]; do :; done`;
    expect((await shell(await open(), script)).ending).toEqual({ by: "exit", code: 0 });
    expect(processesWith(seconds)).toEqual([]);
  });

  it("ends the whole tree on cancel", async () => {
    const [cancel, seconds] = [new AbortController(), longSleep()];
    const workspace = await open({}, { signal: cancel.signal });
    const script = `trap '' TERM; setsid sh -c 'echo up; exec sleep ${seconds}' & sleep ${seconds}`;
    await expect(shell(workspace, script, { onOutput: () => cancel.abort(new Error("cancelled")) })).rejects.toThrow(
      "cancelled",
    );
    expect(processesWith(seconds)).toEqual([]);
  });

  it.each([
    ["time", "1 s", "sleep 1000", { timeoutSeconds: 1 }, {}],
    ["output", "1 MiB", "yes", {}, { RUNASSAY_LIMIT_OUTPUT_MB: "1" }],
    [
      "processes",
      "10 processes",
      "for n in $(seq 20); do sleep 1000 & done; wait",
      {},
      { RUNASSAY_LIMIT_PROCESSES: "10" },
    ],
  ])("ends at the %s limit", async (limit, allowed, script, spec, env) => {
    expect((await shell(await open(spec, { env }), script)).ending).toEqual({ by: "limit", limit, allowed });
  });
});

// A pod's memory is read from its cgroup, which the cluster tests cover.
it.each(["bubblewrap", "no sandbox"])("ends at the memory limit in %s, and then runs on", async (name) => {
  const workspace = await new Tenant().open(
    {},
    { ...(await sandboxes[name]()), env: { RUNASSAY_LIMIT_MEMORY_MB: "100" } },
  );
  const hog = ["node", "-e", "const held = Buffer.alloc(200e6, 1); setInterval(() => held, 1000)"];
  expect((await shell(workspace, hog)).ending).toEqual({ by: "limit", limit: "memory", allowed: "100 MiB" });
  expect((await shell(workspace, "true")).ending).toEqual({ by: "exit", code: 0 });
});

it("counts oversized reports as output", async () => {
  const result = await shell(await new Tenant().open({}), "truncate -s 1G $REPORTS/sparse");
  expect(result.ending).toEqual({ by: "limit", limit: "output", allowed: "128 MiB" });
});
