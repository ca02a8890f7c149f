import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { checkInteger, fail } from "../../dxr/errors.js";
import { TracedPickingInfo } from "../../queries/pickingInfo.js";
import type { RayTracing } from "../rayTracing.js";
import { screenRay } from "../../picking/scenePicks.js";

/** What a heat map shows. */
export interface HeatMapOptions {
  /** Default 256. */
  width?: number;
  /** Default: as the camera's aspect ratio asks. */
  height?: number;
  /** Default: the active camera. */
  camera?: Camera;
  /** The number of steps that is drawn red. Default: the most that any pixel took. */
  maxSteps?: number;
}

/** The work of a cast through each pixel of a camera's viewport, top row first. */
export interface HeatMap {
  width: number;
  height: number;
  /** Nodes visited, plus the boxes tested of meshes that are not opened into the top level. */
  steps: Uint32Array;
  /** RGBA, from dark blue through green to red. */
  pixels: Uint8Array;
}

const MAX_SIZE = 4096;
const RAMP = [
  [10, 10, 50],
  [30, 90, 220],
  [30, 200, 140],
  [250, 220, 40],
  [230, 40, 30],
];

export function renderHeatMap(rt: RayTracing, options: HeatMapOptions = {}): HeatMap {
  const { scene } = rt;
  const engine = scene.getEngine();
  const camera = options.camera ?? scene.activeCamera ?? fail("camera", "the scene has no active camera");
  const width = checkInteger("width", options.width ?? 256, MAX_SIZE);
  const height = checkInteger("height", options.height ?? Math.ceil(width / engine.getAspectRatio(camera)), MAX_SIZE);
  const viewport = camera.viewport.toGlobal(engine.getRenderWidth(), engine.getRenderHeight());
  const top = engine.getRenderHeight() - viewport.y - viewport.height;
  const scale = engine.getHardwareScalingLevel();
  const result = new TracedPickingInfo();
  const countSteps = (_: number, pixel: number): number => {
    const x = viewport.x + (((pixel % width) + 0.5) / width) * viewport.width;
    const y = top + ((Math.floor(pixel / width) + 0.5) / height) * viewport.height;
    rt.castRayToRef(screenRay(scene, x * scale, y * scale, camera), result);
    return rt.picker.lastSteps;
  };
  const steps = rt.withStillScene(() => new Uint32Array(width * height).map(countSteps));
  const maxSteps = options.maxSteps ?? steps.reduce((most, count) => Math.max(most, count), 1);
  const pixels = new Uint8Array(steps.length * 4).fill(255);
  steps.forEach((count, pixel) => {
    const place = Math.min(count / maxSteps, 1) * (RAMP.length - 1);
    const low = Math.min(Math.floor(place), RAMP.length - 2);
    for (let k = 0; k < 3; k++)
      pixels[4 * pixel + k] = RAMP[low][k] + (RAMP[low + 1][k] - RAMP[low][k]) * (place - low);
  });
  return { width, height, steps, pixels };
}
