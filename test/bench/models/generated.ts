import { seededRandom } from "../../support/random.js";
import { placement } from "./model.js";
import { ground, groundHeight, leaves, limb, merge, rock, surface } from "./shapes.js";

/** From above one corner of a landscape, looking across it. */
export function overLand({ centre, size }) {
  return {
    eye: [centre[0] - 0.3 * size[0], centre[1] + 0.12 * size[0], centre[2] - 0.35 * size[2]],
    forward: [1, -0.6, 1.1],
  };
}

/** Puts `count` instances on rolling ground; the i-th uses geometry `i % geometries.length`. */
function landscape(random, geometries, count, spacing) {
  const width = spacing * Math.sqrt(count);
  const instances = Array.from({ length: count }, (_, i) => {
    const [x, z] = [(random() - 0.5) * width, (random() - 0.5) * width];
    return {
      geometry: i % geometries.length,
      transform: placement(x, groundHeight(x, z), z, 7 * random(), 0.7 + 0.6 * random()),
    };
  });
  instances.push({ geometry: geometries.length, transform: placement() });
  return { geometries: [...geometries, ground(width, Math.ceil(width / 4))], instances, view: overLand };
}

/** One mesh: ground and 200 boulders of equal triangle count whose sizes differ tenfold. */
export function boulders(triangles) {
  const random = seededRandom(1);
  const rows = Math.floor(Math.sqrt((0.8 * triangles) / 200 / 4));
  const rocks = Array.from({ length: 200 }, () => {
    const [x, z, radius] = [90 * (random() - 0.5), 90 * (random() - 0.5), 0.4 * 10 ** random()];
    return rock(random, rows, radius, [x, groundHeight(x, z) + radius / 2, z]);
  });
  const cells = Math.ceil(Math.sqrt((triangles - 200 * 4 * rows * rows) / 2));
  const geometries = [merge([ground(100, cells), ...rocks])];
  return { geometries, instances: [{ geometry: 0, transform: placement() }], view: overLand };
}

/** Instances of four trees of about 2,000 triangles. */
export function forest(count) {
  const random = seededRandom(2);
  const trees = [4, 5, 6, 7].map((height) =>
    merge([limb([0, -1, 0], [0, height, 0], 0.2, 12, 8), leaves(random, 900, 0.5, height / 3, height)]),
  );
  return landscape(random, trees, count, 4);
}

/** Distinct meshes of 64 to 900 triangles, each used once. */
export function smallMeshes(count) {
  const random = seededRandom(3);
  const rocks = Array.from({ length: count }, () => rock(random, 4 + Math.floor(12 * random()), 0.5 + random()));
  return landscape(random, rocks, count, 3);
}

/** Distinct bushes of 400 leaves. Geometry with `uvs` is cut out by `LEAF_TEXTURE`. */
export function foliage(count) {
  const random = seededRandom(4);
  const bushes = Array.from({ length: count }, () => leaves(random, 400, 0.6, 1.5, 1.2));
  return landscape(random, bushes, count, 3);
}

function discTexture(size) {
  const texels = new Uint8Array(4 * size * size).fill(255);
  for (let i = 0; i < size * size; i++) {
    if (Math.hypot((i % size) / size - 0.5, i / size / size - 0.5) > 0.45) texels[4 * i + 3] = 0;
  }
  return { size, texels };
}

/** RGBA bytes: an opaque disc on a clear square. */
export const LEAF_TEXTURE = discTexture(64);

/** Instances of one geometry scattered through a cube, which they leave mostly empty. */
export function scatter(count, geometry = rock(seededRandom(5), 6, 0.5)) {
  const random = seededRandom(6);
  const coordinate = () => (random() - 0.5) * 3 * Math.cbrt(count);
  const instances = Array.from({ length: count }, () => ({
    geometry: 0,
    transform: placement(coordinate(), coordinate(), coordinate(), 7 * random()),
  }));
  return { geometries: [geometry], instances };
}

export function boxes(count) {
  const face = (axis, side) => surface(1, 1, (u, v) => [0, 1, 2].map((i) => 2 * [side, u, v][(i + axis) % 3] - 1));
  return scatter(count, merge([0, 1, 2].flatMap((axis) => [face(axis, 0), face(axis, 1)])));
}

/** Forty meshes of boulders side by side, each with arrays of its own. */
export function tiles(triangles) {
  const [{ positions, indices }] = boulders(triangles / 40).geometries;
  const geometries = Array.from({ length: 40 }, () => ({ positions: positions.slice(), indices: indices.slice() }));
  const instances = geometries.map((_, i) => ({ geometry: i, transform: placement(100 * (i % 8), 0, 100 * (i >> 3)) }));
  return { geometries, instances };
}
