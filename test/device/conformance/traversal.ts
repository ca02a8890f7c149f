import { expect, it } from "vitest";
import { GeometryFlags, hitGroupIndex, HitKind, Hits, InstanceFlags, RayFlags } from "../../../src/device/index.js";
import { bruteForce, disagreements, isSamePrimitive } from "../../support/bruteForce.js";
import { ALL } from "./queryScript.js";
import { A, BACK_RAY, between, grid, latticeCube, layers, R, randomRays, range, ray } from "./shapes.js";
import { scaling, soup, translation, UNIT_BOX } from "./shapes.js";

const atMostOne = (bits) => (bits & (bits - 1)) === 0;
export const LEGAL_FLAGS = range(0x400).filter((flags) => [0x0c3, 0x130, 0x300].every((set) => atMostOne(flags & set)));
const INSTANCE_FLAGS = range(12);

/** What the rules say becomes of a primitive that the ray meets: null if it is dropped. */
function fate({ isBox, geometryFlags, instanceFlags }, rayFlags, fromFront) {
  let opaque = geometryFlags === GeometryFlags.Opaque;
  if (instanceFlags & 0xc) opaque = !!(instanceFlags & 0x4);
  if (rayFlags & 0x3) opaque = !!(rayFlags & 0x1);
  if (rayFlags & (opaque ? 0x40 : 0x80) || rayFlags & (isBox ? 0x200 : 0x100)) return null;
  const frontFace = fromFront !== !!(instanceFlags & 0x2);
  if (!isBox && !(instanceFlags & 0x1) && rayFlags & (frontFace ? 0x20 : 0x10)) return null;
  return { opaque, frontFace };
}

