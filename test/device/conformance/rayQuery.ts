import { expect, it } from "vitest";
import { CandidateType, CommittedStatus, RayFlags } from "../../../src/device/index.js";
import { bruteForce, judgeHit } from "../../support/bruteForce.js";
import { ALL } from "./queryScript.js";
import { A, between, layers, moved, R, randomRays, randomTransforms, range, ray } from "./shapes.js";
import { soup, translation, UNIT_BOX } from "./shapes.js";

const transposed = (m) => range(12).map((i) => m[4 * (i % 3) + Math.floor(i / 3)]);
const FIRST_HIT = RayFlags.AcceptFirstHitAndEndSearch;

export function rayQueryTests(rig) {
  /** Non-opaque triangles that R meets at t 5, 3, 6, 2 and 4. */
  const glass = () => rig.scene(rig.triangles(layers(3, 1, 4, 0, 2), { flags: 0 }));
  /** Box p is entered by R at t 2 + p. */
  const boxRow = () =>
    rig.scene(
      rig.boxes(
        range(4).flatMap((z) => moved(UNIT_BOX, 0, 0, z)),
        { flags: 1 },
      ),
    );

  it("Q1 Q2: statuses and candidate types have HLSL's numbers", async () => {
    expect(CommittedStatus).toMatchObject({ Nothing: 0, TriangleHit: 1, ProceduralPrimitiveHit: 2 });
    expect(CandidateType).toMatchObject({ NonOpaqueTriangle: 0, ProceduralPrimitive: 1 });
    const script = { commit: ALL, ts: [2] };
    const [triangle, box] = [await rig.query(glass(), script), await rig.query(boxRow(), script)];
    expect([triangle.candidates[0].type, triangle.status, box.candidates[0].type, box.status]).toEqual([0, 1, 1, 2]);
  });

  it("Q3 Q4 Q14: a new trace has committed nothing, and the ray can be read after a miss", async () => {
    const missing = ray([9, 8, 7], [1, 2, 3], 0.5, 40);
    expect(await rig.query(glass(), { ray: missing, flags: 0x14 })).toMatchObject({
      initial: { status: 0, t: 40 },
      rayFlags: 0x14,
      worldRay: missing.slice(0, 7),
      status: 0,
      t: 40,
    });
    const endless = await rig.query(glass(), { ray: missing.with(7, Infinity) });
    expect([endless.initial.t, endless.t]).toEqual([Infinity, Infinity]);
  });

  it("Q4: a new trace discards one that was under way", async () => {
    const tlas = glass();
    for (const script of [{}, { commit: ALL }, { ray: R.with(0, 9) }, { mask: 0 }]) {
      expect(await rig.query(tlas, { ...script, reuse: true })).toEqual(await rig.query(tlas, script));
    }
  });

  it("Q5 Q7: candidates that are not committed are rejected, and the end is final", async () => {
    const result = await rig.query(glass());
    expect(result.candidates.map((c) => c.t).sort()).toEqual([2, 3, 4, 5, 6]);
    expect(result).toMatchObject({ status: 0, t: 100, proceedsAgain: false });
    expect((await rig.query(glass(), { stopAfter: 1 })).status).toBe(0);
  });

  it("Q6: opaque triangles commit by themselves, and opaque boxes do not", async () => {
    expect(await rig.query(rig.scene(rig.triangles(layers(2, 0, 1))))).toMatchObject({
      candidates: [],
      status: 1,
      t: 2,
    });
    const boxes = await rig.query(boxRow());
    expect(new Set(boxes.candidates.map((c) => c.primitiveIndex)).size).toBe(4);
    expect(boxes.status).toBe(0);
  });

  it("Q8 Q11 T4: a triangle candidate is nearer than the hit, and a commit shows at once", async () => {
    const scripts = range(32).map((commit) => ({ commit }));
    (await rig.queries(glass(), scripts)).forEach(({ candidates, committed }, commit) => {
      const ts = [5, 3, 6, 2, 4].filter((_, primitive) => (commit >> primitive) & 1);
      expect(committed?.t ?? Infinity).toBe(Math.min(...ts));
      for (const { t, tBefore, tAfter, primitiveIndex } of candidates) {
        expect(t).toBeLessThan(tBefore);
        expect(tAfter).toBe((commit >> primitiveIndex) & 1 ? t : tBefore);
      }
    });
  });

  it("Q9 Q10: a procedural candidate takes several commits, and ignores those out of range", async () => {
    const cases = [
      [[2.75, 2.25], 2.25],
      [[2.25, 2.75], 2.25],
      [[2.5, NaN, 0.5], 2.5],
      [[NaN, 0.5, 11], undefined],
      [[-1, Infinity], undefined],
      [[10], 10],
      [[1], 1],
    ];
    const scripts = cases.map(([ts]) => ({ ray: between(1, 10), commit: ALL, ts }));
    const results = await rig.queries(rig.scene(rig.boxes(UNIT_BOX)), scripts);
    expect(results.map(({ committed }) => committed?.t)).toEqual(cases.map(([, t]) => t));
    const row = await rig.query(boxRow(), { commit: 0b1100, ts: [2.5], tStep: 1 });
    expect(row.committed).toMatchObject({ t: 4.5, primitiveIndex: 2 });
  });

  it("Q11 T9: under AcceptFirstHitAndEndSearch a commit ends the search, and a rejection does not", async () => {
    for (const tlas of [glass(), boxRow()]) {
      const script = { flags: FIRST_HIT, ts: [50] };
      expect((await rig.query(tlas, { ...script, commit: ALL })).candidates.length).toBe(1);
      for (const primitiveIndex of range(4)) {
        const { candidates, committed, proceedsAgain } = await rig.query(tlas, {
          ...script,
          commit: 1 << primitiveIndex,
        });
        expect([candidates.at(-1).primitiveIndex, committed.primitiveIndex]).toEqual([primitiveIndex, primitiveIndex]);
        expect(proceedsAgain).toBe(false);
      }
    }
  });

  it("Q12: abort keeps the committed hit and does not commit the candidate", async () => {
    const tlas = glass();
    const stopped = { stopAfter: 1, abort: true };
    const rejected = await rig.query(tlas, stopped);
    expect([rejected.candidates.length, rejected.status, rejected.proceedsAgain]).toEqual([1, 0, false]);
    for (const abort of [true, false]) {
      const { candidates, committed } = await rig.query(tlas, { ...stopped, abort, commit: ALL });
      expect(candidates.map((c) => c.t)).toEqual([committed.t]);
    }
    const early = await rig.query(rig.scene(rig.triangles(A)), { stopAfter: 0, abort: true });
    expect(early).toMatchObject({ candidates: [], status: 0 });
  });

  it("Q13: opaque triangles commit silently between candidates", async () => {
    const tlas = rig.scene([rig.triangles(layers(0, 1, 3, 4), { flags: 0 }), rig.triangles(layers(2))]);
    const { candidates, committed } = await rig.query(tlas);
    expect(committed).toMatchObject({ t: 4, geometryIndex: 1 });
    expect(
      candidates
        .map((c) => c.t)
        .sort()
        .slice(0, 2),
    ).toEqual([2, 3]);
    for (const { t, tBefore } of candidates) expect([4, 100].includes(tBefore) && t < tBefore).toBe(true);
  });

  it("Q14 Q15 I3 E17: candidates and hits describe their own instance", async () => {
    const transform = [2, 0, 0, 10, 0, 2, 0, 0, 0, 0, 2, 4];
    const inverse = [0.5, 0, 0, -5, 0, 0.5, 0, 0, 0, 0, 0.5, -2];
    const ids = { instanceID: 77, instanceContributionToHitGroupIndex: 88 };
    const shared = {
      ...ids,
      instanceIndex: 1,
      geometryIndex: 1,
      primitiveIndex: 2,
      objectRayOrigin: [0.25, 0.5, -3],
      objectRayDirection: [0, 0, 0.5],
      objectToWorld3x4: transform,
      objectToWorld4x3: transposed(transform),
      worldToObject3x4: inverse,
      worldToObject4x3: transposed(inverse),
    };
    for (const [make, shape, own] of [
      [(data) => rig.triangles(data, { flags: 0 }), A, { u: 0.5, v: 0.25, frontFace: true }],
      [(data) => rig.boxes(data), UNIT_BOX, {}],
    ]) {
      const aside = moved(shape, 5, 0, 0);
      const blas = rig.blas([make(aside), make([...aside, ...aside, ...shape])]);
      // Candidates of two more instances are offered before or after the commit, and rejected.
      const decoy = (z) => ({ blas: rig.blas(make(shape)), transform: translation(10.25, 0.5, z) });
      const tlas = rig.tlas([decoy(0), { blas, transform, ...ids }, decoy(1)]);
      const script = { ray: ray([10.5, 1, -2]), commit: 1 << 2, ts: [6] };
      const { candidates, committed, worldRay } = await rig.query(tlas, script);
      expect(candidates.find((c) => c.primitiveIndex === 2)).toMatchObject({ ...shared, ...own });
      expect(committed).toMatchObject({ t: 6, ...shared, ...own });
      expect(worldRay).toEqual([10.5, 1, -2, 0, 0, 0, 1]);
    }
  });

  it("Q7 Q8: a search that commits every other primitive agrees with brute force", async () => {
    const triangles = soup(80, 1);
    const blas = rig.blas(rig.triangles(triangles, { flags: 0 }));
    const instances = randomTransforms(30, 2).map((transform) => ({ blas, transform, triangles }));
    const rays = randomRays(150, 3);
    const scripts = range(150).map((i) => ({ ray: rays.subarray(8 * i, 8 * i + 8), commit: 0x55555555 }));
    const results = await rig.queries(rig.tlas(instances), scripts);
    const even = bruteForce(instances, rays).map((hits) => hits.filter((hit) => hit.primitiveIndex % 2 === 0));
    expect(even.filter((hits) => hits.length).length).toBeGreaterThan(40);
    expect(even.map((hits, i) => judgeHit(hits, results[i].committed)).filter(Boolean)).toEqual([]);
  });
}
