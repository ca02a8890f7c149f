// Sponza by lamplight: its lamps, their motion, and its exact direct light.
import { ClusteredLightContainer } from "@babylonjs/core/Lights/Clustered/clusteredLightContainer.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { EnableRayTracing, PathTracer } from "../../../src/pure.js";
import { castShares, scatterLamps } from "../../effects/lampRig.js";
import { drawLinear, relativeError, shrink, traceTo } from "../../effects/lightingRig.js";
import { pixelRay } from "../../support/pixelRay.js";
import { seededRandom } from "../../support/random.js";
import { CAMERA_TURN } from "../frames/scenes.js";

/** The range of each of so many lamps. */
export const RANGES = { 16: 12, 100: 7, 1000: 4 };
/** The nave and both floors of its galleries. */
const BOX = [
  [-11, 0.4, -4.6],
  [10, 7, 4],
];
/** A lamp that touched a wall would make one hot spot of the whole picture. */
const CLEARANCE = 0.4;
/** Each lamp circles at about walking pace. */
const ORBIT = { radius: 0.3, turn: 0.07 };
const BLOCKS_ACROSS = 48;

export function addLamps(scene, count, range = RANGES[count]) {
  const rt = EnableRayTracing(scene);
  const lamps = scatterLamps(scene, count, ...BOX, { intensity: 40 / count ** 0.75, range });
  const random = seededRandom(2);
  for (const { position } of lamps) {
    while (rt.closestPoint(position, { maxDistance: CLEARANCE }).hit) {
      position.fromArray(BOX[0].map((low, axis) => low + random() * (BOX[1][axis] - low)));
    }
  }
  return lamps;
}

/** `move(frame)` takes them round their orbits, and at frame 0 home. */
export function addCluster(scene, count, range) {
  const lamps = addLamps(scene, count, range);
  const homes = lamps.map(({ position }) => position.clone());
  const move = (frame) =>
    lamps.forEach(({ position }, i) => {
      const angle = i + ORBIT.turn * frame;
      position.x = homes[i].x + ORBIT.radius * (Math.cos(angle) - Math.cos(i));
      position.z = homes[i].z + ORBIT.radius * (Math.sin(angle) - Math.sin(i));
    });
  return { lamps, move, container: new ClusteredLightContainer("lamps", lamps, scene) };
}

/** The last of `frames` pictures, in which the camera walks and turns and the lamps circle, to arrive where they are. */
export function arriveWithLamps(scene, move, frames) {
  const camera = scene.activeCamera;
  const [eye, yaw] = [camera.position.clone(), camera.rotation.y];
  const step = camera.getDirection(Vector3.Forward()).scale(0.02);
  return drawLinear(scene, frames, (frame) => {
    const left = frames - 1 - frame;
    camera.position.copyFrom(eye).addInPlace(step.scale(-left));
    camera.rotation.y = yaw + CAMERA_TURN * left;
    move(-left);
  });
}

/** In percent, on 48 by 27 blocks. */
export function blockError(image, expected) {
  return 100 * relativeError(...[image, expected].map((one) => shrink(one, one.width / BLOCKS_ACROSS)));
}

export async function traceDirect(scene, samples) {
  const tracer = new PathTracer(scene, { maxBounces: 1, rayBudget: 2e8 });
  return traceTo(tracer, samples).finally(() => tracer.dispose());
}

/** The error and the bias, in percent, of random pixels of a picture against sums over the lamps with casts on the CPU. */
export function errorAgainstSums(image, scene, lamps, falloff, albedo, count) {
  const random = seededRandom(3);
  const [actual, expected] = [[], []];
  for (let i = 0; i < count; i++) {
    const [x, y] = [image.width, image.height].map((side) => Math.floor(side * random()));
    const sum = [0, 0, 0, 1];
    for (let k = 0; k < 4; k++) {
      const ray = pixelRay(scene.activeCamera, x + (k & 1) / 2 - 0.25, y + (k >> 1) / 2 - 0.25, image);
      const found = castShares(EnableRayTracing(scene), ray, lamps, falloff);
      found?.shadowed.forEach((value, channel) => (sum[channel] += (albedo * value) / (4 * Math.PI)));
    }
    expected.push(...sum);
    actual.push(...image.data.subarray(4 * (y * image.width + x), 4 * (y * image.width + x + 1)));
  }
  const sumOf = (values) => values.reduce((sum, value, i) => sum + (i % 4 < 3 ? value : 0), 0);
  const error = 100 * relativeError({ data: actual }, { data: expected });
  return { error, bias: 100 * (sumOf(actual) / sumOf(expected) - 1) };
}
