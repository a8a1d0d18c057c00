// What the package exports as `runassay/client`.
export { checkReceipt, followEvents, isFinished, RunassayError } from "@runassay/core";
export type * from "@runassay/core";
export type { ClientOptions } from "./client-transport.ts";
export { createClient, type Client } from "./client.ts";
