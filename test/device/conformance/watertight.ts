import { expect, it } from "vitest";
import { transformPoint } from "../../support/bruteForce.js";
import { seededRandom } from "../../support/random.js";
import { latticeCube, randomTransforms } from "./shapes.js";

const SCALES = [1e-4, 1e-2, 1, 1e2, 1e4, 1e6];
const BATCH = 2 ** 19;

/** Closed meshes around the origin. Each corner is a function of a lattice point, so that neighbours share its bits. */
const MESHES = {
  "lumpy sphere": () =>
    latticeCube(8, (p) => p.map((x) => (x / Math.hypot(...p)) * (1 + 0.1 * Math.sin(p[0] + 2 * p[1] + 3 * p[2])))),
  "box of slivers": () => latticeCube(5, (p) => p.map((x) => (x / 5) ** 7)),
  "plain cube": () => latticeCube(0.5, (p) => p.map((x) => 2 * x)),
};

/** Rays from well inside, at corners and at points of edges. */
function aimedRays(count, corners, toWorld, inside, random) {
  const rays = new Float32Array(8 * count);
  const world = [];
  for (let at = 0; at < corners.length; at += 3) world.push(...toWorld(corners.subarray(at, at + 3)));
  for (let at = 0, origin; at < rays.length; at += 8) {
    if (at % 128 === 0) origin = toWorld(inside()).map(Math.fround);
    const [triangle, corner] = [Math.floor((random() * corners.length) / 9), Math.floor(random() * 3)];
    const [from, to] = [9 * triangle + 3 * corner, 9 * triangle + 3 * ((corner + 1) % 3)];
    const along = random() < 0.4 ? 0 : random();
    for (let axis = 0; axis < 3; axis++) {
      rays[at + axis] = origin[axis];
      rays[at + 4 + axis] = world[from + axis] + along * (world[to + axis] - world[from + axis]) - origin[axis];
    }
    rays[at + 7] = Infinity;
  }
  return rays;
}

/** RAYTRACING_WATERTIGHT_RAYS sets the number of rays that each back end traces, over all meshes and scales. */
export function watertightTests(rig) {
  const total = Number(process.env.RAYTRACING_WATERTIGHT_RAYS ?? 16_200);
  const cases = Object.keys(MESHES).flatMap((name) => SCALES.map((scale) => [name, scale]));
  const raysPerPlacement = Math.ceil(total / cases.length / 3);

  it.each(cases)("T21: no ray leaks through the edges and vertices of a %s scaled by %s", async (name, scale) => {
    const random = seededRandom(cases.findIndex((each) => each[0] === name && each[1] === scale));
    const unit = MESHES[name]();
    const [turn] = randomTransforms(1, 1 + 1000 * random(), 3 * scale, scale);
    // The scale is in the vertices, around the origin and far from it, and then in the instance.
    for (const [size, offset, transform] of [
      [scale, 0],
      [scale, 100 * scale],
      [1, 0, turn],
    ]) {
      const corners = Float32Array.from(unit, (x) => x * size + offset);
      const tlas = rig.scene(rig.triangles(corners), transform && { transform });
      const toWorld = (point) => (transform ? transformPoint(transform, point) : [...point]);
      const inside = () => [0, 0, 0].map(() => (random() - 0.5) * 0.8 * size + offset);
      const leaks = [];
      for (let done = 0; done < raysPerPlacement; done += BATCH) {
        const rays = aimedRays(Math.min(BATCH, raysPerPlacement - done), corners, toWorld, inside, random);
        const hits = await rig.trace(tlas, rays);
        for (let i = 0; i < hits.count; i++) if (!hits.isHit(i)) leaks.push([...rays.subarray(8 * i, 8 * i + 8)]);
      }
      expect({ count: leaks.length, first: leaks[0], size, offset }).toEqual({ count: 0, size, offset });
    }
  });

  it.each([-84, -50, 66, 100])(
    "T21: scaling by 2^%d, where products leave f32's range, changes no hit",
    async (power) => {
      const distancesAt = async (scale) => {
        const random = seededRandom(7);
        const corners = Float32Array.from(Object.values(MESHES)[0](), (x) => x * scale);
        const inside = () => [0, 0, 0].map(() => (random() - 0.5) * 0.8 * scale);
        const rays = aimedRays(raysPerPlacement, corners, (point) => [...point], inside, random);
        const hits = await rig.trace(rig.scene(rig.triangles(corners)), rays);
        return Array.from({ length: hits.count }, (_, i) => hits.t(i));
      };
      const [plain, scaled] = [await distancesAt(1), await distancesAt(2 ** power)];
      expect(scaled.filter((t, i) => !(t > 0 && Math.abs(t - plain[i]) < 1e-4))).toEqual([]);
    },
  );

  it.each(SCALES)("T22: rays at the edges and vertices of a box scaled by %s cross it exactly once", async (scale) => {
    const random = seededRandom(scale);
    const corners = Float32Array.from(latticeCube(3), (x) => (x * scale) / 3);
    const inside = () => [0, 0, 0].map(() => (random() - 0.5) * scale);
    const rays = aimedRays(300, corners, (point) => [...point], inside, random);
    const scripts = Array.from({ length: 300 }, (_, i) => ({ ray: rays.subarray(8 * i, 8 * i + 8) }));
    const results = await rig.queries(rig.scene(rig.triangles(corners, { flags: 2 })), scripts);
    expect(new Set(results.map(({ candidates }) => candidates.length))).toEqual(new Set([1]));
  });
}
