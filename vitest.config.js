import { defineConfig } from "vitest/config";
import { viteStringModules } from "./scripts/stringModules.js";

export default defineConfig({
  plugins: [viteStringModules],
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/globalSetup.ts",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
