import { expect, it } from "vitest";
import {
  ElementsLayout,
  InstanceFlags,
  packAddresses,
  packInstanceDescs,
  StructureType,
} from "../../../src/device/index.js";
import { A, R, randomRays, randomTransforms, range, ray, scaling, soup, translation } from "./shapes.js";

export function instanceTests(rig) {
  it("I1 E10: a desc is D3D12's 64 bytes", () => {
    const desc = { instanceID: 0x123456, instanceMask: 0xab, instanceContributionToHitGroupIndex: 0xcdef, flags: 6 };
    const bytes = packInstanceDescs([{ ...desc, transform: range(12), accelerationStructure: 0x100000200 }]);
    expect([...new Float32Array(bytes.buffer, 0, 12)]).toEqual(range(12));
    expect([...bytes.subarray(48)]).toEqual([0x56, 0x34, 0x12, 0xab, 0xef, 0xcd, 0, 6, 0, 2, 0, 0, 1, 0, 0, 0]);
    expect(InstanceFlags).toMatchObject({
      TriangleCullDisable: 1,
      TriangleFrontCounterclockwise: 2,
      ForceOpaque: 4,
      ForceNonOpaque: 8,
    });
  });

  it("I1 I9 I10 B26 Q16: hits carry the input position and all 24 bits of ID and contribution", async () => {
    const blas = rig.blas(rig.triangles(A));
    const ids = { instanceID: 0xffffff, instanceContributionToHitGroupIndex: 0xfffffe };
    const tlas = rig.tlas([{}, { blas, ...ids, transform: translation(5, 0, 0) }, {}, { blas, ...ids }]);
    const hits = await rig.trace(tlas, [R, ray([5.25, 0.5, -2])]);
    const read = (i) => [hits.instanceIndex(i), hits.instanceID(i), hits.instanceContributionToHitGroupIndex(i)];
    expect([read(0), read(1)]).toEqual([3, 1].map((index) => [index, 0xffffff, 0xfffffe]));
    expect((await rig.query(tlas)).committed).toMatchObject({ t: 2, instanceIndex: 3, ...ids });
  });

  it("I2 I3 I8: turned, scaled and mirrored instances of shared BLASes agree with brute force", async () => {
    const meshes = [soup(60, 1), soup(7, 2, 1.5)];
    const blases = meshes.map((mesh) => rig.blas(rig.triangles(mesh)));
    expect(blases.map(({ address }) => address % 256)).toEqual([0, 0]);
    const instances = randomTransforms(90, 3, 1, 0.3).map((transform, i) => {
      return { transform, blas: blases[i % 2], triangles: meshes[i % 2] };
    });
    await rig.expectBruteForce(rig.tlas(instances), instances, randomRays(300, 4), 150);
  });

  it.each([1e-12, 1e-4, 1e6, 1e12])("I3: an instance scaled by %s is hit at the same t", async (scale) => {
    const tlas = rig.scene(rig.triangles(A), { transform: scaling(scale, scale, scale) });
    const scaled = ray([0.25 * scale, 0.5 * scale, -2 * scale], [0, 0, scale]);
    expect(await rig.hit(tlas, scaled)).toMatchObject({ t: 2, u: 0.5, v: 0.25 });
  });

  it("I4: singular and non-finite transforms are never hit and harm no others", async () => {
    const blas = rig.blas(rig.triangles(A));
    const nearer = translation(0, 0, -1);
    const bad = [
      scaling(0, 0, 0),
      nearer.with(10, 0),
      [1, 1, 0, 0, 2, 2, 0, 0, 0, 0, 1, -1],
      ...[0, 3, 6].flatMap((at) => [nearer.with(at, NaN), nearer.with(at, Infinity)]),
    ];
    const tlas = rig.tlas([...bad.map((transform) => ({ blas, transform })), { blas }]);
    expect(await rig.hit(tlas)).toMatchObject({ t: 2, instanceIndex: bad.length });
    await rig.validate(tlas);
  });

  it("I5: an instance takes part if its mask shares one of eight bits with the ray's", async () => {
    const blas = rig.blas(rig.triangles(A));
    const masks = [0, ...range(8).map((bit) => 1 << bit)];
    const tlas = rig.tlas(masks.map((instanceMask, z) => ({ blas, instanceMask, transform: translation(0, 0, z) })));
    const rayMasks = [0, 0xff, 0x80, 0x0c, 0x100, 0x110, 0xffffffff];
    const expected = [undefined, 1, 8, 3, undefined, 5, 1];
    const hits = await Promise.all(rayMasks.map((mask) => rig.hit(tlas, R, { mask })));
    expect(hits.map((hit) => hit?.instanceIndex)).toEqual(expected);
    const queries = await rig.queries(
      tlas,
      rayMasks.map((mask) => ({ mask })),
    );
    expect(queries.map(({ committed }) => committed?.instanceIndex)).toEqual(expected);
  });

  it("I5 I9: zero-filled descs are legal and never hit", async () => {
    const tlas = rig.device.build({ numDescs: 9, instanceDescs: rig.upload(new Uint8Array(9 * 64)) });
    expect(await rig.hit(tlas)).toBe(null);
    await rig.validate(tlas);
  });

  it("I11 B1: descs may start at any multiple of 16 bytes, and numDescs says how many count", async () => {
    const blas = rig.blas(rig.triangles(A));
    const descs = rig.pack([3, 2, 1].map((z) => ({ blas, transform: translation(0, 0, z) })));
    const instanceDescs = rig.upload(Uint8Array.of(...range(16), ...descs)) + 16;
    const tlas = rig.device.build({ type: StructureType.TopLevel, numDescs: 2, instanceDescs });
    expect(await rig.hit(tlas)).toMatchObject({ t: 4, instanceIndex: 1 });
  });

  it("B3 B4: an array of pointers gathers descs from several buffers, and null is inactive", async () => {
    const triangles = soup(30, 5, 1);
    const blas = rig.blas(rig.triangles(triangles));
    const instances = randomTransforms(12, 6).map((transform) => ({ transform, blas, triangles }));
    const buffers = range(3).map((i) => rig.device.createBuffer(rig.pack(instances.slice(4 * i, 4 * i + 4))).address);
    const order = [11, 0, null, 5, 6, 2, null, 9, 3];
    const pointers = packAddresses([0, ...order.map((i) => (i === null ? 0 : buffers[i >> 2] + 64 * (i & 3)))]);
    const descsLayout = ElementsLayout.ArrayOfPointers;
    const tlas = rig.device.build({ descsLayout, numDescs: order.length, instanceDescs: rig.upload(pointers) + 8 });
    const gathered = order.map((i) => instances[i] ?? { triangles: [] });
    await rig.expectBruteForce(tlas, gathered, randomRays(200, 7), 30);
  });
}
