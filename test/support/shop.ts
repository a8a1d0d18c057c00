import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repository, tempFolder } from "./folders.ts";

const read = (path: string) => readFileSync(join(repository, "examples/shop", path), "utf8");

/** The sample project, whose test "rounds half up" fails. */
export const shopFiles = Object.fromEntries(
  ["package.json", "price.js", "test/price.test.js"].map((path) => [path, read(`project/${path}`)]),
);

export const shopPatch = (name: "right" | "wrong" | "deletes-the-test") => read(`patches/${name}.diff`);

export function shopSpec(patch = shopPatch("right"), files: Record<string, string> = {}) {
  return { verify: { source: { files: { ...shopFiles, ...files } }, patch, test: ["node", "--test"] } };
}

/** The right patch, with one more test, which takes its time in a process that has `marker` in its command line. */
export function slowShopSpec(ms: number, marker = "slow") {
  const test = `import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
test("takes its time", async () => {
  await once(spawn(process.execPath, ["-e", "setTimeout(() => {}, ${ms})", "${marker}"], { detached: true, stdio: "ignore" }), "exit");
});
`;
  return shopSpec(shopPatch("right"), { "test/slow.test.js": test });
}

export const manifestOf = (spec: unknown) => JSON.stringify({ apiVersion: "runassay.dev/v1alpha1", kind: "Run", spec });

export function git(cwd: string, ...args: string[]) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe" });
}

/** A git repository with the files committed. */
export function checkout(files: Record<string, string> = shopFiles) {
  const folder = tempFolder(files);
  git(folder.path, "init");
  git(folder.path, "add", ".");
  git(folder.path, "commit", "--message", "base");
  return folder;
}