export function traversalTests(rig) {
  /** Checks the batch and the RayQuery alike. */
  const expectHit = async (tlas, ray, expected, flags = 0) => {
    for (const hit of [await rig.hit(tlas, ray, { flags }), (await rig.query(tlas, { ray, flags })).committed]) {
      if (expected) expect(hit).toMatchObject(expected);
      else expect(hit).toBe(null);
    }
  };
  const onA = { t: 2, u: 0.5, v: 0.25 };

  /** One instance for each kind of primitive, geometry opacity and legal set of instance flags, and rays through it. */
  const flagScene = () => {
    const cases = range(4).flatMap((kind) => {
      const [isBox, flags] = [kind > 1, kind & 1];
      const blas = rig.blas(isBox ? rig.boxes(UNIT_BOX, { flags }) : rig.triangles(A, { flags }));
      return INSTANCE_FLAGS.map((instanceFlags) => ({ blas, isBox, geometryFlags: flags, instanceFlags }));
    });
    const tlas = rig.tlas(
      cases.map((c, i) => ({ blas: c.blas, flags: c.instanceFlags, transform: translation(2 * i, 0, 0) })),
    );
    const probes = cases.flatMap((c, i) =>
      [R, BACK_RAY].map((ray) => ({ ...c, fromFront: ray === R, ray: ray.with(0, 2 * i + 0.25) })),
    );
    return { tlas, probes };
  };

  it("T16 T17 T20 E11 E12: facing and barycentrics", async () => {
    const scene = (flags) => rig.scene(rig.triangles(A), { flags });
    const cull = RayFlags.CullBackFacingTriangles;
    await expectHit(scene(0), R, { ...onA, frontFace: true });
    await expectHit(scene(InstanceFlags.TriangleFrontCounterclockwise), R, { ...onA, frontFace: false });
    await expectHit(scene(0), BACK_RAY, { ...onA, frontFace: false });
    await expectHit(scene(0), BACK_RAY, null, cull);
    await expectHit(scene(InstanceFlags.TriangleCullDisable), BACK_RAY, { ...onA, frontFace: false }, cull);
  });

  it("T16 E23: facing from the other winding, and none edge-on", async () => {
    const tlas = rig.scene(rig.triangles([0, 1, 0, -1, -1, 0, 1, -1, 0]));
    await expectHit(tlas, ray([0, 0, 1], [0, 0, -1]), { t: 1, u: 0.25, v: 0.25, frontFace: true });
    await expectHit(tlas, ray([-3, 0, 0], [1, 0, 0]), null);
  });

  it("T18 T19 E15 E16: a mirror flips facing in a geometry transform, not in an instance's", async () => {
    const [transform, mirrored] = [scaling(-1, 1, 1), R.with(0, -0.25)];
    await expectHit(rig.scene(rig.triangles(A), { transform }), mirrored, { ...onA, frontFace: true });
    await expectHit(rig.scene(rig.triangles(A, { transform })), mirrored, { ...onA, frontFace: false });
  });

  it("T1 E13: t is in multiples of the direction, however long", async () => {
    const tlas = rig.scene(rig.triangles(A));
    await expectHit(tlas, R.with(6, 4), { ...onA, t: 0.5 });
    const lengths = [2 ** -40, 2 ** 40];
    const hits = await rig.trace(
      tlas,
      lengths.map((length) => R.with(6, length).with(7, Infinity)),
    );
    lengths.forEach((length, i) => expect(hits.t(i) * length).toBeCloseTo(2, 5));
  });

  it("T2 T3 E14: the ends of a ray exclude triangles and include procedural hits", async () => {
    const [triangle, box] = [rig.scene(rig.triangles(A)), rig.scene(rig.boxes([0, 0, -1, 1, 1, 1]))];
    for (const ray of [between(0, 2), between(2, 100), between(2, 2)]) {
      await expectHit(triangle, ray, null);
      expect((await rig.query(box, { ray, commit: ALL, ts: [2] })).committed).toMatchObject({ t: 2 });
    }
    await expectHit(triangle, between(2 - 2 ** -23, 2 + 2 ** -22), onA);
    await expectHit(triangle, ray([0.25, 0.5, 0]), null);
  });

  it("T3: a box that the ray's interval only touches is offered", async () => {
    const rays = [between(0, 2), between(3, 100)];
    const results = await rig.queries(
      rig.scene(rig.boxes(UNIT_BOX)),
      rays.map((ray) => ({ ray })),
    );
    expect(results.map(({ candidates }) => candidates.length > 0)).toEqual([true, true]);
  });

  it("T4: at equal t a later triangle never replaces the hit, while a procedural one may", async () => {
    const triangles = await rig.query(rig.scene(rig.triangles(layers(0, 0, 0), { flags: 0 })), { commit: ALL });
    expect(triangles.candidates.length).toBe(1);
    const boxes = await rig.query(rig.scene(rig.boxes([...UNIT_BOX, ...UNIT_BOX])), { commit: ALL, ts: [2.5] });
    expect(new Set(boxes.candidates.map((c) => c.primitiveIndex)).size).toBe(2);
    expect(boxes.committed.primitiveIndex).toBe(boxes.candidates.at(-1).primitiveIndex);
  });

  it("T5 T6: invalid rays miss, among valid ones", async () => {
    const invalid = [
      ...range(8).map((field) => R.with(field, NaN)),
      ...[0, 1, 2, 4, 5, 6].flatMap((field) => [R.with(field, Infinity), R.with(field, -Infinity)]),
      ...[between(-1, 100), between(3, 1), between(Infinity, Infinity), between(0, -1)],
      ...[R.with(6, 0), ray([0.25, 0.5, 0], [0, 0, 0])],
    ];
    const rays = [...invalid, between(0, Infinity), between(-0, 100), ray([0.25, 0.5, -2], [-0, -0, 1])];
    const expected = [...invalid.map(() => false), true, true, true];
    const tlas = rig.scene(rig.triangles(layers(...range(20))));
    expect((await rig.distances(tlas, rays)).map((t) => t === 2)).toEqual(expected);
    expect((await rig.distances(tlas, rays)).map((t) => t !== -1)).toEqual(expected);
    const offered = await rig.queries(
      rig.scene(rig.boxes(UNIT_BOX)),
      rays.map((ray) => ({ ray })),
    );
    expect(offered.map(({ candidates }) => candidates.length > 0)).toEqual(expected);
  });

  it("T7: a null structure is a miss", async () => {
    await expectHit(null, R, null);
  });

  it("T8 T24 B45: a search that commits nothing is offered each triangle on the ray once", async () => {
    const triangles = soup(400, 1);
    const rays = randomRays(80, 2);
    const tlas = rig.scene(rig.triangles(triangles, { flags: GeometryFlags.NoDuplicateAnyHitInvocation }));
    const results = await rig.queries(
      tlas,
      range(80).map((i) => ({ ray: rays.subarray(8 * i, 8 * i + 8) })),
    );
    const ids = (hits) => hits.map((hit) => hit.primitiveIndex).sort();
    const expected = bruteForce([{ triangles }], rays);
    expect(expected.flat().length).toBeGreaterThan(40);
    expect(results.map(({ candidates }) => ids(candidates))).toEqual(expected.map(ids));
  });

  it("T9 T10 T11 T12 E21: 140 sets of ray flags are legal", async () => {
    const isAccepted = (flags) =>
      rig.trace(null, [], { flags }).then(
        () => true,
        () => false,
      );
    const accepted = await Promise.all(range(0x401).map(isAccepted));
    expect(range(0x401).filter((flags) => accepted[flags])).toEqual(LEGAL_FLAGS);
    expect(LEGAL_FLAGS.length).toBe(140);
    expect(Object.values(RayFlags).filter(Number.isInteger)).toEqual([0, ...range(10).map((bit) => 1 << bit)]);
  });

  it("T9 T13 T14 T17 I6 Q6 Q10: every set of ray, instance and geometry flags in a RayQuery", async () => {
    const { tlas, probes } = flagScene();
    const inQueries = LEGAL_FLAGS.filter((flags) => !(flags & RayFlags.SkipClosestHitShader));
    expect(inQueries.length).toBe(70);
    for (const flags of inQueries) {
      const results = await rig.queries(
        tlas,
        probes.map(({ ray }) => ({ ray, flags })),
      );
      const found = results.map(({ candidates: [candidate], committed }) => {
        if (candidate?.type === 1) return `box, opaque ${!candidate.nonOpaque}`;
        return (committed ?? candidate) ? `opaque ${!candidate}, front ${(committed ?? candidate).frontFace}` : null;
      });
      const expected = probes.map((probe) => {
        const is = fate(probe, flags, probe.fromFront);
        return is && (probe.isBox ? `box, opaque ${is.opaque}` : `opaque ${is.opaque}, front ${is.frontFace}`);
      });
      expect({ flags, found }).toEqual({ flags, found: expected });
    }
  });

  it("T9 T13 T14 T15 T28: a batch culls alike, accepts non-opaque triangles and passes boxes", async () => {
    const { tlas, probes } = flagScene();
    // The GPU compiles a kernel for each set, so it gets a few that hold every flag between them.
    for (const flags of rig.gpu ? [0, 0x004, 0x010, 0x06c, 0x280, 0x101, 0x002] : LEGAL_FLAGS) {
      const hits = await rig.trace(
        tlas,
        probes.map(({ ray }) => ray),
        { flags },
      );
      const kinds = probes.map((probe) => {
        const is = !probe.isBox && fate(probe, flags, probe.fromFront);
        return is ? (is.frontFace ? 254 : 255) : HitKind.Miss;
      });
      expect({ flags, kinds: probes.map((_, i) => hits.hitKind(i)) }).toEqual({ flags, kinds });
    }
  });

  it("T9: the first hit that ends a search is a real one", async () => {
    const [triangles, rays] = [soup(500, 3), randomRays(300, 4)];
    const tlas = rig.scene(rig.triangles(triangles));
    const hits = await rig.trace(tlas, rays, { flags: RayFlags.AcceptFirstHitAndEndSearch });
    const named = bruteForce([{ triangles }], rays).map((possible, i) => {
      const found = { instanceIndex: 0, geometryIndex: 0, primitiveIndex: hits.primitiveIndex(i) };
      return hits.isHit(i) ? possible.filter((hit) => isSamePrimitive(hit, found)) : possible;
    });
    expect(disagreements(named, hits)).toEqual([]);
  });

  it("T22 T23 E18: a ray through a shared edge or vertex hits exactly one triangle", async () => {
    const count = async (triangles, rays) => {
      const tlas = rig.scene(rig.triangles(triangles, { flags: GeometryFlags.NoDuplicateAnyHitInvocation }));
      const results = await rig.queries(
        tlas,
        rays.map((ray) => ({ ray })),
      );
      return [...new Set(results.map(({ candidates }) => candidates.length))];
    };
    expect(await count([...A, 1, 0, 0, 0, 1, 0, 1, 1, 0], [ray([0.5, 0.5, -1])])).toEqual([1]);
    const points = range(49).map((i) => [0.5 + (i % 7) / 2, 0.5 + Math.floor(i / 7) / 2, 0]);
    const directions = [
      [0, 0, 1],
      [0, 0, -1],
      [1, 1, 1],
      [-2, 1, 1],
      [0.5, 4, -1],
      [3, 0, 7],
    ];
    const rays = directions.flatMap((d) =>
      points.map((p) =>
        ray(
          p.map((x, axis) => x - d[axis]),
          d,
        ),
      ),
    );
    expect(await count(grid(4), rays)).toEqual([1]);
    expect(await count([...grid(4), ...grid(4)], rays)).toEqual([2]);
    const cube = latticeCube(2);
    const outwards = range(cube.length / 3).map((i) => ray([0, 0, 0], cube.slice(3 * i, 3 * i + 3)));
    expect(await count(cube, outwards)).toEqual([1]);
  });

  it("T25 E22: the hit group index", async () => {
    const geometries = [5, 5, 5, 0].map((z) => rig.triangles(layers(z)));
    const hits = await rig.trace(rig.scene(geometries, { instanceContributionToHitGroupIndex: 100 }), R);
    const fromHit = [hits.geometryIndex(0), hits.instanceContributionToHitGroupIndex(0)];
    expect([hitGroupIndex(0x11, 0x12, ...fromHit), hitGroupIndex(2, 0, ...fromHit)]).toEqual([107, 102]);
  });

  it.each([1, 63, 65, 1001])(
    "T1: %i rays from buffer to buffer give the array's records, and no more",
    async (count) => {
      const { device } = rig;
      const [tlas, rays] = [rig.scene(rig.triangles(soup(300, 5))), randomRays(count, 6)];
      const output = device.createBuffer(new Uint8Array(32 * count + 96).fill(7));
      device.traceRays(tlas, rig.upload([0, 0, 0, 0, ...rays]) + 16, output.address + 48, count);
      const bytes = await device.readBufferAsync(output.address, output.byteLength);
      const expected = await rig.trace(tlas, rays);
      expect(new Uint32Array(new Hits(bytes.slice(48, -48)).buffer)).toEqual(new Uint32Array(expected.buffer));
      expect(new Set([...new Uint8Array(bytes.slice(0, 48)), ...new Uint8Array(bytes.slice(-48))])).toEqual(
        new Set([7]),
      );
    },
  );
}
