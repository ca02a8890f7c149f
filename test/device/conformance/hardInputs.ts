// Kinds of input that have broken other ray tracers.
import { expect, it } from "vitest";
import { HeaderWord, MAX_DEPTH } from "../../../src/bvh/layout.js";
import { BuildFlags, Format } from "../../../src/device/index.js";
import { expandIndices } from "../../support/bruteForce.js";
import { seededRandom } from "../../support/random.js";
import {
  A,
  grid,
  latticeCube,
  layers,
  moved,
  R,
  randomRays,
  range,
  ray,
  scaling,
  soup,
  translation,
} from "./shapes.js";

const BUILDERS = [BuildFlags.None, BuildFlags.PreferFastTrace, BuildFlags.PreferFastBuild, BuildFlags.MinimizeMemory];

export function hardInputTests(rig) {
  const depthOf = async (structure) => {
    const { words } = await rig.validate(structure);
    const levelEnds = words.subarray(HeaderWord.LevelEnds, HeaderWord.LevelEnds + MAX_DEPTH);
    return levelEnds.indexOf(words[HeaderWord.NodeCount]) + 1;
  };
  const everyHit = async (tlas, rays, read) => {
    const hits = await rig.trace(tlas, rays);
    return rays.map((_, i) => (hits.isHit(i) ? hits[read](i) : null));
  };

  it.each(range(10))("tiny builds: %i triangles or instances", async (count) => {
    const rays = range(count + 1).map((x) => R.with(0, x + 0.25));
    const expected = [...range(count), null];
    const one = rig.blas(rig.triangles(A));
    const built = BUILDERS.map((flags) => {
      const blas = rig.blas(rig.triangles(range(count).flatMap((x) => moved(A, x, 0, 0))), flags);
      const tlas = rig.tlas(
        range(count).map((x) => ({ blas: one, transform: translation(x, 0, 0) })),
        flags,
      );
      return { blas, tlas };
    });
    const scenes = built.map(({ blas }) => rig.tlas([{ blas }]));
    for (const [i, { blas, tlas }] of built.entries()) {
      await Promise.all([rig.validate(blas), rig.validate(tlas)]);
      expect(await everyHit(scenes[i], rays, "primitiveIndex")).toEqual(expected);
      expect(await everyHit(tlas, rays, "instanceIndex")).toEqual(expected);
    }
  });

  it.each(BUILDERS)(
    "equal keys: 3,000 identical triangles or instances make a shallow tree (flags %i)",
    async (flags) => {
      const blas = rig.blas(rig.triangles(range(3000).flatMap(() => A)), flags);
      const one = rig.blas(rig.triangles(A));
      const tlas = rig.tlas(
        range(3000).map(() => ({ blas: one })),
        flags,
      );
      // Twice the depth of a full tree.
      expect(await depthOf(blas)).toBeLessThanOrEqual(12);
      expect(await depthOf(tlas)).toBeLessThanOrEqual(12);
      expect([(await rig.hit(rig.tlas([{ blas }]))).t, (await rig.hit(tlas)).t]).toEqual([2, 2]);
    },
  );

  it.each(BUILDERS)("flat input: an even grid makes a balanced, complete tree (flags %i)", async (flags) => {
    const blas = rig.blas(rig.triangles(grid(40)), flags);
    expect(await depthOf(blas)).toBeLessThanOrEqual(12);
    const rays = range(3200).map((i) => {
      const inCell = i % 2 ? 0.75 : 0.25;
      return ray([((i >> 1) % 40) + inCell, Math.floor(i / 80) + inCell, -1]);
    });
    expect(await everyHit(rig.tlas([{ blas }]), rays, "primitiveIndex")).toEqual(range(3200));
  });

  it.each(BUILDERS)("depth: all of a row spaced in powers of two can be hit (flags %i)", async (flags) => {
    const sizes = range(110).map((i) => 2 ** (i - 55));
    const rays = sizes.map((size) => ray([1.25 * size, 0.5 * size, -1]));
    const blas = rig.blas(rig.triangles(sizes.flatMap((size) => moved(A, 1, 0, 0).map((x) => x * size))), flags);
    const one = rig.blas(rig.triangles(moved(A, 1, 0, 0)));
    const tlas = rig.tlas(
      sizes.map((size) => ({ blas: one, transform: scaling(size, size, 1) })),
      flags,
    );
    await Promise.all([rig.validate(blas), rig.validate(tlas)]);
    expect(await everyHit(rig.tlas([{ blas }]), rays, "primitiveIndex")).toEqual(range(110));
    expect(await everyHit(tlas, rays, "instanceIndex")).toEqual(range(110));
  });

  it.each(BUILDERS)(
    "depth: a ray through every box of two deep levels finds the smallest triangle (flags %i)",
    async (flags) => {
      // The box of each larger triangle holds the ray, but the triangle does not.
      const nested = range(300).flatMap((i) => [-1, 2, 1, 2, -0.1, 1, 2, 2, 1].map((x) => x * 1.1 ** i));
      const blas = rig.blas(rig.triangles([...A, ...nested]), flags);
      const tlas = rig.tlas(
        range(100).map((i) => ({ blas, transform: scaling(1.1 ** i, 1.1 ** i, 1) })),
        flags,
      );
      await Promise.all([rig.validate(blas), rig.validate(tlas)]);
      expect((await rig.hit(tlas, ray([0.25, 0.5, 2 ** 45], [0, 0, -1], 0, Infinity))).primitiveIndex).toBe(0);
    },
  );

  it("signed zero: -0 in a direction is 0", async () => {
    const tlas = rig.scene(rig.triangles(latticeCube(3)));
    const rays = (zero) => range(25).map((i) => ray([(i % 5) - 2, Math.floor(i / 5) - 2, 0], [zero, zero, 1]));
    expect(await rig.distances(tlas, rays(-0))).toEqual(range(25).map(() => 3));
    expect(await everyHit(tlas, rays(-0), "primitiveIndex")).toEqual(await everyHit(tlas, rays(0), "primitiveIndex"));
  });

  it("leaks: axis rays through the vertices and edges of a closed mesh on integers", async () => {
    const rays = range(6 * 225).map((i) => {
      const [face, point] = [i % 6, [(Math.floor(i / 6) % 15) / 2 - 3.5, Math.floor(i / 90) / 2 - 3.5, 0]];
      const turn = (vector) => range(3).map((axis) => vector[(axis + face) % 3]);
      return ray(turn(point), turn([0, 0, face < 3 ? 1 : -1]));
    });
    expect(new Set(await rig.distances(rig.scene(rig.triangles(latticeCube(4))), rays))).toEqual(new Set([4]));
  });

  it("early exit: from inside two overlapping boxes, the nearest hit wins", async () => {
    const [far, near] = [layers(-9, 8), layers(-3, 1)].map((triangles) => ({
      blas: rig.blas(rig.triangles(triangles)),
    }));
    expect((await rig.hit(rig.tlas([far, near]))).t).toBe(3);
    expect((await rig.hit(rig.tlas([near, far]))).t).toBe(3);
  });

  it("G18: the caller's data is unchanged, and hits carry its face ids", async () => {
    const random = seededRandom(1);
    const positions = soup(100, 2);
    const indices = Uint32Array.from(range(900), () => 300 * random());
    const copies = [positions.slice(), indices.slice()];
    const [startAddress, indexBuffer] = [positions, indices].map((data) => rig.device.importBuffer(data).address);
    const fields = { vertexCount: 300, vertexBuffer: { startAddress, strideInBytes: 12 }, transform: scaling(2, 2, 2) };
    const tlas = rig.scene(rig.triangles(A, { ...fields, indexFormat: Format.R32_UINT, indexCount: 900, indexBuffer }));
    await rig.expectBruteForce(
      tlas,
      [{ triangles: expandIndices(positions, indices).map((x) => 2 * x) }],
      randomRays(100, 3),
      50,
    );
    expect([positions, indices]).toEqual(copies);
  });

  it("offsets and ranges: geometries that share buffers hold their own triangles, and gaps are not hit", async () => {
    const vertices = rig.upload(range(8).flatMap((x) => moved(A, x, 0, 0)));
    const indices = rig.upload(Uint16Array.from(range(12)));
    const part = (firstVertex, firstIndex, indexCount) =>
      rig.triangles(A, {
        vertexCount: 12,
        vertexBuffer: { startAddress: vertices + 12 * firstVertex, strideInBytes: 12 },
        ...{ indexFormat: Format.R16_UINT, indexCount, indexBuffer: indices + 2 * firstIndex },
      });
    const tlas = rig.scene([part(0, 0, 3), part(0, 6, 6), part(12, 3, 6)]);
    const rays = range(8).map((x) => R.with(0, x + 0.25));
    expect(await everyHit(tlas, rays, "geometryIndex")).toEqual([0, null, 1, 1, null, 2, 2, null]);
    expect(await everyHit(tlas, rays, "primitiveIndex")).toEqual([0, null, 0, 1, null, 0, 1, null]);
  });

  it("T18: mirrored instances give the same hits and facing as unmirrored ones", async () => {
    const blas = rig.blas(rig.triangles(soup(300, 4)));
    const rays = randomRays(200, 5);
    const plain = await rig.trace(rig.tlas([{ blas }]), rays);
    const summary = (hits) => range(200).map((i) => [hits.primitiveIndex(i), hits.hitKind(i), hits.t(i).toFixed(2)]);
    for (const signs of [
      [-1, 1, 1],
      [1, -1, -1],
      [-1, -1, -1],
    ]) {
      const mirrored = rays.map((x, i) => x * (signs[i % 4] ?? 1));
      expect(summary(await rig.trace(rig.tlas([{ blas, transform: scaling(...signs) }]), mirrored))).toEqual(
        summary(plain),
      );
    }
  });

  it("scale: a plane in front of a model at a hundredth of its size wins", async () => {
    const model = {
      blas: rig.blas(rig.triangles(layers(0.5).map((x) => 100 * x))),
      transform: scaling(0.01, 0.01, 0.01),
    };
    const plane = { blas: rig.blas(rig.triangles(A)) };
    expect(await rig.hit(rig.tlas([model, plane]))).toMatchObject({ t: 2, instanceIndex: 1 });
    expect((await rig.hit(rig.tlas([model]))).t).toBe(2.5);
  });

  it("T20: weights belong to the second and third vertex", async () => {
    const tlas = rig.scene(rig.triangles([0, 0, 0, 1, 0, 0, 0, 1, 0]));
    expect(await rig.hit(tlas, ray([0.2, 0.3, -1]))).toMatchObject({ u: 0.2, v: 0.3 });
  });

  it.each([1e3, 1e5, 1e7])("a floor %d wide is hit at its height, and not by rays that leave it", async (size) => {
    const random = seededRandom(size);
    const corners = [-1, 0, -1, -1, 0, 1, 1, 0, -1, 1, 0, -1, -1, 0, 1, 1, 0, 1];
    const tlas = rig.scene(rig.triangles(corners.map((x) => x * size)));
    const down = range(100).map(() =>
      ray([10 * random(), 0.01, 10 * random()], [random() - 0.5, -0.05 - 0.5 * random(), random() - 0.5]),
    );
    const hits = await rig.trace(tlas, [...down, ...down.map((r) => r.with(5, -r[5]))]);
    down.forEach((r, i) => {
      expect(-r[5] * hits.t(i)).toBeCloseTo(0.01, 7);
      expect(hits.isHit(100 + i)).toBe(false);
    });
  });

  it("cut-outs: an opaque triangle just behind a rejected one is hit", async () => {
    const tlas = rig.scene([rig.triangles(A, { flags: 0 }), rig.triangles(layers(2 ** -20))]);
    expect((await rig.query(tlas)).committed.geometryIndex).toBe(1);
  });

  it.each(BUILDERS)(
    "garbage: random bits as vertices leave a valid tree and the scene beside it whole (flags %i)",
    async (flags) => {
      const random = seededRandom(flags);
      const garbage = new Float32Array(Uint32Array.from(range(9 * 400), () => 2 ** 32 * random()).buffer);
      const blas = rig.blas(rig.triangles(garbage), flags);
      const good = { blas: rig.blas(rig.triangles(A)), instanceMask: 1 };
      const transforms = range(50).map((i) => garbage.subarray(12 * i, 12 * i + 12));
      const bad = [{ blas }, ...transforms.map((transform, i) => ({ blas: i % 2 ? blas : good.blas, transform }))];
      const tlas = rig.tlas([good, ...bad.map((desc) => ({ ...desc, instanceMask: 2 }))], flags);
      await Promise.all([rig.validate(blas), rig.validate(tlas)]);
      expect((await rig.trace(tlas, garbage.slice(0, 800).map(Math.abs))).count).toBe(100);
      expect(await rig.hit(tlas, R, { mask: 1 })).toMatchObject({ t: 2, instanceIndex: 0 });
    },
  );
}
