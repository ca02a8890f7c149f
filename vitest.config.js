import { defineConfig } from "vitest/config";
import { viteStringModules } from "./scripts/stringModules.js";

const limits = { testTimeout: 120_000, hookTimeout: 120_000 };
const project = (test) => ({ plugins: [viteStringModules], test: { ...limits, ...test } });

export default defineConfig({
  test: {
    globalSetup: "test/support/globalSetup.ts",
    // The default leaves a core idle, which on two is half the machine.
    maxWorkers: "100%",
    // Apart, so that the playground is built only for a run that has browser tests.
    projects: [
      project({
        name: "node",
        include: ["test/**/*.test.ts"],
        exclude: ["test/browser/**"],
        setupFiles: "test/support/calmDawn.ts",
      }),
      project({ name: "browser", include: ["test/browser/*.test.ts"], globalSetup: "test/browser/buildSite.ts" }),
    ],
  },
});
