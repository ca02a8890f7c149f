// What the lighting suite measures. Errors are in percent.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { PathTracer, RayTracedGlobalIllumination, RayTracedShadowGenerator } from "../../../src/pure.js";
import {
  addBox,
  addRoom,
  drawFrame,
  drawLinear,
  lambert,
  linearScene,
  meanColor,
  relativeError,
} from "../../effects/lightingRig.js";
import { CAMERA_TURN, SUN_TURN } from "../frames/scenes.js";
import { raiseClocks } from "../harness/clocks.js";
import { elapsed } from "../harness/timing.js";

/** The last of `frames` pictures, in which the camera walks and turns and any sun turns, to arrive where they are now. */
export function arriveInMotion(scene, frames) {
  const [camera, [sun]] = [scene.activeCamera, scene.lights];
  const [eye, yaw, x] = [camera.position.clone(), camera.rotation.y, sun?.direction.x];
  const step = camera.getDirection(Vector3.Forward()).scale(Vector3.Distance(eye, camera.target) / 800);
  return drawLinear(scene, frames, (frame) => {
    const left = frames - 1 - frame;
    camera.position.copyFrom(eye).addInPlace(step.scale(-left));
    camera.rotation.y = yaw + CAMERA_TURN * left;
    if (sun) sun.direction.x = x - SUN_TURN * left;
  });
}

/** The error at `frames` frames from the start, and how the picture then flickers, follows a light and takes a walk. */
export async function followIllumination(scene, quality, { full, counts, toBlocks, error }, frames) {
  const [sun] = scene.lights;
  const lamp = scene.materials.find(({ emissiveColor }) => emissiveColor?.r > 0);
  const direction = sun?.direction.clone();
  const setLight = (isOther) => {
    if (sun) sun.direction = isOther ? new Vector3(0.3, -1, 0.1).normalize() : direction;
    else lamp.emissiveIntensity *= isOther ? 1 / 4 : 4;
  };
  setLight(true);
  await scene.whenReadyAsync();
  const otherDirect = toBlocks(await drawLinear(scene, 8));
  setLight(false);
  const illumination = new RayTracedGlobalIllumination(scene, { quality });
  await scene.whenReadyAsync();
  const image = await drawLinear(scene, frames);
  const side = image.width / full.width;
  const inBlock = (pixel) =>
    counts(Math.floor(pixel / image.width / side) * full.width + Math.floor((pixel % image.width) / side));
  const flicker = 100 * relativeError(await drawLinear(scene), image, inBlock);
  const settled = toBlocks(await drawLinear(scene, 2 * frames));

  setLight(true);
  const before = await drawLinear(scene, frames);
  setLight(false);
  const after = await drawLinear(scene, frames / 2);
  // Blocks that the other sun lit directly would make the way seem longer than the bounced light's is.
  const isShaded = (block) => counts(block) && otherDirect.data[4 * block] < 1e-4;
  const distance = (other) => relativeError(toBlocks(other), settled, isShaded);
  const wayLeft = (100 * distance(after)) / distance(before);

  const moving = await arriveInMotion(scene, 2 * frames);
  illumination.dispose();
  return { image, moving, error: error(image), flicker, wayLeft, movingError: error(moving) };
}

/** The brightness in a sealed room with 10 cm walls, in percent of the ground's outside, under a sun and a sky. */
export async function sealedRoom(engine, quality, { size, frames, ground = 20, turn = 0, ...options }) {
  const scene = linearScene(engine, { width: size, eye: [-1, 1.6, -1], target: [2, 1.5, 2], fov: 1.6 });
  const material = lambert(scene, 0.8);
  const floor = addBox(scene, material, [0, -0.2, 0], [ground, 0.2, ground]);
  for (const wall of addRoom(scene, material, 4, 0.1)) wall.rotateAround(Vector3.Zero(), Vector3.Up(), turn);
  const sun = Object.assign(new DirectionalLight("sun", new Vector3(-0.5, -1, -0.3).normalize(), scene), {
    intensity: 5,
  });
  new HemisphericLight("sky", Vector3.Up(), scene).intensity = 0.5;
  new RayTracedShadowGenerator(sun);
  new RayTracedGlobalIllumination(scene, { quality, ...options });
  await scene.whenReadyAsync();
  const image = await drawLinear(scene, frames);
  scene.activeCamera.position.set(4, 1, 4);
  scene.activeCamera.setTarget(new Vector3(4.1, floor.position.y, 4));
  const [outside] = meanColor(await drawLinear(scene, 2));
  scene.dispose();
  const brightest = image.data.reduce((most, value, i) => (i % 4 === 0 ? Math.max(most, value) : most), 0);
  return { image, mean: (100 * meanColor(image)[0]) / outside, brightest: (100 * brightest) / outside };
}

/** Millions of paths a second, by the clock, with the drawn frame's own time included. */
export async function pathRate(scene, maxBounces, samplesPerFrame, frames) {
  const { width, height } = scene.activeCamera.outputRenderTarget.getSize();
  const gpu = scene.getEngine()._device;
  const tracer = new PathTracer(scene, { maxBounces, rayBudget: 8 * samplesPerFrame * width * height });
  await scene.whenReadyAsync();
  const run = async (count) => {
    for (let i = 0; i < count; i++) drawFrame(scene);
    await gpu.queue.onSubmittedWorkDone();
  };
  await run(1);
  await raiseClocks(gpu);
  const before = tracer.sampleCount;
  const ms = await elapsed(() => run(frames));
  const samples = tracer.sampleCount - before;
  tracer.dispose();
  return (samples * width * height) / ms / 1000;
}
