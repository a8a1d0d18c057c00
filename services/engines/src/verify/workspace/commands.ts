import { join } from "node:path";
import type { SpecOf } from "@runassay/core";
import { type Command, type Limits, limitsFrom } from "../../sandbox/command.ts";
import type { Site } from "./site.ts";
import type { Stage } from "./stage/stage.ts";
import type { Base } from "./tree/base.ts";

/** What every command of one run has in common. */
export interface Ground<Spec = Pick<SpecOf<"verify">, "setup" | "workdir" | "env">> {
  site: Site;
  stage: Stage;
  base: Base;
  spec: Spec;
}

/** Tools fail at once and say why, where they would otherwise wait for a network that is not there. */
const offline = {
  GOPROXY: "off",
  CARGO_NET_OFFLINE: "true",
  npm_config_offline: "true",
  PIP_NO_INDEX: "1",
  UV_OFFLINE: "1",
  UV_NO_SYNC: "1",
};

export function limitsOf({ site, stage }: Ground, seconds: number): Limits {
  const limits = limitsFrom(site.job.env, seconds);
  return { ...limits, memoryBytes: Math.min(limits.memoryBytes, stage.mostMemoryBytes ?? Infinity) };
}

interface Particulars extends Pick<Command, "argv" | "onOutput"> {
  seconds: number;
  network: boolean;
  env?: Record<string, string>;
  pathPrefix?: string[] | undefined;
  /** Folders of the tree for Python to search, besides the stage's. */
  pythonRoots?: string[];
}

/** A command in the spec's workdir. Downloads go to the home, and builds to the cache. */
export function commandOf(
  ground: Ground,
  { seconds, network, pythonRoots = [], ...particulars }: Particulars,
): Command {
  const { site, stage, spec } = ground;
  const { tree, home, cache, tmp } = stage.places;
  const env: Record<string, string> = {
    ...stage.env,
    HOME: home,
    TMPDIR: tmp,
    LANG: "C.UTF-8",
    GOPATH: join(home, "go"),
    GOCACHE: join(cache, "go"),
    CARGO_HOME: join(home, ".cargo"),
    CARGO_TARGET_DIR: join(cache, "cargo"),
    npm_config_cache: join(cache, "npm"),
    npm_config_update_notifier: "false",
    PIP_CACHE_DIR: join(cache, "pip"),
    UV_CACHE_DIR: join(cache, "uv"),
    // The toolchain is read-only, so pip installs for the user.
    ...(spec.setup && { PYTHONUSERBASE: join(home, ".local"), PIP_BREAK_SYSTEM_PACKAGES: "1" }),
    ...(!network && offline),
    ...spec.env,
    ...particulars.env,
  };
  const roots = [...stage.pythonRoots, ...pythonRoots].map((path) => join(tree, path));
  if (roots.length > 0) env.PYTHONPATH = [env.PYTHONPATH, ...roots].filter(Boolean).join(":");
  const installed = spec.setup ? [".local/bin", "go/bin", ".cargo/bin"].map((path) => join(home, path)) : [];
  return {
    ...particulars,
    cwd: join(tree, spec.workdir ?? ""),
    env,
    pathPrefix: [...(particulars.pathPrefix ?? []), ...installed],
    limits: limitsOf(ground, seconds),
    signal: site.job.signal,
  };
}
