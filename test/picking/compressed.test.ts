import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { DracoDecoder } from "@babylonjs/core/Meshes/Compression/dracoDecoder.js";
import { MeshoptCompression } from "@babylonjs/core/Meshes/Compression/meshoptCompression.js";
import { MeshoptDecoder } from "three/examples/jsm/libs/meshopt_decoder.module.js";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { hasModel, loadModel } from "../support/models.js";
import { seededRandom } from "../support/random.js";
import { aimedRays, checkAgainstBruteForce } from "../support/sceneChecks.js";
import { createScene, drawnInstances } from "../support/scenes.js";

const require = createRequire(import.meta.url);

// Babylon would fetch both decoders.
beforeAll(() => {
  const asset = (name) => require.resolve(`@babylonjs/core/assets/Draco/${name}`);
  const source = readFileSync(asset("draco_wasm_wrapper_gltf.js"), "utf8");
  const jsModule = new Function("require", "__dirname", `${source}; return DracoDecoderModule;`)(require, ".");
  const wasmBinary = readFileSync(asset("draco_decoder_gltf.wasm"));
  Object.assign(DracoDecoder.DefaultConfiguration, { jsModule, wasmBinary, numWorkers: 0 });
  vi.spyOn(MeshoptCompression, "Default", "get").mockReturnValue({
    decodeGltfBufferAsync: (bytes, count, stride, ...rest) =>
      MeshoptDecoder.decodeGltfBufferAsync(count, stride, bytes, ...rest),
  });
});

describe("compressed models", () => {
  for (const name of ["compressed/BoxDraco.glb", "compressed/BoxMeshopt.glb"]) {
    it.skipIf(!hasModel(name))(`are traced as brute force traces them: ${name} (needs RAYTRACING_MODELS)`, async () => {
      const scene = createScene();
      await loadModel(scene, name, { skipMaterials: true });
      const instances = drawnInstances(scene);
      const rays = aimedRays(instances, 50, seededRandom(1), 3);
      const { faults, hitCount } = await checkAgainstBruteForce(scene.enableRayTracing(), instances, rays);
      expect(faults).toEqual([]);
      expect(hitCount).toBeGreaterThan(25);
      scene.getEngine().dispose();
    });
  }
});
