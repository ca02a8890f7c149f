// An accumulator that is fed by paintedPaths.wgsl, and the pictures that it should converge to.
import { Scene } from "@babylonjs/core/scene.js";
import { onTestFinished } from "vitest";
import { Accumulator } from "../../src/effects/pathTracer/accumulator.js";
import { loadBackendAsync } from "../../src/render/backend/backend.js";
import { link } from "../../src/shader/module.js";
import paintedPaths from "./paintedPaths.wgsl";

const DISTANCE = 4;
/** The picture shows 4 by 3 units of the wall. */
const LENS = [2, 8 / 3, 0, 0];
/** Of the sums that give a pixel's true mean. */
const SIDE = 8;

const smoothstep = (y) => ((t) => t * t * (3 - 2 * t))(Math.min(Math.max(y + 0.5, 0), 1));
export const albedoAt = (x, y) => ((Math.floor(2 * x) + Math.floor(2 * y)) & 1 ? [0.1, 0.2, 0.5] : [0.8, 0.6, 0.2]);

export async function paintWall(engine, { width = 64, height = 48, ...options } = {}) {
  const scene = new Scene(engine);
  const backend = await loadBackendAsync(scene);
  const wall = { distance: DISTANCE, glowX: 100, fireflies: 0, poison: 0, residual: 0 };
  Object.assign(wall, { isCatcher: false, reflectance: 0, rightEnd: 100 }, options);
  const accumulator = new Accumulator(scene, backend, width, height, wall.isCatcher);
  onTestFinished(() => [accumulator, backend, scene].forEach((part) => part.dispose()));
  const painter = backend.createKernel("painted paths", link(paintedPaths));
  const kernel = { dispatch: (resources, groups) => painter.dispatch({ ...resources, wall }, groups) };
  const eye = { x: 1 / 64, y: 3 / 128 };

  function lightAt(x, y) {
    if (wall.isCatcher) return [0, 0, 0, 1 - smoothstep(y)];
    if (x > wall.rightEnd) return [0, 0, 0, 0];
    const glow = x > wall.glowX && x < wall.glowX + 0.5 && Math.abs(y) < 0.25 ? 4 : 0;
    return [...albedoAt(x, y).map((albedo) => (1 - wall.reflectance) * (albedo * (smoothstep(y) + 0.5) + glow)), 1];
  }

  /** The mean of a function of the wall in each pixel. */
  function truth(valueAt = lightAt) {
    const data = new Float32Array(4 * width * height);
    for (let row = 0; row < SIDE * height; row++) {
      for (let column = 0; column < SIDE * width; column++) {
        // Each point has a row and a column of its own, since the edges are level and upright.
        const u = (column + ((row % SIDE) + 0.5) / SIDE) / SIDE / width;
        const v = (row + ((column % SIDE) + 0.5) / SIDE) / SIDE / height;
        const at = 4 * (Math.floor(row / SIDE) * width + Math.floor(column / SIDE));
        valueAt(eye.x + 4 * u - 2, eye.y + 1.5 - 3 * v).forEach((value, k) => (data[at + k] += value / SIDE ** 2));
      }
    }
    return { width, height, data };
  }

  /** Takes a turn, if one is left. */
  function trace(paths, maxSamples = Infinity) {
    const turn = accumulator.takeTurn(paths, maxSamples);
    const toWorld = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, eye.x, eye.y, 0, 1];
    const pose = { toWorld, lens: LENS, shift: [0, 0, 1, 0], size: [width, height], corner: [0, 0], forward: 1 };
    const camera = { ...pose, near: 0, seen: 0, maxBounces: 0, apertureRadius: 0, focusDistance: 1 };
    if (turn) accumulator.add(turn, [kernel], camera);
    return turn;
  }

  async function shown(isDenoised = true) {
    const rows = await accumulator.display(isDenoised).readPixels(0, 0, null, true);
    if (engine.gpuErrors.length > 0) throw new Error(engine.gpuErrors.splice(0)[0]);
    const row = 4 * width;
    const data = Float32Array.from(rows, (_, i) => rows[(height - 1 - Math.floor(i / row)) * row + (i % row)]);
    return { width, height, data };
  }

  function traceTo(samples) {
    while (trace(Infinity, samples));
  }

  return { accumulator, wall, eye, truth, trace, traceTo, shown, pixels: width * height };
}
