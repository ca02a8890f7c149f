import { CascadedShadowGenerator } from "@babylonjs/core/Lights/Shadows/cascadedShadowGenerator.js";
import "@babylonjs/core/Lights/Shadows/shadowGeneratorSceneComponent.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { RayTracedAmbientOcclusion, RayTracedShadowGenerator } from "../../../src/pure.js";
import { drawFrame, drawLinear, linearScene, relativeError, shrink } from "../../effects/lightingRig.js";
import { loadModel } from "../../support/models.js";
import { createWebGpuEngine } from "../../support/webgpuEngine.js";
import { dawn, gpuTime, watchErrors } from "../harness/gpu.js";
import { format } from "../harness/report.js";
import { median } from "../harness/timing.js";
import { hasReferences, readReference, REFERENCES, referenceScene } from "../lighting/references.js";
import { texturedHall } from "../lighting/scenes.js";

const SUN_RADIUS = Math.PI / 180;

async function modelScene(engine, [width, height], model, camera) {
  const scene = linearScene(engine, { ...camera, width, height, rightHanded: true });
  await loadModel(scene, model);
  for (const mesh of scene.meshes) mesh.receiveShadows = true;
  new DirectionalLight("sun", new Vector3(-0.25, -1, -0.15).normalize(), scene).intensity = 5;
  new HemisphericLight("sky", Vector3.Up(), scene).intensity = 0.5;
  return scene;
}

export const SHADOW_SCENES = {
  sponza: (engine, size) => modelScene(engine, size, "sponza.glb", REFERENCES.sponza.camera),
  "500 textured meshes": (engine, size, small) => texturedHall(engine, size, small ? 20 : 500),
};

/** The median ms of one frame's render passes, and of its JavaScript. */
async function frameCost(scene, repeats) {
  const gpu = scene.getEngine()._device;
  await scene.whenReadyAsync();
  const times = [];
  for (let frame = 0; frame < 3 * repeats; frame++) {
    const start = performance.now();
    drawFrame(scene);
    times.push(performance.now() - start);
    await gpu.queue.onSubmittedWorkDone();
  }
  const raster = await gpuTime(gpu, () => drawFrame(scene), repeats, "beginRenderPass");
  return { raster, script: median(times.slice(-repeats)) };
}

async function timeScene(report, name, scene, { repeats }) {
  const gpu = scene.getEngine()._device;
  const sun = scene.getLightByName("sun");
  const compute = async (title, atMost, move = () => {}) => {
    await scene.whenReadyAsync();
    await report.row(`${name}: ${title}`, async () => {
      const value = await gpuTime(gpu, () => (move(), drawFrame(scene)), repeats);
      return { value, unit: "ms", atMost: name === "sponza" ? atMost : undefined };
    });
  };
  // A turning sun and a moving camera keep the denoiser at its busiest.
  const turn = () => (sun.direction.x += 1e-4);
  const walk = () => (scene.activeCamera.position.x += 1e-3);

  const plain = await frameCost(scene, repeats);
  const shadows = new RayTracedShadowGenerator(sun, { radius: 0 });
  await compute("hard sun");
  shadows.radius = SUN_RADIUS;
  await compute("soft sun, still", 1.5);
  await compute("soft sun, sun and camera moving", 1.5, () => (turn(), walk()));
  const shadowed = await frameCost(scene, repeats);
  shadows.dispose();
  const occlusion = new RayTracedAmbientOcclusion(scene, { radius: 2 });
  await compute("occlusion, still", 1);
  await compute("occlusion, camera moving and scene changing", 1, () => (walk(), (occlusion.radius += 1e-6)));
  occlusion.dispose();
  for (const [key, title] of [
    ["raster", "render passes"],
    ["script", "JavaScript"],
  ]) {
    const note = `${format(plain[key])} ms with no shadows`;
    report.add({ name: `${name}: what shadows add to ${title}`, value: shadowed[key] - plain[key], unit: "ms", note });
  }
}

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
async function compareWithCascades(report, engine) {
  const reference = shrink(readReference("sponza-direct"), 4);
  const errorOf = (image) => 100 * relativeError(shrink(image, image.width / reference.width), reference);
  const scene = await referenceScene(engine, "sponza", 4, { shadows: false });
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
  await report.row("sponza: error against Cycles, beside the best cascaded shadow map", async () => {
    const { error: peer, ...settings } = best;
    const value = errorOf(await drawLinear(scene, 60));
    return { value, peer, unit: "%", minRatio: 2, note: JSON.stringify(settings) };
  });
  scene.dispose();
}

/** What shadows and occlusion cost, and how near they come to a reference. */
export async function gpuShadows(report, options) {
  navigator.gpu = dawn;
  const engine = await createWebGpuEngine({ deviceDescriptor: { requiredFeatures: ["timestamp-query"] } });
  watchErrors(engine._device);
  report.table(
    `GPU: shadows and occlusion at ${options.gpuImage.join("x")}; compute passes unless a row says otherwise`,
  );
  for (const [name, create] of Object.entries(SHADOW_SCENES).slice(options.small ? 1 : 0)) {
    await report.guard(name, async () => {
      const scene = await create(engine, options.gpuImage, options.small);
      await timeScene(report, name, scene, options);
      scene.dispose();
    });
  }
  if (!hasReferences || options.small)
    report.print("\nNo comparison with Cycles: it needs RAYTRACING_REFERENCES, and no --small.");
  else await report.guard("reference", () => compareWithCascades(report, engine));
  engine.dispose();
}
