// What local commands need. The HTTP server is imported by path, by those who serve.
export { newKey, openKeys } from "./keys.ts";
export { tenantApi, type Backend } from "./tenant-api.ts";
