// The light parts. gRPC, the drivers and the tracing SDK are imported by path, by those who need them.
export * from "./batch.ts";
export * from "./blobs.ts";
export * from "./bus/bus.ts";
export * from "./bus/watch.ts";
export * from "./db/database.ts";
export * from "./digest.ts";
export * from "./grant.ts";
export * from "./installation.ts";
export * from "./json.ts";
export * from "./loop.ts";
export * from "./paths.ts";
export * from "./retry-after.ts";
export type * from "./rpc/contract.ts";
export * from "./telemetry/log.ts";
export * from "./telemetry/meter.ts";
export * from "./telemetry/spans.ts";
