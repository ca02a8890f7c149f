// The scenes of `STILLS` in three-gpu-pathtracer.
import { TRANSMISSIVE_BACKGROUND_ENVIRONMENT } from "three-gpu-pathtracer/webgpu";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import * as THREE from "three/webgpu";
import { readModel } from "../../support/models.js";
import { BOUNCES, FRAMES_PER_WAIT } from "../stills/convergence.js";
import { readEquirect } from "../stills/equirect.js";
import { FLOOR_ALBEDO, STILLS } from "../stills/scenes.js";
import { createRenderer, createTracer, toThreeCamera } from "./threeRenderer.js";

/** The bits above hold flags. */
const COUNT_MASK = 0x3fffffff;

/** `source` is the same scene in Babylon, which gives the sky. */
async function loadScene(name, source) {
  const { model, floor, lamps } = STILLS[name];
  const scene = new THREE.Scene();
  scene.add((await new GLTFLoader().parseAsync(new Uint8Array(readModel(model)).buffer, "")).scene);
  for (const lines of scene.getObjectsByProperty("isLine", true)) lines.removeFromParent();
  if (floor) {
    const color = new THREE.Color().setScalar(FLOOR_ALBEDO);
    const material = new THREE.MeshPhysicalMaterial({ color, roughness: 1, specularIntensity: 0 });
    const plane = new THREE.PlaneGeometry(floor.side, floor.side).rotateX(-Math.PI / 2).translate(0, floor.y, 0);
    scene.add(new THREE.Mesh(plane, material));
  }
  for (const { position, intensity } of lamps) {
    const lamp = new THREE.PointLight(0xffffff, intensity);
    lamp.position.fromArray(position);
    scene.add(lamp);
  }
  const { data, width, height } = await readEquirect(source);
  scene.environment = new THREE.DataTexture(data, width, height, THREE.RGBAFormat, THREE.FloatType);
  scene.background = new THREE.Color(0);
  return scene;
}

/** As convergence.ts wants it. It has no limit on samples, which would leave the wavefront's lanes idle at the end. */
function adapt(renderer, effect) {
  const gpu = renderer.backend.device;
  let [reached, perFrame] = [0, Infinity];
  async function advanceTo(samples) {
    while (reached < samples) {
      const frames = Math.min(Math.max(1, Math.floor((samples - reached) / perFrame)), FRAMES_PER_WAIT);
      for (let frame = 0; frame < frames; frame++) effect.renderSample();
      await gpu.queue.onSubmittedWorkDone();
      const { avg } = await effect.getSampleCountsAsync();
      [reached, perFrame] = [avg, (avg - reached) / frames || Infinity];
    }
    return reached;
  }
  async function read() {
    const { width, height } = effect.target;
    const texelsOf = (texture) => renderer.backend.copyTextureToBuffer(texture, 0, 0, width, height, 0);
    const data = await texelsOf(effect.target);
    // The counts are stored bottom row first.
    const stored = await texelsOf(effect._pathTracer.sampleCountTarget);
    const counts = stored.map(
      (_, i) => stored[(height - 1 - Math.floor(i / width)) * width + (i % width)] & COUNT_MASK,
    );
    return { width, height, data, counts, sampleCount: counts.reduce((a, b) => a + b) / counts.length };
  }
  function restart() {
    effect.reset();
    [reached, perFrame] = [0, Infinity];
  }
  return { gpu, effect, restart, advanceTo, read };
}

/** Gives a function that loads a scene, and gives a tracer of it. */
export async function preparePeerStills([width, height], kernel) {
  const renderer = await createRenderer([width, height]);
  const effect = createTracer(renderer, kernel, BOUNCES);
  effect.transmissiveBackground = TRANSMISSIVE_BACKGROUND_ENVIRONMENT;
  return async (name, source) => {
    effect.setScene(await loadScene(name, source), toThreeCamera(source.activeCamera, width / height));
    return adapt(renderer, effect);
  };
}
