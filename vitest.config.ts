import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Vitest would leave a core to its main process, which has little to do.
    maxWorkers: "100%",
    // A worker keeps its modules, its compiled code and what test/support/shared.ts makes from one file to the next.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    globalSetup: ["test/support/chromium.ts", "test/support/postgres-setup.ts"],
    // A home that names no zone takes the machine's.
    env: { TZ: "UTC" },
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
