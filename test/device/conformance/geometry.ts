import { expect, it } from "vitest";
import { CommittedStatus, Format, GeometryFlags, GeometryType, StructureType } from "../../../src/device/index.js";
import { expandIndices } from "../../support/bruteForce.js";
import { seededRandom } from "../../support/random.js";
import { ALL } from "./queryScript.js";
import { rounded } from "./rig.js";
import { A, layers, moved, R, randomRays, range, ray, soup, translation, UNIT_BOX } from "./shapes.js";

const unorm = (bits) => (code) => code / (2 ** bits - 1);
const snorm = (bits) => (code) => Math.max(((code << (32 - bits)) >> (32 - bits)) / (2 ** (bits - 1) - 1), -1);
const single = (code) => new Float32Array(Uint32Array.of(code).buffer)[0];
function half(code) {
  const [exponent, fraction] = [(code >> 10) & 31, code & 1023];
  const finite = exponent ? (1 + fraction / 1024) * 2 ** (exponent - 15) : fraction * 2 ** -24;
  return (code & 0x8000 ? -1 : 1) * (exponent === 31 ? NaN : finite);
}

// Name, DXGI value, bits, components, alignment, tight stride, decoder.
const FORMATS = [
  ["R32G32B32_FLOAT", 6, 32, 3, 4, 12, single],
  ["R32G32_FLOAT", 16, 32, 2, 4, 8, single],
  ["R16G16B16A16_FLOAT", 10, 16, 3, 2, 6, half],
  ["R16G16_FLOAT", 34, 16, 2, 2, 4, half],
  ["R16G16B16A16_SNORM", 13, 16, 3, 2, 6, snorm(16)],
  ["R16G16_SNORM", 37, 16, 2, 2, 4, snorm(16)],
  ["R16G16B16A16_UNORM", 11, 16, 3, 2, 6, unorm(16)],
  ["R16G16_UNORM", 35, 16, 2, 2, 4, unorm(16)],
  ["R10G10B10A2_UNORM", 24, 10, 3, 4, 4, unorm(10)],
  ["R8G8B8A8_UNORM", 28, 8, 3, 1, 3, unorm(8)],
  ["R8G8_UNORM", 49, 8, 2, 1, 2, unorm(8)],
  ["R8G8B8A8_SNORM", 31, 8, 3, 1, 3, snorm(8)],
  ["R8G8_SNORM", 51, 8, 2, 1, 2, snorm(8)],
];

/** Random vertices in a buffer that ends with the last position, and what each triangle decodes to. */
function encodeVertices([, , bits, components, , tight, decode], offset, stride, count) {
  const random = seededRandom(bits + stride);
  const bytes = Uint8Array.from({ length: offset + (count - 1) * stride + tight }, () => 256 * random());
  const values = range(3 * count).map((i) => {
    const [start, component] = [offset + Math.floor(i / 3) * stride, i % 3];
    if (component >= components) return 0;
    if (bits === 32) new DataView(bytes.buffer).setFloat32(start + 4 * component, 8 * random() - 4, true);
    const bit = (k) => (bytes[start + (k >> 3)] >> (k & 7)) & 1;
    return Math.fround(decode(range(bits).reduce((code, k) => code + bit(component * bits + k) * 2 ** k, 0)));
  });
  const triangleOf = (i) => values.slice(i - (i % 9), i - (i % 9) + 9);
  return { bytes, expected: values.map((value, i) => (triangleOf(i).some(Number.isNaN) ? NaN : value + 0)) };
}

