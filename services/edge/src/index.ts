// What local commands need. The HTTP server is imported by path, by those who serve.
export { tenantApi, type Backend } from "./tenant-api.ts";
