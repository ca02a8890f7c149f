import { expect, it } from "vitest";
import { treeStatistics } from "../../support/treeStatistics.js";
import { BuildFlags, ElementsLayout, Format, StructureType } from "../../../src/device/index.js";
import { A, grid, layers, R, randomRays, randomTransforms, range, soup, translation, UNIT_BOX } from "./shapes.js";

/** Every set of build flags that a build may have. */
export const BUILD_FLAGS = range(0x20).filter((flags) => (flags & 0xc) !== 0xc);

export function buildTests(rig) {
  /** Inputs whose addresses point nowhere. */
  const dummyInputs = (type, count, flags, geometries = 1) => {
    const vertexBuffer = { startAddress: 4, strideInBytes: 12 };
    const triangles = { vertexFormat: Format.R32G32B32_FLOAT, vertexCount: 3 * count, vertexBuffer, transform3x4: 16 };
    return type === StructureType.TopLevel
      ? { type, flags, numDescs: count, instanceDescs: 16 }
      : { type, flags, geometryDescs: range(geometries).map(() => ({ triangles })) };
  };

  it("B1 B3: numDescs counts geometries, in either layout", async () => {
    expect(ElementsLayout).toMatchObject({ Array: 0, ArrayOfPointers: 1 });
    for (const descsLayout of [0, 1]) {
      const inputs = rig.blasInputs([2, 1, 0].map((z) => rig.triangles(layers(z))));
      const blas = rig.device.build({ ...inputs, numDescs: 2, descsLayout });
      expect(await rig.hit(rig.tlas([{ blas }]))).toMatchObject({ t: 3, geometryIndex: 1 });
    }
  });

  it.each(BUILD_FLAGS)(
    "B5 B6 B11: build flags %i give valid trees, right hits and no more memory than said",
    async (flags) => {
      const triangles = soup(flags % 3 ? 700 : 90, flags);
      const blasInputs = rig.blasInputs(rig.triangles(triangles), flags);
      const blas = rig.device.build(blasInputs);
      const instances = randomTransforms(11, flags).map((transform) => ({ blas, transform, triangles }));
      const tlasInputs = rig.tlasInputs(instances, flags);
      const tlas = rig.device.build(tlasInputs);
      for (const [structure, inputs] of [
        [blas, blasInputs],
        [tlas, tlasInputs],
      ]) {
        const info = rig.device.getPrebuildInfo(inputs);
        await rig.validate(structure);
        const { usedBytes } = await rig.device.measureAsync(structure);
        expect(usedBytes).toBeLessThanOrEqual(info.resultDataMaxSizeInBytes);
        expect(structure.byteLength).toBe(info.resultDataMaxSizeInBytes);
        if (!(flags & BuildFlags.AllowUpdate)) expect(info.updateScratchDataSizeInBytes).toBe(0);
      }
      await rig.expectBruteForce(tlas, instances, randomRays(60, flags), 5);
    },
  );

  it.each([0, 0x4, 0x8, 0x10])(
    "B5: build flags %i on a mesh and a crowd too large for one workgroup",
    async (flags) => {
      const triangles = soup(5000, flags, 0.15);
      const blas = rig.blas(rig.triangles(triangles), flags);
      await rig.validate(blas);
      await rig.expectBruteForce(rig.tlas([{ blas }]), [{ triangles }], randomRays(100, 1), 20);
      const small = rig.blas(rig.triangles(A));
      const crowd = randomTransforms(2500, flags, 1, 0.1).map((transform) => ({
        blas: small,
        transform,
        triangles: A,
      }));
      const tlas = rig.tlas(crowd, flags);
      await rig.validate(tlas);
      await rig.expectBruteForce(tlas, crowd, randomRays(20, 2), 3);
    },
  );

  const costWith = async (flags) => {
    const { shape, words } = await rig.validate(
      rig.blas(rig.triangles([...soup(1500, 1, 0.1), ...soup(60, 2, 1)]), flags),
    );
    return treeStatistics(shape, words).sahCost;
  };

  it("B5: PreferFastBuild gives up quality", async () => {
    expect(await costWith(BuildFlags.PreferFastBuild)).toBeGreaterThan(await costWith(0));
  });

  it("B5: PreferFastTrace makes a better tree", async () => {
    expect(await costWith(BuildFlags.PreferFastTrace)).toBeLessThan(await costWith(0));
  });

  it("B5: MinimizeMemory saves memory once compacted, and on the CPU shows in the prebuild info", async () => {
    const hills = rig.triangles(grid(50, (i, j) => [i, j, 3 * Math.sin(i / 4) * Math.cos(j / 5)]));
    const compacted = async (flags) =>
      (await rig.device.compactAsync(rig.blas(hills, flags | BuildFlags.AllowCompaction))).byteLength;
    expect(await compacted(BuildFlags.MinimizeMemory)).toBeLessThan(0.93 * (await compacted(0)));
    const size = (flags) => rig.device.getPrebuildInfo(dummyInputs(1, 10_000, flags)).resultDataMaxSizeInBytes;
    if (rig.backend === "cpu") expect(size(BuildFlags.MinimizeMemory)).toBeLessThan(size(0));
    expect(Object.values(BuildFlags).filter(Number.isInteger)).toEqual([0, 1, 2, 4, 8, 16, 32]);
  });

  it("B12 B13 B14 B32: prebuild sizes follow no address, are never 0 and never fall as counts rise", () => {
    const counts = [...range(600), ...range(12).flatMap((i) => [2 ** (10 + i) - 1, 2 ** (10 + i), 2 ** (10 + i) + 1])];
    const series = [0, 1, 0x5, 0x9, 0x11].flatMap((flags) => [
      counts.map((count) => dummyInputs(StructureType.TopLevel, count, flags)),
      counts.map((count) => dummyInputs(StructureType.BottomLevel, count, flags)),
      range(40).map((geometries) => dummyInputs(StructureType.BottomLevel, 50, flags, geometries)),
    ]);
    for (const inputs of series) {
      const infos = inputs.map((each) => rig.device.getPrebuildInfo(each));
      expect(infos[0].resultDataMaxSizeInBytes).toBeGreaterThan(0);
      const falls = infos.filter((info, i) => i && Object.keys(info).some((key) => !(info[key] >= infos[i - 1][key])));
      expect(falls).toEqual([]);
    }
  });

  it("B7: a destination is rebuilt at the same address, larger or smaller", async () => {
    const blas = rig.device.createStructure(StructureType.BottomLevel);
    const tlas = rig.device.createStructure(StructureType.TopLevel);
    const { address } = blas;
    expect(await rig.hit(tlas)).toBe(null);
    for (const count of [20, 900, 3]) {
      const triangles = soup(count, count, 1.5);
      expect(rig.device.build(rig.blasInputs(rig.triangles(triangles)), blas).address).toBe(address);
      rig.device.build(rig.tlasInputs([{ blas }]), tlas);
      await rig.expectBruteForce(tlas, [{ triangles }], randomRays(100, count));
    }
  });

  it("B8: many builds at once, over memory that others have used", async () => {
    for (const round of range(2)) {
      const meshes = range(24).map((i) => soup([1, 2, 5, 33, 64, 65, 300, 1100][(i + round) % 8], i + round));
      const blases = rig.device.batch(() =>
        meshes.map((mesh, i) => rig.blas(rig.triangles(mesh), BUILD_FLAGS[(5 * i) % 24])),
      );
      const instances = randomTransforms(24, round).map((transform, i) => ({
        transform,
        blas: blases[i],
        triangles: meshes[i],
      }));
      await rig.expectBruteForce(rig.tlas(instances), instances, randomRays(80, round), 30);
      await Promise.all(blases.map((blas) => rig.validate(blas)));
      for (const blas of blases) blas.dispose();
    }
  });

  it.each(["overwritten", "disposed"])("B9: inputs may be %s as soon as build returns", async (fate) => {
    const { device } = rig;
    const buffers = [];
    const keep = (data) => buffers[buffers.push(device.createBuffer(data)) - 1].address;
    const blas = rig.blas(
      rig.triangles(A, {
        vertexBuffer: { startAddress: keep(new Float32Array(A)), strideInBytes: 12 },
        transform3x4: keep(new Float32Array(translation(0, 0, 1))),
        ...{ indexFormat: Format.R32_UINT, indexCount: 3, indexBuffer: keep(Uint32Array.of(0, 1, 2)) },
      }),
    );
    const tlas = device.build({ numDescs: 1, instanceDescs: keep(rig.pack([{ blas }])) });
    for (const buffer of buffers) {
      if (fate === "disposed") buffer.dispose();
      else device.writeBuffer(buffer.address, new Uint8Array(buffer.byteLength));
    }
    expect(await rig.hit(tlas)).toMatchObject({ t: 3, u: 0.5, v: 0.25 });
  });

  it("B9: each build sees imported arrays and descs as they were at its call", async () => {
    const positions = new Float32Array(A);
    const vertexBuffer = { startAddress: rig.device.importBuffer(positions).address, strideInBytes: 12 };
    const desc = rig.triangles(A, { vertexBuffer });
    const blases = [1, 2].map((z) => {
      positions.set(layers(z));
      return rig.blas(desc);
    });
    positions.fill(0);
    desc.triangles.vertexCount = 0;
    expect(await Promise.all(blases.map((blas) => rig.corners(blas)))).toEqual([[layers(1)], [layers(2)]]);
  });

  it("B9: a trace sees rays and structures as they were at its call", async () => {
    const [triangles, rays] = [soup(300, 1), randomRays(5000, 2)];
    const blas = rig.blas(rig.triangles(triangles));
    const tlas = rig.tlas([{ blas }]);
    const expected = await rig.trace(tlas, rays);
    const pending = rig.trace(tlas, rays);
    rays.fill(0);
    rig.device.build(rig.blasInputs(rig.triangles(soup(300, 3))), blas);
    tlas.dispose();
    expect(new Uint32Array((await pending).buffer)).toEqual(new Uint32Array(expected.buffer));
  });

  it("B9: a structure disposed before its build has run leaves its successor whole", async () => {
    rig.blas(rig.triangles(soup(500, 1))).dispose();
    const triangles = soup(500, 2);
    await rig.expectBruteForce(rig.scene(rig.triangles(triangles)), [{ triangles }], randomRays(100, 3), 20);
  });

  it("B29 B32: empty builds are legal and miss, and an empty geometry keeps its index", async () => {
    const empties = [[], rig.triangles([]), rig.triangles(A.slice(0, 6)), rig.boxes([]), rig.triangles(A.with(0, NaN))];
    const blases = empties.map((geometries) => rig.blas(geometries));
    for (const tlas of [rig.device.build({}), rig.tlas(blases.map((blas) => ({ blas })))]) {
      expect(await rig.hit(tlas)).toBe(null);
      expect((await rig.query(tlas)).candidates).toEqual([]);
      await rig.validate(tlas);
    }
    await Promise.all(blases.map((blas) => rig.validate(blas)));
    const blas = rig.blas([rig.triangles([]), rig.triangles([]), rig.triangles(A), rig.triangles([])]);
    const tlas = rig.tlas([{ blas: blases[0] }, { blas }]);
    expect(await rig.hit(tlas)).toMatchObject({ instanceIndex: 1, geometryIndex: 2, primitiveIndex: 0 });
    expect((await rig.query(rig.scene([rig.boxes([]), rig.boxes(UNIT_BOX)]))).candidates[0].geometryIndex).toBe(1);
  });

  it("B43 B44: equal inputs give the same candidates in the same order, wherever they lie", async () => {
    const repeated = soup(1500, 1, 0.15);
    const triangles = [...repeated, ...repeated, ...layers(0, 0, 0)];
    const rays = [R, ...range(60).map((i) => randomRays(1, i))];
    const orders = [];
    for (const round of range(3)) {
      // Each round is built beside other work, at other addresses.
      range(round * 3).forEach((i) => rig.blas(rig.triangles(soup(400 * i, i))));
      const blas = rig.blas(rig.triangles(triangles, { flags: 0 }));
      const tlas = rig.tlas([{ blas }, { blas }, { blas, transform: translation(1, 0, 0) }]);
      const results = await rig.queries(
        tlas,
        rays.map((ray) => ({ ray })),
      );
      orders.push(results.map(({ candidates }) => candidates.map((c) => [c.instanceIndex, c.primitiveIndex, c.t])));
    }
    expect(orders[0].flat().length).toBeGreaterThan(60);
    expect(orders.slice(1)).toEqual([orders[0], orders[0]]);
  });
}
