import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { SolverShape } from "@runassay/core";
import { canonicalJson, sha256Hex } from "@runassay/mesh";
import { Failure } from "../math/failure.ts";
import { assetDigest, type Maker, obtain, type Part, toolEnvironment } from "../math/parts.ts";
import { findProgram } from "../sandbox/search-path.ts";

const leastRust = { major: 1, minor: 85 };
/** A toolchain may be updated under a long-lived process. */
const rememberMs = 30_000;
let remembered: { settings: string; until: number; version: string } | undefined;

/** `rustc -vV`, or ENGINE_UNAVAILABLE with what to install. */
export async function rustVersion(env: NodeJS.ProcessEnv): Promise<string> {
  const tools = toolEnvironment(env);
  const settings = JSON.stringify(tools);
  if (remembered?.settings === settings && remembered.until > Date.now()) return remembered.version;
  const lacking = (what: string): Failure =>
    new Failure(
      "ENGINE_UNAVAILABLE",
      `Building a solver needs Rust ${leastRust.major}.${leastRust.minor} or later and a C compiler, but ${what}. Install Rust with rustup (rustup.rs), and gcc or clang.`,
    );
  const missing = ["rustc", "cargo", "cc"].find((name) => !findProgram(name, env.PATH));
  if (missing) throw lacking(`"${missing}" is not on PATH`);
  const options = { cwd: "/", env: { ...tools, RUSTUP_AUTO_INSTALL: "0" }, timeout: 60_000 };
  const { stdout } = await promisify(execFile)("rustc", ["-vV"], options).catch((error: unknown) => {
    throw lacking(`rustc does not run (${String(error).trim().slice(0, 300)})`);
  });
  const [release = "unknown", major = 0, minor = 0] = /(?<=^release: )(\d+)\.(\d+)/m.exec(stdout) ?? [];
  if ((Number(major) - leastRust.major || Number(minor) - leastRust.minor) < 0)
    throw lacking(`this is Rust ${release}`);
  remembered = { settings, until: Date.now() + rememberMs, version: stdout.trim() };
  return remembered.version;
}

export const cratesPart = (): Part => ({
  name: "crates",
  title: "the locked crates",
  inputs: [assetDigest("crate/Cargo.lock")],
});

function compiledPart(crates: string, rustc: string): Part {
  const inputs = [crates, rustc, assetDigest("crate/Cargo.toml")];
  return { name: "compiled", title: "the compiled crates", inputs, arguments: [crates] };
}

/** The folders of the crates that every solver depends on: their source, and compiled. */
export async function obtainCrates(rustc: string, maker: Maker): Promise<[string, string]> {
  const crates = await obtain(cratesPart(), maker);
  return [crates, await obtain(compiledPart(crates, rustc), maker)];
}

/** All that a solver's binary depends on. No instance's values are in it. */
export interface Identity extends SolverShape {
  versions: Record<string, string | undefined>;
  rustc: string;
  target: string | undefined;
  profile: "release";
  flags: string[];
  /** Of the templates' declarations, the driver, the manifest, the lock and the build script. */
  sha256: Record<string, string>;
}

const sources = ["convex_glue.py", "crate/src/driver.rs", "crate/Cargo.toml", "crate/Cargo.lock", "make.sh"];

export function identityOf(shape: SolverShape, versions: Record<string, string>, rustc: string): Identity {
  return {
    ...shape,
    versions: Object.fromEntries(
      ["python", "cvxgenrust", "cvxpy", "numpy", "scipy"].map((name) => [name, versions[name]]),
    ),
    rustc,
    target: /^host: (.+)/m.exec(rustc)?.[1],
    profile: "release",
    flags: [],
    sha256: Object.fromEntries(sources.map((name) => [name, assetDigest(name)])),
  };
}

export const solverIdOf = (identity: Identity): string => sha256Hex(canonicalJson(identity));
