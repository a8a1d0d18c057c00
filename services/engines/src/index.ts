export { engines } from "./engines.ts";
export { workPool } from "./worker/pool-loop.ts";
export type { Engines } from "./worker/station.ts";
