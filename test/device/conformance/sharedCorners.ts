// Triangles that share corners, which the GPU keeps in pairs. No pair may show in a result.
import { expect, it } from "vitest";
import { BuildFlags, RayFlags } from "../../../src/device/index.js";
import { bruteForce, expandIndices } from "../../support/bruteForce.js";
import { seededRandom } from "../../support/random.js";
import { crumpled, randomRays, randomTransforms, range, ray, soup } from "./shapes.js";

const { AllowUpdate, AllowCompaction } = BuildFlags;

export function sharedCornerTests(rig) {
  const { positions, indices } = crumpled(20, 1);
  const triangles = expandIndices(positions, indices);
  const rays = randomRays(300, 2);

  it.each([0, AllowUpdate, BuildFlags.MinimizeMemory])(
    "T20 B41: a folded sheet keeps each triangle's index, corners, weights and facing, stored or not (flags %i)",
    async (flags) => {
      const built = rig.blas(rig.triangles(positions, { indices }), flags);
      const opened = rig.device.deserialize(await rig.device.serializeAsync(built));
      for (const blas of [built, opened]) {
        expect(await rig.corners(blas)).toEqual([[...triangles]]);
        await rig.expectBruteForce(rig.tlas([{ blas }]), [{ triangles }], rays, 100);
      }
    },
  );

  it("Q5: a query is offered each triangle of a fold once", async () => {
    const tlas = rig.scene(rig.triangles(positions, { indices, flags: 0 }));
    const expected = bruteForce([{ triangles }], rays);
    const scripts = range(100).map((i) => ({ ray: [...rays.subarray(8 * i, 8 * i + 8)], commit: 0 }));
    const clear = (await rig.queries(tlas, scripts))
      .map(({ candidates }, i) => ({ candidates, hits: expected[i] }))
      .filter(({ hits }) => hits.every((hit) => hit.isCertain));
    const indicesOf = (hits) => hits.map((hit) => hit.primitiveIndex).sort();
    for (const { candidates, hits } of clear) expect(indicesOf(candidates)).toEqual(indicesOf(hits));
    expect(clear.filter(({ hits }) => hits.length > 1).length).toBeGreaterThan(15);
  });

  it("B19 B24: an update may take either triangle of a quad away, and bring it back", async () => {
    const inputs = (from) => rig.blasInputs(rig.triangles(from, { indices }), AllowUpdate);
    const blas = rig.device.build(inputs(positions));
    for (const from of [positions.map((x, i) => (i % 21 === 0 ? NaN : x)), crumpled(20, 3).positions]) {
      await rig.validate(rig.device.update(blas, inputs(from)));
      await rig.expectBruteForce(rig.tlas([{ blas }]), [{ triangles: expandIndices(from, indices) }], rays, 50);
    }
  });

  it("B19: an update may part corners that coincided, in a stored structure too", async () => {
    const built = rig.blas(rig.triangles(triangles), AllowUpdate);
    const scattered = soup(triangles.length / 9, 4);
    for (const blas of [rig.device.deserialize(await rig.device.serializeAsync(built)), built]) {
      rig.device.update(blas, rig.blasInputs(rig.triangles(scattered), AllowUpdate));
      await rig.expectBruteForce(rig.tlas([{ blas }]), [{ triangles: scattered }], rays, 100);
    }
  });

  it("G2 G3: neighbours in two geometries keep their own flags", async () => {
    const [left, right] = [
      [0, 0, 0, 0, 1, 0, 1, 0, 0],
      [1, 0, 0, 0, 1, 0, 1, 1, 0],
    ];
    const built = rig.blas([rig.triangles(left), rig.triangles(right, { flags: 0 })]);
    for (const blas of [built, rig.device.deserialize(await rig.device.serializeAsync(built))]) {
      const [tlas, both] = [rig.tlas([{ blas }]), [ray([0.2, 0.2, -1]), ray([0.8, 0.8, -1])]];
      expect(await rig.distances(tlas, both, { flags: RayFlags.CullOpaque })).toEqual([-1, 1]);
      expect(await rig.distances(tlas, both, { flags: RayFlags.CullNonOpaque })).toEqual([1, -1]);
      expect((await rig.hit(tlas, both[1])).geometryIndex).toBe(1);
    }
  });

  it("B37: a mesh takes under 48 bytes a triangle once compacted", async () => {
    const blas = await rig.device.compactAsync(rig.blas(rig.triangles(positions, { indices }), AllowCompaction));
    expect(blas.byteLength / (indices.length / 3)).toBeLessThan(48);
  });

  it.each([1, 300])(
    "T1: rays that are inside every box of a deep tree find their hits (%i instances)",
    async (count) => {
      // Needles through the middle fill a stack at each level.
      const random = seededRandom(5);
      const needles = range(count > 1 ? 1500 : 130_000).flatMap(() => {
        const reach = range(3).map(() => (0.5 + random()) * (random() < 0.5 ? -1 : 1));
        const near = range(3).map(() => 0.4 * random() - 0.2);
        return [...reach, ...reach.map((x, k) => near[k] - x), ...reach.map((x) => 0.004 * random() - x)];
      });
      const blas = rig.blas(rig.triangles(needles));
      const instances = randomTransforms(count, 6, 0.05, 1).map((transform) => ({
        blas,
        transform,
        triangles: needles,
      }));
      const [tlas, inside] = [rig.tlas(instances), randomRays(6, 7, 0.2)];
      await rig.expectBruteForce(tlas, instances, inside, 3);
      const isHit = async (flags) => (await rig.distances(tlas, inside, { flags })).map((t) => t >= 0);
      expect(await isHit(RayFlags.AcceptFirstHitAndEndSearch)).toEqual(await isHit(0));
    },
  );
}
