import { expect, it } from "vitest";
import {
  BuildFlags,
  checkMatchingIdentifier,
  GeometryType,
  MatchingIdentifierStatus,
  readSerializedAddresses,
  remapSerializedAddresses,
  StructureType,
} from "../../../src/device/index.js";
import { A, layers, randomRays, randomTransforms, soup, translation, UNIT_BOX } from "./shapes.js";

const { AllowUpdate, AllowCompaction } = BuildFlags;

/** Stores a scene on one rig and opens it on another, top level first. */
export async function expectToMove(from, to) {
  const meshes = [soup(800, 1), soup(9, 2, 1.5)];
  const blases = meshes.map((mesh) => from.blas(from.triangles(mesh), AllowUpdate));
  const instances = randomTransforms(14, 3).map((transform, i) => {
    return { transform, blas: blases[i % 3], triangles: meshes[i % 3] ?? [] };
  });
  const structures = [from.tlas(instances, AllowUpdate), ...blases];
  const addresses = blases.map(({ address }) => address);
  const [top, ...bottoms] = await Promise.all(structures.map((each) => from.device.serializeAsync(each)));
  for (const structure of structures) structure.dispose();

  const opened = bottoms.map(() => to.device.createStructure(StructureType.BottomLevel));
  remapSerializedAddresses(top, (address) => opened[addresses.indexOf(address)].address);
  const tlas = to.device.deserialize(top);
  bottoms.forEach((bytes, i) => to.device.deserialize(bytes, opened[i]));
  for (const bytes of [top, ...bottoms]) bytes.fill(0);
  await to.expectBruteForce(tlas, instances, randomRays(150, 4), 40);

  meshes[0] = soup(800, 5);
  to.device.update(opened[0], to.blasInputs(to.triangles(meshes[0]), AllowUpdate));
  const next = instances.map(({ transform }, i) => ({ transform, blas: opened[i % 2], triangles: meshes[i % 2] }));
  to.device.update(tlas, to.tlasInputs(next, AllowUpdate));
  await to.expectBruteForce(tlas, next, randomRays(100, 6), 30);
}

