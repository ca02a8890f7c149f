// Scenes with habits that real files have, and that are hard on a two-level BVH.
import { Euler, Matrix4, Vector3 } from "three";
import { seededRandom } from "../../support/random.js";
import { inWorldSpace, placement } from "./model.js";
import { limb, merge, rock, surface } from "./shapes.js";

const MATERIALS = 32;
const FLOOR_WIDTH = 2000;

const eachOnce = (geometries) => geometries.map((_, geometry) => ({ geometry, transform: placement() }));

/** Turns about all three axes at random, then moves. */
function tumbled(random, position) {
  const turn = new Euler(7 * random(), 7 * random(), 7 * random());
  const matrix = new Matrix4().makeRotationFromEuler(turn).setPosition(new Vector3(...position));
  return matrix.transpose().elements.slice(0, 12);
}

/** A hull of panels full of machinery, with one mesh for each material, so that every mesh's box is nearly the whole. */
export function byMaterial(count) {
  const random = seededRandom(8);
  const parts = Array.from({ length: MATERIALS }, () => []);
  const add = (part) => parts[Math.floor(MATERIALS * random() ** 2)].push(part);
  const onHull = (u, v, depth = 1) => {
    const ring = depth * Math.sin(Math.PI * v) ** 0.6;
    return [
      -5 * depth * Math.cos(Math.PI * v),
      1.4 * ring * Math.sin(2 * Math.PI * u),
      2 * ring * Math.cos(2 * Math.PI * u),
    ];
  };
  const side = Math.ceil(Math.sqrt(count / 3));
  for (let panel = 0; panel < side * side; panel++) {
    const [column, row] = [panel % side, Math.floor(panel / side)];
    if (random() < 0.8) add(surface(8, 8, (u, v) => onHull((column + u) / side, (row + v) / side)));
  }
  for (let i = 0; i < count; i++) {
    const centre = onHull(random(), random(), Math.cbrt(random()));
    add(rock(random, 3 + Math.floor(6 * random()), 0.03 * 8 ** random(), centre));
  }
  const geometries = parts.filter((some) => some.length > 0).map(merge);
  return { geometries, instances: eachOnce(geometries) };
}

/** Scaffolding: turned instances of long poles, and bundles of cables whose triangles run across their mesh's axes. */
export function thinParts(count) {
  const random = seededRandom(9);
  const pole = (length, radius, rings) => limb([0, -length / 2, 0], [0, length / 2, 0], radius, 12, rings);
  const anywhere = () => tumbled(random, [30 * (random() - 0.5), 20 * (random() - 0.5), 30 * (random() - 0.5)]);
  const bundles = Array.from({ length: Math.ceil(count / 50) }, () =>
    merge(Array.from({ length: 25 }, () => inWorldSpace(pole(4, 0.02, 4), anywhere()))),
  );
  const poles = [3, 5, 8, 12].map((length) => pole(length, 0.06, 3));
  const placed = Array.from({ length: count }, (_, i) => ({
    geometry: bundles.length + (i % poles.length),
    transform: anywhere(),
  }));
  return { geometries: [...bundles, ...poles], instances: [...eachOnce(bundles), ...placed] };
}

/** A teapot in a stadium: fine objects on a floor of two triangles, 200 times as wide. `subject` leaves the floor out. */
export function hugeFloor(count) {
  const random = seededRandom(10);
  const radii = Array.from({ length: count }, () => 0.1 * 8 ** random());
  const objects = radii.map((radius) => rock(random, 8 + Math.floor(16 * random()), radius));
  const placed = radii.map((radius, geometry) => ({
    geometry,
    transform: placement(10 * (random() - 0.5), radius * (1 + 2 * random()), 10 * (random() - 0.5), 7 * random()),
  }));
  const floor = surface(1, 1, (u, v) => [FLOOR_WIDTH * (u - 0.5), 0, FLOOR_WIDTH * (v - 0.5)]);
  return {
    geometries: [...objects, floor],
    instances: [...placed, { geometry: count, transform: placement() }],
    subject: { geometries: objects, instances: placed },
  };
}
