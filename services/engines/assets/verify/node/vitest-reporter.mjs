import { createRequire } from "node:module";

// Vitest would put a CommonJS file through Vite, which leaves it without `require`.
export default createRequire(import.meta.url)(`${process.env.RUNASSAY_HOOKS}/vitest.cjs`).Reporter;
