import * as z from "zod";

/**
 * What a credential may do. `read` sees a tenant's runs and documents, `write` submits and changes
 * them, `full` adds the diagnostic tools, and `admin` manages the tenant's keys and members.
 */
export const Scope = z.enum(["read", "write", "full", "admin"]);
export type Scope = z.output<typeof Scope>;
