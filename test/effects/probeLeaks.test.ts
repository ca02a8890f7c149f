// Walls hold the probes' light back, whatever the sizes of the room and of the world around it.
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, it } from "vitest";
import { PathTracer, RayTracedGlobalIllumination } from "../../src/pure.js";
import { addBox, drawLinear, lambert, meanColor, saveSheet, traceTo } from "./lightingRig.js";
import { useStage } from "./lightingStage.js";
import { addDaylight, addRoomOnGround, CLOSED_ROOMS } from "./roomScenes.js";

const { stage } = useStage();
const SCALE = Number(process.env.RAYTRACING_PICTURE_SCALE ?? 1);
/** The sky is 1, and a wall under it would be 0.7. */
const BLACK = 0.002;

const brightest = ({ data }) => Math.max(...data.filter((_, i) => i % 4 < 3));

function createRoom(options) {
  const scene = stage({ width: 16 * SCALE, height: 12 * SCALE });
  return { scene, ...addRoomOnGround(scene, lambert(scene, 0.7), options) };
}

function addLamp(scene, position, side, brightness) {
  const material = lambert(scene, 0, { emissiveColor: Color3.White().scale(brightness) });
  return addBox(scene, material, position.asArray(), [side, side, side]);
}

async function illuminate(scene, frames, options) {
  new RayTracedGlobalIllumination(scene, { rayBudget: 24_000, ...options });
  await scene.whenReadyAsync();
  return drawLinear(scene, frames);
}

function keep(name, images, exposure) {
  const folder = process.env.RAYTRACING_PICTURES;
  if (folder) saveSheet(`${folder}/probes ${name}.png`, images, { exposure });
  return images[0];
}

it.each([
  ...Object.keys(CLOSED_ROOMS).map((name) => [name, "probes"]),
  ["on a ground of 400", "perPixel"],
  ["of 0.1 units on a ground of 100,000", "perPixel"],
  ["of thin slabs, turned and off the centre", "perPixel"],
])("leaves black a closed room %s, at the quality %s", async (name, quality) => {
  const { scene, land } = createRoom(CLOSED_ROOMS[name]);
  addDaylight(scene, land);
  const picture = await illuminate(scene, 4, { quality, ...CLOSED_ROOMS[name].effect });
  expect(brightest(keep(`${name} ${quality}`, [picture], 30))).toBeLessThan(CLOSED_ROOMS[name].peak ?? BLACK);
  expect(meanColor(picture)[0]).toBeLessThan(BLACK / 10);
});

it("follows the camera into a closed room, and into the next", async () => {
  const { scene, land, toWorld } = createRoom({ ground: 1e4 });
  const next = addRoomOnGround(scene, land.material, { size: [1, 0.5, 2], at: [300, 0, 0], ground: 1 });
  addDaylight(scene, land);
  const camera = scene.activeCamera;
  camera.position = toWorld([-1.5, 0, -1.5]);
  camera.setTarget(toWorld([-3, -1, -3]));
  await illuminate(scene, 1, { probeSpacing: 5000, rayBudget: 8000 });
  for (camera.position of [toWorld([0, 0, 0]), next.toWorld([0, 0, 0])]) {
    expect(brightest(await drawLinear(scene, 12))).toBeLessThan(BLACK);
  }
});

it("keeps a lamp's light inside thin walls", async () => {
  const outside = { eye: [-1.1, 0.4, -1.3], target: [0, -0.3, 0], fov: 0.9 };
  const { scene, land, toWorld } = createRoom({ walls: 0.002, ground: 7, turn: [0, 0.3, 0], ...outside });
  land.layerMask = scene.activeCamera.layerMask;
  addLamp(scene, toWorld([0, 0.2, 0]), 1, 5);
  // The walls inside are about 1.
  const picture = keep("from outside", [await illuminate(scene, 6, { probeSpacing: 1.1, rayBudget: 40_000 })], 30);
  expect(meanColor(picture)[0]).toBeLessThan(BLACK);
});

it.each([
  ["a lamp", 0.03],
  ["a window", 1],
])("lights a room with %s as the path tracer does, at a scale of %d in a large world", async (source, unit) => {
  const size = [4 * unit, 3 * unit, 4 * unit];
  const { scene, land, parts, toWorld } = createRoom({
    size,
    walls: 0.03,
    ground: 3000 * unit,
    at: [0, 0.1 * unit, 0],
  });
  addDaylight(scene, land);
  if (source === "a lamp") addLamp(scene, toWorld([-0.3, 0.35, 0.2]), 0.5 * unit, 5);
  else Object.assign(parts[0], { scaling: parts[0].scaling.multiply(new Vector3(1, 0.6, 1)) }).position.y -= 0.6 * unit;
  const tracer = new PathTracer(scene);
  const truth = await traceTo(tracer, 32);
  tracer.dispose();
  const picture = await illuminate(scene, 16, { probeSpacing: 1000 * unit, rayBudget: 12_000 });
  keep(`${source} ${unit}`, [picture, truth], 3);
  expect(Math.abs(meanColor(picture)[0] / meanColor(truth)[0] - 1)).toBeLessThan(0.3);
});
