import { fileURLToPath } from "node:url";

export default {
  root: fileURLToPath(new URL("src", import.meta.url)),
  base: "/app/",
  logLevel: "warn",
  build: {
    outDir: "../dist",
    emptyOutDir: true,
    // The first of each to check an Ed25519 signature, and to know light-dark().
    target: ["chrome137", "firefox129", "safari17.5"],
    modulePreload: false,
    reportCompressedSize: false,
    rolldownOptions: { checks: { moduleLevelDirective: false, bundlerTimings: false } },
    license: { fileName: "THIRD_PARTY_NOTICES.md" },
  },
};
