import { CascadedShadowGenerator } from "@babylonjs/core/Lights/Shadows/cascadedShadowGenerator.js";
import "@babylonjs/core/Lights/Shadows/shadowGeneratorSceneComponent.js";
import { RayTracedShadowGenerator } from "../../../src/pure.js";
import { drawLinear, relativeError, shrink } from "../../effects/lightingRig.js";
import { arriveInMotion } from "./measures.js";
import { readReference, referenceScene } from "./references.js";

function* cascadeSettings() {
  for (const lightSize of [0, 0.01, 0.02, 0.04, 0.08]) {
    for (const lambda of [0.3, 0.8]) {
      for (const bias of [0.0003, 0.001, 0.003]) {
        for (const normalBias of [0, 0.02]) yield { lightSize, lambda, bias, normalBias };
      }
    }
  }
}

/** Each error is that of the reference's blocks of 4 by 4, in percent. */
export async function compareWithCascades(report, engine) {
  const reference = shrink(readReference("sponza-direct"), 4);
  const errorOf = (image) => 100 * relativeError(shrink(image, image.width / reference.width), reference);
  const scene = await referenceScene(engine, "sponza", 10, { shadows: false });
  const sun = scene.getLightByName("sun");
  scene.activeCamera.maxZ = 30;
  const cascades = new CascadedShadowGenerator(2048, sun);
  cascades.getShadowMap().renderList = scene.meshes.filter((mesh) => mesh.geometry);
  let best = { error: Infinity };
  for (const { lightSize, ...settings } of cascadeSettings()) {
    Object.assign(cascades, settings, { contactHardeningLightSizeUVRatio: lightSize });
    cascades.filter = CascadedShadowGenerator[lightSize > 0 ? "FILTER_PCSS" : "FILTER_PCF"];
    await scene.whenReadyAsync();
    const error = errorOf(await drawLinear(scene, 2));
    if (error < best.error) best = { error, lightSize, ...settings };
  }
  cascades.dispose();
  new RayTracedShadowGenerator(sun);
  await scene.whenReadyAsync();
  await report.row("sponza: shadows' error, beside the best cascaded shadow map", async () => {
    const { error: peer, ...settings } = best;
    const value = errorOf(await drawLinear(scene, 60));
    return { value, peer, unit: "%", minRatio: 2, note: JSON.stringify(settings) };
  });
  await report.row("sponza: shadows' error in motion", async () => {
    return { value: errorOf(await arriveInMotion(scene, 60)), unit: "%", atMost: 2 };
  });
  scene.dispose();
}
