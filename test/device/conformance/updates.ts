import { expect, it } from "vitest";
import { BuildFlags, Format, StructureType } from "../../../src/device/index.js";
import { expandIndices } from "../../support/bruteForce.js";
import { A, layers, moved, R, randomRays, randomTransforms, range, scaling, soup } from "./shapes.js";
import { translation, UNIT_BOX } from "./shapes.js";

const { AllowUpdate, PerformUpdate } = BuildFlags;

export function updateTests(rig) {
  const update = (blas, geometries, flags = AllowUpdate, destination = undefined) =>
    rig.device.update(blas, rig.blasInputs(geometries, flags), destination);
  const hitOf = (blas) => rig.hit(rig.tlas([{ blas }]));

  it.each([1, 5, 200, 17_000])(
    "B15 B23: %i triangles stay right through a chain of updates, however far they move",
    async (count) => {
      const indices = Uint32Array.from(range(3 * count).reverse());
      const mesh = (seed) => soup(count, seed, 3 / Math.cbrt(count));
      const blas = rig.blas(rig.triangles(moved(mesh(0), 1000, 0, 0), { indices }), AllowUpdate);
      for (const seed of [1, 2]) {
        expect(update(blas, rig.triangles(mesh(seed), { indices }), AllowUpdate | PerformUpdate)).toBe(blas);
        await rig.validate(blas);
        const triangles = expandIndices(mesh(seed), indices);
        await rig.expectBruteForce(rig.tlas([{ blas }]), [{ triangles }], randomRays(150, seed));
      }
    },
  );

  it("B15: updates that are never waited for take effect in order", async () => {
    const blas = rig.blas(rig.triangles(A), AllowUpdate);
    const copies = [1, 2, 3].map((z) => rig.device.clone(update(blas, rig.triangles(layers(z)))));
    expect((await Promise.all([...copies, blas].map(hitOf))).map(({ t }) => t)).toEqual([3, 4, 5, 5]);
  });

  it("B15: an update without AllowUpdate is the last", async () => {
    const blas = update(rig.blas(rig.triangles(A), AllowUpdate), rig.triangles(layers(1)), PerformUpdate);
    expect(() => update(blas, rig.triangles(A))).toThrow(/source.*AllowUpdate/);
    expect(() => update(rig.blas(rig.triangles(A)), rig.triangles(A))).toThrow(/source.*AllowUpdate/);
    expect((await hitOf(blas)).t).toBe(3);
  });

  it("B17: an update into another structure leaves its source as it was", async () => {
    const [before, after] = [soup(600, 1), soup(600, 2)];
    const source = rig.blas(rig.triangles(before), AllowUpdate);
    const oldScene = rig.tlas([{ blas: source }], AllowUpdate);
    const blas = update(
      source,
      rig.triangles(after),
      AllowUpdate,
      rig.device.createStructure(StructureType.BottomLevel),
    );
    const newScene = rig.device.createStructure(StructureType.TopLevel);
    rig.device.update(oldScene, rig.tlasInputs([{ blas }], AllowUpdate), newScene);
    expect(blas.byteLength).toBe(source.byteLength);
    await rig.expectBruteForce(oldScene, [{ triangles: before }], randomRays(100, 3), 20);
    await rig.expectBruteForce(newScene, [{ triangles: after }], randomRays(100, 3), 20);
  });

  it("B18 B19: vertices, their stride, the transform and boxes may change", async () => {
    const blas = rig.blas([rig.triangles(A), rig.triangles(A, { transform: translation(0, 0, 0) })], AllowUpdate);
    const vertexBuffer = { startAddress: rig.upload([0, 0, 4, 9, 0, 1, 4, 9, 1, 0, 4]), strideInBytes: 16 };
    update(blas, [rig.triangles(A, { vertexBuffer }), rig.triangles(A, { transform: translation(0, 0, 7) })]);
    expect(await rig.corners(blas)).toEqual([layers(4), layers(7)]);

    const aside = moved(UNIT_BOX, 9, 0, 0);
    const boxes = rig.blas(rig.boxes([...UNIT_BOX, ...aside]), AllowUpdate);
    update(boxes, rig.boxes([...aside, 0, 0, ...UNIT_BOX], { aabbCount: 2, strideInBytes: 32 }));
    expect((await rig.query(rig.tlas([{ blas: boxes }]))).candidates.map((c) => c.primitiveIndex)).toContain(1);
  });

  it("B16 B18 B20: nothing else may, and a refused update changes nothing", async () => {
    const indices = Uint16Array.of(0, 1, 2);
    const geometry = (fields) => rig.triangles(layers(5, 5), { indices, ...fields });
    const blas = rig.blas(rig.triangles(layers(0, 0), { indices }), AllowUpdate);
    const refused = [
      [/numDescs/, [geometry(), geometry()]],
      [/type/, rig.boxes(UNIT_BOX)],
      [/geometryDescs\[0\].flags/, geometry({ flags: 0 })],
      [/vertexFormat/, geometry({ vertexFormat: Format.R32G32_FLOAT })],
      [/vertexCount/, geometry({ vertexCount: 5 })],
      [/indexFormat/, geometry({ indices: Uint32Array.from(indices) })],
      [/indexCount/, geometry({ indices: Uint16Array.of(0, 1, 2, 3) })],
      [/transform3x4/, geometry({ transform: translation(0, 0, 0) })],
      ...[2, 4, 8, 16].map((flag) => [/^flags/, geometry(), AllowUpdate | flag]),
    ];
    for (const [cause, geometries, flags] of refused) expect(() => update(blas, geometries, flags)).toThrow(cause);
    const boxes = rig.blas(rig.boxes(UNIT_BOX), AllowUpdate);
    expect(() => update(boxes, rig.boxes([...UNIT_BOX, ...UNIT_BOX]))).toThrow(/aabbCount/);
    const tlas = rig.tlas([{ blas }], AllowUpdate);
    expect(() => rig.device.update(tlas, rig.tlasInputs([{ blas }, { blas }], AllowUpdate))).toThrow(/numDescs/);
    expect((await rig.hit(tlas)).t).toBe(2);
  });

  it("B21 B23 B28: a TLAS update may change every field, to and from a null BLAS too", async () => {
    const meshes = [soup(20, 1, 1), soup(30, 2, 1), []];
    const blases = meshes.map((mesh) => (mesh.length ? rig.blas(rig.triangles(mesh)) : undefined));
    const crowd = (seed) =>
      randomTransforms(400, seed, 1, 0.1).map((transform, i) => {
        const [kind, instanceMask] = [(i + seed) % 3, (i + seed) % 5 ? 0xff : 0];
        return {
          transform,
          instanceMask,
          instanceID: i + seed,
          blas: blases[kind],
          triangles: instanceMask ? meshes[kind] : [],
        };
      });
    const tlas = rig.tlas(crowd(0), AllowUpdate);
    for (const seed of [1, 2]) {
      const instances = crowd(seed);
      rig.device.update(tlas, rig.tlasInputs(instances, AllowUpdate));
      await rig.expectBruteForce(tlas, instances, randomRays(60, seed), 10);
      expect((await rig.device.decodeAsync(tlas)).instanceDescs).toEqual(rig.pack(instances));
      await rig.validate(tlas);
    }
  });

  it("B22: a TLAS is stale once its BLAS has changed, until it is updated", async () => {
    const blas = rig.blas(rig.triangles(moved(A, 50, 0, 0)), AllowUpdate);
    const inputs = rig.tlasInputs([{ blas }], AllowUpdate);
    const tlas = rig.device.build(inputs);
    update(blas, rig.triangles(A));
    await expect(rig.trace(tlas, R)).rejects.toThrow(/tlas.*stale/);
    await expect(rig.query(tlas)).rejects.toThrow(/tlas.*stale/);
    expect((await rig.hit(rig.device.update(tlas, inputs))).t).toBe(2);
  });

  it("B27 B29 B31: updates move primitives in and out of being degenerate or inactive", async () => {
    const live = layers(...range(40));
    for (const dead of [live.map(() => 0), live.map(() => NaN)]) {
      const blas = rig.blas(rig.triangles(dead), AllowUpdate);
      const inputs = rig.tlasInputs([{ blas }, { blas, transform: scaling(0, 0, 0) }], AllowUpdate);
      const tlas = rig.device.build(inputs);
      for (const [positions, t] of [
        [live, 2],
        [dead, undefined],
        [[...dead.slice(0, 27), ...live.slice(27)], 5],
      ]) {
        update(blas, rig.triangles(positions));
        expect((await rig.hit(rig.device.update(tlas, inputs)))?.t).toBe(t);
        await rig.validate(blas);
      }
    }
  });
}
