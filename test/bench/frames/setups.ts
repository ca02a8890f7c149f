// What is added to a scene. Each gives what must be disposed to take it away again.
import { CascadedShadowGenerator } from "@babylonjs/core/Lights/Shadows/cascadedShadowGenerator.js";
import "@babylonjs/core/Lights/Shadows/shadowGeneratorSceneComponent.js";
import {
  RayTracedAmbientOcclusion,
  RayTracedGlobalIllumination,
  RayTracedReflections,
  RayTracedShadowGenerator,
} from "../../../src/pure.js";

function cascades({ scene, sun }) {
  const generator = new CascadedShadowGenerator(2048, sun);
  generator.getShadowMap().renderList = scene.meshes.filter((mesh) => mesh.getTotalVertices() > 0);
  return [generator];
}

export const SETUPS = {
  stock: () => [],
  "cascaded maps": cascades,
  sun: ({ sun }) => [new RayTracedShadowGenerator(sun)],
  "sun and occlusion": ({ scene, sun }) => [new RayTracedShadowGenerator(sun), new RayTracedAmbientOcclusion(scene)],
  "sun and probes": ({ scene, sun }) => [new RayTracedShadowGenerator(sun), new RayTracedGlobalIllumination(scene)],
  "sun, perPixel and reflections": ({ scene, sun }) => [
    new RayTracedShadowGenerator(sun),
    new RayTracedGlobalIllumination(scene, { quality: "perPixel" }),
    new RayTracedReflections(scene),
  ],
};
