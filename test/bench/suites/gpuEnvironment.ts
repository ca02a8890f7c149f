import { Constants } from "@babylonjs/core/Engines/constants.js";
import { RayTracedEnvironmentShadows } from "../../../src/pure.js";
import { drawLinear, saveSheet, shrink } from "../../effects/lightingRig.js";
import { drawFrames, laptopTime } from "../frames/measure.js";
import { CAMERA_TURN } from "../frames/scenes.js";
import { withEngine } from "../harness/engine.js";
import { format } from "../harness/report.js";
import { arriveInMotion } from "../lighting/measures.js";
import { SKIES, skyScene, traceReference } from "../lighting/skyScenes.js";
import { addIblShadows, IBL_ENGINE, IBL_SETTINGS } from "../peers/iblShadows.js";

/** `still` frames bring the plugin to rest, and `settle` the peer. `block` is in pixels. */
const PLAN = { samples: 256, block: 24, still: 160, settle: 24, moving: 40, timed: 6 };
const SMALL_PLAN = { samples: 4, block: 4, still: 1, settle: 1, moving: 1, timed: 1 };
const MAX_ERROR = { still: 5, moving: 10 };

/** In laptop time, with the models' own materials, while the camera turns. */
async function timeInMotion({ scene, setClay }, { timed }) {
  const { rotation } = scene.activeCamera;
  const yaw = rotation.y;
  const step = () => (rotation.y += CAMERA_TURN);
  await setClay(false);
  await drawFrames(scene, timed, step);
  const { total } = await laptopTime(scene, timed, step);
  rotation.y = yaw;
  await setClay(true);
  return total;
}

/** The peer's settings of least error, with the floor as a caster and without: it then has finer voxels. */
async function measurePeer(staged, errorOf, plan) {
  const { scene } = staged;
  const meshes = scene.meshes.filter((mesh) => mesh.geometry);
  const models = meshes.filter(({ name }) => name !== "floor");
  const { pipeline, voxelize } = addIblShadows(scene);
  let best = { still: Infinity };
  for (const casters of models.length < meshes.length ? [meshes, models] : [meshes]) {
    await voxelize(casters);
    for (const settings of IBL_SETTINGS) {
      Object.assign(pipeline, settings).resetAccumulation();
      await scene.whenReadyAsync();
      const image = await drawLinear(scene, plan.settle);
      const still = errorOf(image);
      if (still < best.still) best = { still, image, settings, casters };
    }
  }
  Object.assign(pipeline, best.settings);
  await voxelize(best.casters);
  const moving = errorOf(await arriveInMotion(scene, plan.moving));
  return { ...best, moving, ms: await timeInMotion(staged, plan) };
}

async function compare(report, staged, title, { plan, hasPeer, out }) {
  const { scene } = staged;
  const stockMs = await timeInMotion(staged, plan);
  const reference = await traceReference(scene, plan.samples, plan.block);
  const { errorOf } = reference;
  const shadows = new RayTracedEnvironmentShadows(scene);
  const ms = (await timeInMotion(staged, plan)) - stockMs;
  const images = { moving: await arriveInMotion(scene, plan.moving), still: await drawLinear(scene, plan.still) };
  const errors = { still: errorOf(images.still), moving: errorOf(images.moving) };
  const row = (text, result) => report.row(`${title}: ${text}`, () => ({ unit: "%", ...result }));
  for (const [pace, value] of Object.entries(errors)) await row(`error, ${pace}`, { value, atMost: MAX_ERROR[pace] });
  const { irradianceTexture } = scene.environmentTexture;
  scene.environmentTexture.irradianceTexture = null;
  scene.markAllMaterialsAsDirty(Constants.MATERIAL_TextureDirtyFlag);
  await scene.whenReadyAsync();
  const value = errorOf(await drawLinear(scene, plan.still));
  await row("error, still, with Babylon's harmonics for irradiance", { value });
  scene.environmentTexture.irradianceTexture = irradianceTexture;
  scene.markAllMaterialsAsDirty(Constants.MATERIAL_TextureDirtyFlag);
  shadows.dispose();

  const peer = hasPeer ? await measurePeer(staged, errorOf, plan) : null;
  await row("added laptop time in motion", {
    value: ms,
    unit: "ms",
    ...(peer && { peer: peer.ms - stockMs, minRatio: 1 }),
    note: `stock ${format(stockMs)} ms`,
  });
  for (const [pace, value] of peer ? Object.entries(errors) : []) {
    const note = `${JSON.stringify(peer.settings)}, ${peer.casters.length} casters`;
    await row(`error, ${pace}, beside IblShadowsRenderPipeline's`, { value, peer: peer[pace], minRatio: 2, note });
  }
  const sheet = [reference.image, images.still, images.moving, peer?.image].filter(Boolean);
  const halves = sheet.map((image) => shrink(image, 2));
  saveSheet(`${out}/environment-${title.replace(/\W+/g, "-")}.png`, halves, { columns: 2, exposure: 2 });
}

/** How near the sky's shadows come to the path tracer's direct light, and what they cost. */
export function gpuEnvironment(report, options) {
  const [width, height] = options.gpuImage;
  const plan = options.small ? SMALL_PLAN : PLAN;
  const run = async (engine) => {
    report.table(`GPU: the sky's shadows at ${width}x${height}, as relative RMSE on blocks of ${plan.block} pixels`);
    const missing = IBL_ENGINE.features.filter((feature) => !engine._device.features.has(feature));
    const hasPeer = options.withPeer && missing.length === 0;
    for (const name of options.select("car", "sponza")) {
      for (const sky of options.small ? ["studio"] : Object.keys(SKIES)) {
        await report.guard(`${name}, ${sky}`, async () => {
          const staged = await skyScene(engine, name, sky, options);
          await compare(report, staged, `${name}, ${sky}`, { plan, hasPeer, out: options.out });
          staged.scene.dispose();
        });
      }
    }
    if (missing.length > 0) report.print(`\nIblShadowsRenderPipeline is left out: it needs ${missing.join(" and ")}.`);
  };
  return withEngine(run, { width, height, ...IBL_ENGINE });
}
