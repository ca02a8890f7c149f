import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { itForEachModel, loadModel } from "../support/models.js";
import { seededRandom } from "../support/random.js";
import { aimedRays, checkAgainstBruteForce } from "../support/sceneChecks.js";
import { createScene, drawnInstances } from "../support/scenes.js";
import { createWebGpuEngine } from "../support/webgpuEngine.js";

describe("glTF models", () => {
  let engine;
  beforeAll(async () => (engine = await createWebGpuEngine()));
  afterAll(() => engine.dispose());

  itForEachModel(it, "are traced as brute force traces them", async (name) => {
    const scene = createScene(engine, { rightHanded: name.length % 2 === 0 });
    const isSmall = name.startsWith("features/");
    // Fill modes come with the materials.
    const { animationGroups } = await loadModel(scene, name, {
      skipMaterials: !name.includes("Modes") && !name.includes("hotel"),
    });
    for (const group of animationGroups.slice(0, 1)) group.start().goToFrame(0.4 * group.to);
    scene.incrementRenderId();
    const { min, max } = scene.getWorldExtends();
    const instances = drawnInstances(scene);
    const rays = aimedRays(instances, isSmall ? 60 : 24, seededRandom(1), max.subtract(min).length() / 2);
    // The devices' own tests build the large models on the GPU, which is slow in software.
    for (const backend of isSmall ? ["gpu", "cpu"] : ["cpu"]) {
      const rt = scene.enableRayTracing({ backend });
      // Has even small meshes read from Babylon's GPU buffers.
      for (const mesh of scene.meshes) rt.markDirty(mesh);
      const { faults, hitCount } = await checkAgainstBruteForce(rt, instances, rays, { casts: backend === "cpu" });
      expect(faults, backend).toEqual([]);
      expect(hitCount).toBeGreaterThan(rays.length / 3);
      expect(rt.getStatistics().unsupported).toEqual([]);
      rt.dispose();
    }
    scene.dispose();
    expect(engine.gpuErrors).toEqual([]);
  });
});
