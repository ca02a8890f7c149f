// What the tests of the path tracer and of the real-time lighting share.
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { expect } from "vitest";
import { EnableRayTracing } from "../../src/pure.js";
import { linearScene } from "./lightingRig.js";
import { useEngine } from "./shadowRig.js";

export const within = (values, share) =>
  values.map((value) => expect.closeTo(value, -Math.log10(2 * share * Math.max(...values))));

/** An engine for the file, and `stage`, which makes a small scene on it. */
export function useStage() {
  const shared = useEngine({ width: 8, height: 8 });
  /** The CPU builds, which spares a software driver the builder's kernels. */
  function stage(options) {
    const scene = linearScene(shared.engine, { width: 12, height: 8, eye: [0, 3, -3], target: [0, 0, 0], ...options });
    const rt = EnableRayTracing(scene, { backend: "cpu" });
    scene.onAfterRenderObservable.add(() => expect(rt.batches.gpu, "the GPU's builder").toBeNull());
    return scene;
  }

  return { shared, stage };
}

export function addGround(scene, material, size = 40) {
  return Object.assign(CreateGround("ground", { width: size, height: size }, scene), { material });
}

export function addWhiteSky(scene) {
  return Object.assign(new HemisphericLight("sky", Vector3.Up(), scene), { groundColor: Color3.White() });
}

export function metal(scene, roughness) {
  return Object.assign(new PBRMaterial("metal", scene), { metallic: 1, roughness });
}