export function copyTests(rig) {
  const infoOf = (structure) => rig.device.getPostbuildInfoAsync(structure);

  it("B33 B34: postbuild sizes are those of the copies", async () => {
    const blasInputs = rig.blasInputs(rig.triangles(soup(500, 1)), AllowCompaction);
    const blas = rig.device.build(blasInputs);
    const tlasInputs = rig.tlasInputs(
      randomTransforms(50, 2).map((transform) => ({ blas, transform })),
      AllowCompaction,
    );
    for (const [structure, inputs, pointers, decodedSizeInBytes] of [
      [blas, blasInputs, 0, 8 + 56 + 500 * 36],
      [rig.device.build(tlasInputs), tlasInputs, 50, 8 + 50 * 64],
    ]) {
      const compacted = await rig.device.compactAsync(structure);
      expect(await infoOf(structure)).toEqual({
        currentSizeInBytes: rig.device.getPrebuildInfo(inputs).resultDataMaxSizeInBytes,
        compactedSizeInBytes: compacted.byteLength,
        decodedSizeInBytes,
        serializedSizeInBytes: (await rig.device.serializeAsync(structure)).byteLength,
        numBottomLevelAccelerationStructurePointers: pointers,
      });
      expect(compacted.byteLength).toBeLessThan(structure.byteLength);
      expect((await infoOf(compacted)).currentSizeInBytes).toBe(compacted.byteLength);
    }
    const plain = await infoOf(rig.blas(rig.triangles(soup(500, 1))));
    expect(plain.compactedSizeInBytes).toBe(plain.currentSizeInBytes);
  });

  it("B10 B35 B36: a clone is independent, and a cloned TLAS names the same BLASes", async () => {
    const source = rig.blas(rig.triangles(A), AllowUpdate);
    const blas = rig.device.clone(source);
    expect(blas.byteLength).toBe(source.byteLength);
    rig.device.update(source, rig.blasInputs(rig.triangles(layers(5)), AllowUpdate));
    const original = rig.tlas([{ blas: source }, { blas }]);
    const tlas = rig.device.clone(original);
    original.dispose();
    rig.tlas([{}, {}]);
    expect(await rig.hit(tlas)).toMatchObject({ t: 2, instanceIndex: 1 });
    expect((await rig.device.decodeAsync(tlas)).instanceDescs).toEqual(rig.pack([{ blas: source }, { blas }]));
    expect(() => rig.device.clone(blas, blas)).toThrow(/destination/);
  });

  it("B35 B37: a compacted structure gives the same hits and can still be updated", async () => {
    const flags = AllowUpdate | AllowCompaction;
    const [before, after] = [soup(900, 1), soup(900, 2)];
    const source = rig.blas(rig.triangles(before), flags);
    const blas = await rig.device.compactAsync(source);
    source.dispose();
    const inputs = rig.tlasInputs([{ blas }], flags);
    const tlas = await rig.device.compactAsync(rig.device.build(inputs));
    await rig.expectBruteForce(tlas, [{ triangles: before }], randomRays(100, 3), 20);
    rig.device.update(blas, rig.blasInputs(rig.triangles(after), flags));
    await rig.expectBruteForce(rig.device.update(tlas, inputs), [{ triangles: after }], randomRays(100, 3), 20);
    await expect(rig.device.compactAsync(rig.blas(rig.triangles(A)))).rejects.toThrow(/source.*AllowCompaction/);
  });

  it("B37: compaction in place keeps the address, and the TLASes that name it", async () => {
    const triangles = soup(900, 1);
    const blas = rig.blas(rig.triangles(triangles), AllowCompaction);
    const { address, byteLength } = blas;
    const tlas = rig.tlas([{ blas }]);
    expect((await rig.device.compactAsync(blas, blas)).address).toBe(address);
    expect(blas.byteLength).toBeLessThan(byteLength);
    for (const count of [10, 100, 900]) rig.blas(rig.triangles(soup(count, 2)));
    await rig.expectBruteForce(tlas, [{ triangles }], randomRays(100, 3), 20);
  });

  it("B38 B40: serialised data starts with D3D12's header and the BLAS addresses", async () => {
    const blas = rig.blas(rig.triangles(A));
    const tlas = rig.tlas([{ blas }, {}, { blas }]);
    const bytes = await rig.device.serializeAsync(tlas);
    const view = new DataView(bytes.buffer);
    const u64 = (at) => Number(view.getBigUint64(at, true));
    expect([u64(32), view.getUint32(48, true), view.getUint32(52, true)]).toEqual([bytes.length, 3, 0]);
    expect(u64(40)).toBe(rig.device.deserialize(bytes).byteLength);
    expect(u64(40)).toBeLessThanOrEqual(tlas.byteLength);
    expect([56, 64, 72].map(u64)).toEqual([blas.address, 0, blas.address]);
    expect(readSerializedAddresses(bytes)).toEqual([blas.address, 0, blas.address]);
    expect(readSerializedAddresses(await rig.device.serializeAsync(blas))).toEqual([]);
    const statuses = [bytes.subarray(0, 32), bytes.with(3, 0), bytes.with(16, 99)].map(checkMatchingIdentifier);
    expect(statuses).toEqual([0, 2, 3]);
    expect(MatchingIdentifierStatus).toMatchObject({
      CompatibleWithDevice: 0,
      Unrecognized: 2,
      IncompatibleVersion: 3,
    });
  });

  it("B39: a deserialised scene behaves like the original", () => expectToMove(rig, rig));

  it("B39: an address that was not remapped is only a miss", async () => {
    const [gone, blas] = [rig.blas(rig.triangles(A)), rig.blas(rig.triangles(layers(1)))];
    const bytes = await rig.device.serializeAsync(rig.tlas([{ blas: gone }, { blas }]));
    gone.dispose();
    rig.blas(rig.triangles(A));
    expect(await rig.hit(rig.device.deserialize(bytes))).toMatchObject({ t: 3, instanceIndex: 1 });
  });

  it("B41: decoding gives the inputs back in order", async () => {
    const triangles = soup(300, 1);
    const blas = rig.blas([
      rig.triangles(triangles, { flags: 2 }),
      rig.triangles(A, { transform: translation(0, 0, 3) }),
    ]);
    expect(await rig.device.decodeAsync(blas)).toEqual({
      type: StructureType.BottomLevel,
      numDescs: 2,
      geometries: [
        { type: GeometryType.Triangles, flags: 2, data: triangles },
        { type: GeometryType.Triangles, flags: 1, data: new Float32Array(layers(3)) },
      ],
    });
    expect((await rig.device.decodeAsync(rig.blas(rig.boxes(UNIT_BOX)))).geometries).toEqual([
      { type: GeometryType.ProceduralPrimitiveAabbs, flags: 0, data: new Float32Array(UNIT_BOX) },
    ]);
    const instances = randomTransforms(40, 2).map((transform, i) => ({
      transform,
      instanceID: i,
      blas: i % 4 ? blas : null,
    }));
    const decoded = await rig.device.decodeAsync(rig.tlas(instances));
    expect(decoded).toEqual({ type: StructureType.TopLevel, numDescs: 40, instanceDescs: rig.pack(instances) });
  });
}