export function geometryTests(rig) {
  const encoded = (vertexFormat, data, strideInBytes, vertexCount, { offset = 0, ...fields } = {}) => {
    const vertexBuffer = { startAddress: rig.upload(data) + offset, strideInBytes };
    return rig.triangles(A, { vertexFormat, vertexCount, vertexBuffer, ...fields });
  };
  /** The first vertex alone, by way of a stride of 0. */
  const decodeVertex = async (format, data, fields) =>
    (await rig.corners(rig.blas(encoded(format, data, 0, 3, fields))))[0].slice(0, 3);
  const toBits = (values) => [...new Uint32Array(new Float32Array(values).buffer)];

  it("G1 G3 G13 B2: enums carry D3D12's numbers", () => {
    expect([GeometryType.Triangles, GeometryType.ProceduralPrimitiveAabbs]).toEqual([0, 1]);
    expect([GeometryFlags.None, GeometryFlags.Opaque, GeometryFlags.NoDuplicateAnyHitInvocation]).toEqual([0, 1, 2]);
    expect([Format.UNKNOWN, Format.R32_UINT, Format.R16_UINT]).toEqual([0, 42, 57]);
    expect([StructureType.TopLevel, StructureType.BottomLevel]).toEqual([0, 1]);
  });

  it.each(FORMATS)("G5 G6 G7 G8 G9 G10 G12: decodes %s, tight, padded and offset", async (...format) => {
    const [name, value, bits, , alignment, tight] = format;
    expect(Format[name]).toBe(value);
    const strides = bits === 10 ? [4, 4, 4] : [tight, tight + alignment, tight + 7 * alignment];
    const cases = strides.map((stride, i) => {
      const { bytes, expected } = encodeVertices(format, i * alignment, stride, 150);
      return { expected, desc: encoded(value, bytes, stride, 150, { offset: i * alignment }) };
    });
    const corners = await rig.corners(rig.blas(cases.map(({ desc }) => desc)));
    expect(corners.map((values) => values.map((x) => x + 0))).toEqual(cases.map(({ expected }) => expected));
  });

  it("E1 E2 E3: normalised integers are correctly rounded", async () => {
    const { R16G16B16A16_SNORM, R16G16_SNORM, R8G8B8A8_SNORM, R8G8_SNORM, R16G16_UNORM, R8G8_UNORM } = Format;
    expect(await decodeVertex(R16G16B16A16_SNORM, Int16Array.of(-32768, -32767, 32767))).toEqual([-1, -1, 1]);
    expect(toBits(await decodeVertex(R16G16_SNORM, Int16Array.of(16384, 0)))).toEqual([0x3f000100, 0, 0]);
    expect(await decodeVertex(R8G8B8A8_SNORM, Int8Array.of(-128, -127, 127))).toEqual([-1, -1, 1]);
    expect(toBits(await decodeVertex(R8G8_SNORM, Int8Array.of(64, 0)))).toEqual([0x3f010204, 0, 0]);
    expect(toBits(await decodeVertex(R16G16_UNORM, Uint16Array.of(32768, 65535)))).toEqual([0x3f000080, 0x3f800000, 0]);
    expect(toBits(await decodeVertex(R8G8_UNORM, Uint8Array.of(128, 0)))).toEqual([0x3f008081, 0, 0]);
  });

  it("E4 E5 B25: half floats are exact, and their infinity and NaN make a triangle inactive", async () => {
    const decode = (...codes) => decodeVertex(Format.R16G16B16A16_FLOAT, Uint16Array.of(...codes));
    expect(toBits(await decode(0x0001, 0x03ff, 0x0400))).toEqual([0x33800000, 0x387fc000, 0x38800000]);
    expect(await decode(0x3555, 0xc000, 0x7bff)).toEqual([0.333251953125, -2, 65504]);
    expect(await decode(0x7c00, 0, 0)).toEqual([NaN, NaN, NaN]);
    expect(await decode(0x7e00, 0, 0)).toEqual([NaN, NaN, NaN]);
  });

  it("E6 E7 E8 G11: packed words, the low half of a stride, and strides of 6 and 3", async () => {
    const corners = await rig.corners(
      rig.blas([
        encoded(Format.R10G10B10A2_UNORM, Uint32Array.of(0xe00003ff, 0, 0), 4, 3),
        encoded(10, Uint16Array.of(0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600, 0, 0, 0), 0x100000006, 3),
        encoded(28, Uint8Array.of(0, 0xff, 0, 0xff, 0, 0x33, 0, 0, 0), 3, 3),
      ]),
    );
    expect(corners[0].slice(0, 3)).toEqual([1, 0, single(0x3f002008)]);
    expect(corners[1].slice(0, 6)).toEqual([1, 2, 3, 4, 5, 6]);
    expect(corners[2].slice(0, 6)).toEqual([0, 1, 0, 1, 0, single(0x3e4ccccd)]);
  });

  it("G11: strides may overlap or be very long", async () => {
    const spread = new Float32Array(2 * 20_000 + 3);
    range(3).forEach((i) => spread.set(A.slice(3 * i, 3 * i + 3), 20_000 * i));
    const blas = rig.blas([encoded(6, Float32Array.of(1, 2, 3, 4, 5), 4, 3), encoded(6, spread, 80_000, 3)]);
    expect(await rig.corners(blas)).toEqual([[1, 2, 3, 2, 3, 4, 3, 4, 5], A]);
  });

  it("G4 G13 G15: 16-bit, 32-bit and no indices give the same list, less any leftover", async () => {
    const positions = soup(40, 1);
    const random = seededRandom(2);
    const indices = range(302).map(() => Math.floor(120 * random()));
    const expected = expandIndices(positions, indices);
    const shifted = { indexFormat: Format.R16_UINT, indexCount: 302 };
    const blas = rig.blas([
      rig.triangles(positions, { indices: Uint16Array.from(indices) }),
      rig.triangles(positions, { indices: Uint32Array.from(indices) }),
      rig.triangles(positions, { ...shifted, indexBuffer: rig.upload(Uint16Array.of(9999, ...indices)) + 2 }),
      rig.triangles([...expected, 1, 2, 3, 4, 5, 6]),
    ]);
    expect(await rig.corners(blas)).toEqual(range(4).map(() => [...expected]));
  });

  it("G13: 0xFFFF is an ordinary index", async () => {
    const positions = new Float32Array(3 * 65536);
    positions.set(A, 3 * 65533);
    const tlas = rig.scene(rig.triangles(positions, { indices: Uint16Array.of(0xfffd, 0xfffe, 0xffff) }));
    expect(await rig.hit(tlas)).toMatchObject({ t: 2, u: 0.5, v: 0.25 });
  });

  it("G2 G16 B45: geometries of mixed kinds keep their own numbering", async () => {
    const [first, second, third] = [soup(70, 3), soup(1, 4, 2), soup(130, 5)];
    const indices = Uint16Array.from(range(390).reverse());
    const blas = rig.blas([
      rig.triangles(first),
      rig.triangles(second, { flags: 0, transform: translation(0.5, 0, 0) }),
      encoded(Format.R8G8_SNORM, Int8Array.of(-127, -127, -127, 127, 127, 127), 2, 3),
      rig.triangles(third, { indices }),
    ]);
    const quantised = [-1, -1, 0, -1, 1, 0, 1, 1, 0];
    const geometries = [first, moved(second, 0.5, 0, 0), quantised, expandIndices(third, indices)];
    await rig.expectBruteForce(rig.tlas([{ blas }]), [{ geometries }], randomRays(300, 6), 100);
  });

  it("G2: one TLAS holds triangles and boxes", async () => {
    const tlas = rig.tlas([{ blas: rig.blas(rig.triangles(layers(0.5))) }, { blas: rig.blas(rig.boxes(UNIT_BOX)) }]);
    const [box, triangle] = await rig.queries(
      tlas,
      [2.25, 2.75].map((t) => ({ commit: ALL, ts: [t] })),
    );
    expect(box).toMatchObject({ status: CommittedStatus.ProceduralPrimitiveHit, committed: { instanceIndex: 1 } });
    expect(triangle).toMatchObject({ status: CommittedStatus.TriangleHit, committed: { instanceIndex: 0 } });
  });

  it("G3: flags belong to each geometry, of either type", async () => {
    const triangles = rig.scene(range(4).map((flags) => rig.triangles(layers(flags & 1), { flags })));
    expect((await rig.query(triangles)).candidates.map((c) => c.geometryIndex).sort()).toEqual([0, 2]);
    const { candidates } = await rig.query(rig.scene(range(4).map((flags) => rig.boxes(UNIT_BOX, { flags }))));
    const opacity = Object.fromEntries(candidates.map((c) => [c.geometryIndex, c.nonOpaque]));
    expect(opacity).toEqual({ 0: true, 1: false, 2: true, 3: false });
  });

  it("G17 G18 E9: the transform is applied after decoding, and its result is object space", async () => {
    const transform = [0, -1, 0, 10, 1, 0, 0, 20, 0, 0, 1, 30];
    expect(await decodeVertex(Format.R32G32_FLOAT, Float32Array.of(1, 2), { transform })).toEqual([8, 21, 30]);
    const transform3x4 = rig.upload([9, 9, 9, 9, ...translation(0, 0, 3)]) + 16;
    const { committed } = await rig.query(rig.scene(rig.triangles(A, { transform3x4 })));
    expect(committed).toMatchObject({ t: 5, objectRayOrigin: R.slice(0, 3), objectToWorld3x4: translation(0, 0, 0) });
  });

  it("G19 G20: boxes are read at their stride, which may be 0", async () => {
    const padded = [7, 7, ...UNIT_BOX, 7, 7, 2, 3, 4, 5, 6, 7];
    const blas = rig.blas([
      rig.boxes(padded, { aabbCount: 2, offset: 8, strideInBytes: 32 }),
      rig.boxes(UNIT_BOX, { aabbCount: 2, strideInBytes: 0 }),
    ]);
    expect(await rig.corners(blas)).toEqual([
      [...UNIT_BOX, 2, 3, 4, 5, 6, 7],
      [...UNIT_BOX, ...UNIT_BOX],
    ]);
  });

  it("G21 T8: every box that a ray enters is offered", async () => {
    const corners = soup(200, 7);
    const boxes = range(200).map((i) => [...corners.subarray(9 * i, 9 * i + 3)]);
    const rays = range(60).map((i) => [...randomRays(1, i)]);
    const tlas = rig.scene(rig.boxes(boxes.flatMap((min) => [...min, ...moved(min, 0.25, 0.25, 0.25)])));
    const results = await rig.queries(
      tlas,
      rays.map((ray) => ({ ray })),
    );
    const entered = rays.map((ray) =>
      range(200).filter((box) => {
        const slabs = range(3).map((axis) => [0, 0.25].map((x) => (boxes[box][axis] + x - ray[axis]) / ray[4 + axis]));
        return Math.max(0, ...slabs.map((ts) => Math.min(...ts))) < Math.min(...slabs.map((ts) => Math.max(...ts)));
      }),
    );
    expect(entered.flat().length).toBeGreaterThan(60);
    const lost = entered.flatMap((all, i) =>
      all.filter((box) => !results[i].candidates.some((c) => c.primitiveIndex === box)),
    );
    expect(lost).toEqual([]);
  });

  it("G21: a box does not clip its primitive", async () => {
    expect((await rig.query(rig.scene(rig.boxes(UNIT_BOX)), { commit: ALL, ts: [50] })).committed.t).toBe(50);
  });

  it("B24 B26 E19: a NaN makes a primitive inactive, and it keeps its index", async () => {
    const spoiled = [6, 0, 1, 5, 8].flatMap((at) => layers(-1).with(at, NaN));
    expect(await rig.hit(rig.scene(rig.triangles([...A.with(6, NaN), ...A])))).toMatchObject({
      primitiveIndex: 1,
      t: 2,
    });
    expect(await rig.hit(rig.scene(rig.triangles([...spoiled, ...A])))).toMatchObject({ primitiveIndex: 5, t: 2 });
    const boxes = rig.scene(rig.boxes([...UNIT_BOX.with(0, NaN), ...UNIT_BOX.with(4, NaN), ...UNIT_BOX]));
    expect((await rig.query(boxes)).candidates.map((c) => c.primitiveIndex)).toEqual([2]);
  });

  it("B24 B25: so do a NaN transform and infinite coordinates", async () => {
    const transform = translation(NaN, 0, -1);
    const blas = rig.blas([
      rig.triangles(A, { transform }),
      encoded(Format.R8G8_SNORM, Int8Array.of(0, 0, 0, 127, 127, 0), 2, 3, { transform }),
      rig.triangles(layers(-1).with(4, Infinity)),
      rig.triangles(A),
    ]);
    expect(await rig.hit(rig.tlas([{ blas }]))).toMatchObject({ geometryIndex: 3, t: 2 });
    expect(await rig.corners(blas)).toEqual([...range(3).map(() => A.map(() => NaN)), A]);
    await rig.validate(blas);
  });

  it("B30 B31: a degenerate triangle is never hit", async () => {
    const random = seededRandom(8);
    const point = [1, 2, 3, 1, 2, 3, 1, 2, 3];
    const line = [0, 0, 0, 2, 4, 6, 4, 8, 12];
    const repeated = rig.triangles([0, 0, 0, 2, 4, 6], { indices: Uint16Array.of(0, 1, 1, 0, 1, 0) });
    const tlas = rig.scene([rig.triangles([...point, ...line]), repeated]);
    const rays = range(200).map(() => {
      const origin = range(3).map(() => Math.fround(10 * random() - 5));
      return ray(
        origin,
        origin.map((x, axis) => point[axis] - x),
      );
    });
    expect(new Set(await rig.distances(tlas, [...rays, ray([1, 2, 0])]))).toEqual(new Set([-1]));
  });

  it("B30 E20: an inverted box becomes its centre, and a flat one is ordinary", async () => {
    expect(rounded(await rig.corners(rig.blas(rig.boxes([2, 0, 0, 0, 4, 6]))))).toEqual([[1, 2, 3, 1, 2, 3]]);
    const { candidates } = await rig.query(rig.scene(rig.boxes([0, 0, 1, 1, 1, 1, 0.25, 0, 2, 0.25, 1, 2])));
    expect([...new Set(candidates.map((c) => c.primitiveIndex))].sort()).toEqual([0, 1]);
  });
}
