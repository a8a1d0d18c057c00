import type { Engines } from "./worker/station.ts";

export const engines: Engines = {};
