import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";
import { viteStringModules } from "./scripts/stringModules.js";
import { newestBabylon } from "./test/babylon/newest/install.js";

const limits = { testTimeout: 300_000, hookTimeout: 300_000 };
const project = (test, ...plugins) => ({ plugins: [viteStringModules, ...plugins], test: { ...limits, ...test } });

const setupFiles = "test/support/calmDawn.ts";
const lavapipe = process.env.RAYTRACING_LAVAPIPE;
/** Mesa 26.2 crashes in the per-pixel gather of these, where it looks a texture up for a branch that no thread takes. */
const CRASH_LAVAPIPE = ["test/render/loneObject.test.ts"];
const env = lavapipe ? { VK_ICD_FILENAMES: lavapipe } : {};

/** The tests of what is assumed of Babylon: its private members, its patched methods and the text of its shaders. */
const CONTRACT = ["test/babylon/*.test.ts", "test/picking/routes.test.ts", "test/collisions/{dropIn,decals}.test.ts"];
const NAGA = "test/shader/naga/*.test.ts";

/** Slowest first. A fresh clone has no timings, and a slow file that starts last leaves the other cores idle. */
const SLOW_FILES = [
  /test\/(package|browser)\/|soak|loneObject/,
  /test\/(effects|render|device\/conformance)\//,
  /test\/(accel|docs)\//,
  /./,
];
const rankOf = ({ moduleId }) => SLOW_FILES.findIndex((pattern) => pattern.test(moduleId));

class SlowFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).sort((a, b) => rankOf(a) - rankOf(b));
  }
}

export default defineConfig({
  test: {
    globalSetup: "test/support/globalSetup.ts",
    // One more than the cores, since files wait for npm, for Chromium and for the GPU.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: SlowFirst },
    // Apart, so that the playground is built only for a run that has browser tests.
    projects: [
      project({
        name: "node",
        include: ["test/**/*.test.ts"],
        exclude: ["test/browser/**", NAGA, ...(lavapipe ? CRASH_LAVAPIPE : [])],
        env,
        setupFiles,
      }),
      ...(lavapipe ? [project({ name: "default driver", include: CRASH_LAVAPIPE, setupFiles })] : []),
      project({ name: "browser", include: ["test/browser/*.test.ts"], globalSetup: "test/browser/buildSite.ts" }),
      project(
        {
          name: "newest Babylon",
          include: CONTRACT,
          env,
          globalSetup: "test/babylon/newest/install.ts",
          setupFiles: [setupFiles, "test/babylon/newest/checkVersion.ts"],
        },
        newestBabylon,
      ),
      // Last, since it reads the shaders that the others have compiled.
      project({ name: "Naga", include: [NAGA], env, sequence: { groupOrder: 1 } }),
    ],
  },
});
