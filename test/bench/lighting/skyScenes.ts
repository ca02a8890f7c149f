// Models under a real sky, and their direct light as the path tracer finds it.
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.js";
import { Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { PathTracer } from "../../../src/pure.js";
import { lambert, relativeError, shrink, traceTo } from "../../effects/lightingRig.js";
import { FRAME_SCENES } from "../frames/scenes.js";
import { addSky } from "../frames/sky.js";
import { REFERENCES } from "./references.js";

export const SKIES = { noon: "noon_grass_1k.hdr", studio: "studio_small_05.env" };

/** Gives a function that makes all meshes opaque and Lambertian, or gives them their own materials back. */
function prepareClay(scene) {
  const clay = lambert(scene, 0.5, { backFaceCulling: false, twoSidedLighting: true });
  const meshes = scene.meshes.filter((mesh) => mesh.geometry && !mesh.isAnInstance);
  const looks = meshes.map(({ material, hasVertexAlpha }) => ({ material, hasVertexAlpha }));
  return (isClay) => {
    meshes.forEach((mesh, i) => Object.assign(mesh, isClay ? { material: clay, hasVertexAlpha: false } : looks[i]));
    return scene.whenReadyAsync();
  };
}

/** A scene of `FRAME_SCENES` with no light but the sky, which draws linear light. */
export async function skyScene(engine, name, sky, options) {
  const { scene } = await FRAME_SCENES[name](engine, options);
  const camera = scene.activeCamera;
  for (const light of [...scene.lights]) light.dispose();
  // From where Sponza's frames are timed, hardly anything in view sees the sky.
  if (REFERENCES[name]) {
    const { eye, target, fov } = REFERENCES[name].camera;
    Object.assign(camera, { position: Vector3.FromArray(eye), fov }).setTarget(Vector3.FromArray(target));
  }
  scene.clearColor = new Color4(0, 0, 0, 1);
  scene.imageProcessingConfiguration.applyByPostProcess = true;
  const [width, height] = options.gpuImage;
  const type = Constants.TEXTURETYPE_HALF_FLOAT;
  camera.outputRenderTarget = new RenderTargetTexture("linear", { width, height }, scene, { type });
  await addSky(scene, SKIES[sky], { hasIrradiance: !options.small });
  return { scene, setClay: prepareClay(scene) };
}

/** Gives the reference, and a picture's error beside it in percent, on the blocks of `side` pixels that meshes fill. */
export async function traceReference(scene, samples, side) {
  const tracer = new PathTracer(scene, { maxBounces: 1, rayBudget: 4e8 });
  const image = await traceTo(tracer, samples);
  tracer.dispose();
  const blocks = shrink(image, side);
  const isFilled = (block) => blocks.data[4 * block + 3] > 0.999;
  return { image, errorOf: (other) => 100 * relativeError(shrink(other, side), blocks, isFilled) };
}
