import type { Engines } from "./worker/station.ts";

export const engines: Engines = {
  verify: async () => (await import("./verify/engine.ts")).verify,
  ask: async () => (await import("./ask/engine.ts")).ask,
  prepare: async () => (await import("./verify/workspace/prepare.ts")).prepare,
  task: async () => (await import("./task/engine.ts")).runTask,
  atlas: async () => (await import("./atlas/engine.ts")).atlas,
  convex: async () => (await import("./convex/engine.ts")).convex,
  compile: async () => (await import("./convex/compile.ts")).compile,
  yamada: async () => (await import("./yamada/engine.ts")).yamada,
};
