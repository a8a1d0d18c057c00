// What the package exports as `runassay/client`.
/** @public */
export { checkReceipt, followEvents, isFinished, RunassayError } from "@runassay/core";
export type * from "@runassay/core";
/** @public */
export type { ClientOptions } from "./client-transport.ts";
/** @public */
export { createClient, type Client } from "./client.ts";
