import * as z from "zod";

const Cap = z.object({ maxRunning: z.int().min(1), maxQueued: z.int().min(1) });

/** How many runs a tenant may have at once. Children run on their parent's admission, and do not count. */
export const Caps = z.object({
  defaults: Cap,
  tenants: z.record(z.string(), Cap.extend({ monthlyRuns: z.int().min(0) }).partial()),
});
export type Caps = z.output<typeof Caps>;
