import { expect, it } from "vitest";
import { sandboxes, shell, Tenant } from "./support.ts";

it.each(["bubblewrap", "a pod"])("keeps in %s what the base built, and nothing that a patch wrote", async (name) => {
  const tenant = new Tenant();
  const open = async (files = {}) =>
    tenant.open({ source: { files: { "Cargo.toml": "", ...files } } }, await sandboxes[name]());
  const build = (text) => `mkdir -p $CARGO_TARGET_DIR; cat $CARGO_TARGET_DIR/out; echo ${text} >$CARGO_TARGET_DIR/out`;
  const first = await open();
  await shell(first, build("poison"));
  expect((await shell(first, build("base"), { trusted: true })).stdout).toBe("");
  expect((await shell(first, build("poison"))).stdout).toBe("base\n");
  expect((await shell(first, build("poison"))).stdout).toBe("base\n");
  expect((await shell(await open(), build("poison"))).stdout).toBe("base\n");
  expect((await shell(await open({ other: "" }), build("poison"))).stdout).toBe("");
});

it.each(["bubblewrap", "bubblewrap without overlays"])(
  "has Cargo in %s build the tree under test, whatever the cache holds",
  async (name) => {
    const main = (word) => ({ "src/main.rs": `fn main() { print!("${word}"); }` });
    const files = { "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\n', ...main("base") };
    const workspace = await new Tenant().open({ source: { files } }, await sandboxes[name]());
    expect((await shell(workspace, "cargo run -q", { trusted: true, changes: main("more") })).stdout).toBe("more");
    expect((await shell(workspace, "cargo run -q")).stdout).toBe("base");
    expect((await shell(workspace, "cargo run -q", { changes: main("next") })).stdout).toBe("next");
  },
);

it("compiles Go's standard library once for every project", async () => {
  const tenant = new Tenant();
  for (const name of ["one", "two"]) {
    const files = {
      "go.mod": `module ${name}\ngo 1.18\n`,
      "a_test.go": 'package a\nimport "testing"\nfunc TestA(t *testing.T) {}\n',
    };
    const { ending, stderr } = await shell(await tenant.open({ source: { files } }), "go test -x .");
    expect(ending).toEqual({ by: "exit", code: 0 });
    expect(Array.from(stderr.matchAll(/\/compile .* -p (\S+)/g), ([, compiled = ""]) => compiled).toSorted()).toEqual([
      "main",
      name,
    ]);
  }
}, 300_000);
