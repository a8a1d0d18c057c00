import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// Tests start real processes and servers; the time-outs only catch hangs.
const patience = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 60_000 } } };

export default defineConfig({
  // Node runs the services' source as it is, so the tests load it the same way.
  test: {
    // Much of a test is waiting for other processes, so two cores keep three busy.
    maxWorkers: Math.max(3, availableParallelism()),
    experimental: { viteModuleRunner: false, nodeLoader: false },
    projects: [
      {
        extends: true,
        test: {
          ...patience,
          name: "local",
          include: ["services/*/test/**/*.test.ts", "test/local/**/*.test.ts"],
        },
      },
      {
        extends: true,
        test: { ...patience, name: "cluster", include: ["test/kubernetes/*.test.ts"], fileParallelism: false },
      },
      {
        // These disturb the whole cluster, and need the bundled one.
        extends: true,
        test: { ...patience, name: "faults", include: ["test/kubernetes/faults/*.test.ts"], fileParallelism: false },
      },
      { extends: true, test: { ...patience, name: "external", include: ["test/external/*.test.ts"] } },
    ],
  },
});
