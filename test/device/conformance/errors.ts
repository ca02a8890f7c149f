import { expect, it } from "vitest";
import {
  CapacityError,
  createDeviceAsync,
  Format,
  packAddresses,
  packInstanceDescs,
  StructureType,
} from "../../../src/device/index.js";
import { IDENTITY } from "../../support/bruteForce.js";
import { A, layers, R, UNIT_BOX } from "./shapes.js";

export function errorTests(rig) {
  const spare = () => rig.upload(new Float32Array(64));
  const triangles = (fields) => rig.blasInputs(rig.triangles(layers(1), fields));
  const vertices = (vertexFormat, offset, strideInBytes) =>
    triangles({ vertexFormat, vertexBuffer: { startAddress: spare() + offset, strideInBytes } });
  const indices = (indexFormat, offset) => triangles({ indexFormat, indexCount: 3, indexBuffer: spare() + offset });
  const boxes = (fields) => rig.blasInputs(rig.boxes([...UNIT_BOX, ...UNIT_BOX, 0, 0], { aabbCount: 2, ...fields }));
  const instance = (desc) => rig.tlasInputs([{}, desc]);
  const pointers = (addresses, offset = 0) => {
    return { descsLayout: 1, numDescs: 1, instanceDescs: rig.upload(packAddresses(addresses)) + offset };
  };
  const disposed = (resource) => (resource.dispose(), resource.address);

  it.each([
    ["G1: an unknown geometry type", /geometryDescs\[0\].type/, () => rig.blasInputs({ ...rig.triangles(A), type: 2 })],
    [
      "G1: a missing union member",
      /geometryDescs\[0\].aabbs.*missing/,
      () => rig.blasInputs({ ...rig.triangles(A), type: 1 }),
    ],
    [
      "G2: mixed types",
      /geometryDescs\[1\].type.*not both/,
      () => rig.blasInputs([rig.triangles(A), rig.boxes(UNIT_BOX)]),
    ],
    ["G3: unknown geometry flags", /geometryDescs\[0\].flags.*0x4/, () => triangles({ flags: 4 })],
    ["G4: an index count without indices", /indexCount.*null/, () => triangles({ indexCount: 3 })],
    ["G4: a negative count", /vertexCount.*-3/, () => triangles({ vertexCount: -3 })],
    ["G4: a count that is NaN", /vertexCount.*NaN/, () => triangles({ vertexCount: NaN })],
    ["G4: null vertices", /startAddress.*null/, () => triangles({ vertexBuffer: {} })],
    ["G5: a format outside the thirteen", /vertexFormat/, () => triangles({ vertexFormat: 2 })],
    ["G9: a packed format with another stride", /strideInBytes.*4/, () => vertices(Format.R10G10B10A2_UNORM, 0, 8)],
    ["G9: a misaligned packed format", /startAddress.*multiple of 4/, () => vertices(Format.R10G10B10A2_UNORM, 2, 4)],
    ["G10: misaligned floats", /startAddress.*multiple of 4/, () => vertices(Format.R32G32B32_FLOAT, 2, 12)],
    ["G10: a misaligned stride", /strideInBytes.*multiple of 2/, () => vertices(Format.R16G16_SNORM, 0, 5)],
    ["G12: vertices past their buffer", /startAddress.*needs 48 bytes/, () => triangles({ vertexCount: 4 })],
    ["G13: an unknown index format", /indexFormat/, () => indices(62, 0)],
    ["G13: indices without a format", /indexFormat/, () => indices(Format.UNKNOWN, 0)],
    ["G13: misaligned indices", /indexBuffer.*multiple of 4/, () => indices(Format.R32_UINT, 2)],
    ["G13: indices past their buffer", /indexBuffer.*needs 6 bytes/, () => indices(Format.R16_UINT, 252)],
    [
      "G14: an index out of range",
      /indexBuffer.*is 3.*vertexCount/,
      () => triangles({ indices: Uint16Array.of(0, 1, 3) }),
    ],
    ["G17: a misaligned transform", /transform3x4.*multiple of 16/, () => triangles({ transform3x4: spare() + 8 })],
    ["G19: misaligned boxes", /startAddress.*multiple of 8/, () => boxes({ offset: 4 })],
    ["G19: a misaligned box stride", /strideInBytes.*multiple of 8/, () => boxes({ strideInBytes: 28 })],
    [
      "I7: both forced opacities",
      /instanceDescs\[1\].flags.*exclude/,
      () => {
        return { numDescs: 2, instanceDescs: rig.upload(rig.pack([{}, {}]).with(64 + 55, 0xc)) };
      },
    ],
    [
      "I8: an instance of a TLAS",
      /instanceDescs\[1\].accelerationStructure.*TLAS/,
      () => instance({ blas: rig.tlas([]) }),
    ],
    ["I8: an instance of a buffer", /accelerationStructure/, () => instance({ accelerationStructure: spare() })],
    [
      "I8: an instance of a disposed BLAS",
      /accelerationStructure.*disposed/,
      () => instance({ accelerationStructure: disposed(rig.blas(rig.triangles(A))) }),
    ],
    ["I11: misaligned descs", /instanceDescs.*multiple of 16/, () => ({ numDescs: 1, instanceDescs: spare() + 8 })],
    [
      "B1: more descs than there are",
      /instanceDescs.*needs 320 bytes/,
      () => ({ numDescs: 5, instanceDescs: spare() }),
    ],
    ["B1: more geometries than there are", /numDescs/, () => ({ ...triangles(), numDescs: 2 })],
    ["B3: an unknown layout", /descsLayout/, () => ({ ...triangles(), descsLayout: 2 })],
    ["B4: a null geometry", /geometryDescs\[0\].*null/, () => rig.blasInputs([null])],
    ["B4: misaligned pointers", /instanceDescs.*multiple of 8/, () => pointers([0, 0], 4)],
    ["B4 I11: a misaligned pointer", /instanceDescs\[0\].*multiple of 16/, () => pointers([spare() + 8])],
    ["B5: unknown build flags", /flags.*0x40/, () => ({ ...triangles(), flags: 0x40 })],
    ["B6: both preferences", /flags.*exclude/, () => ({ ...triangles(), flags: 0xc })],
    ["B7: PerformUpdate without a source", /flags.*PerformUpdate/, () => ({ ...triangles(), flags: 0x21 })],
    [
      "B9: a disposed buffer",
      /startAddress.*disposed/,
      () => triangles({ vertexBuffer: { startAddress: disposed(rig.device.createBuffer(36)), strideInBytes: 12 } }),
    ],
  ])("%s is refused by name, and nothing changes", async (_, cause, makeInputs) => {
    const blas = rig.blas(rig.triangles(A));
    const tlas = rig.tlas([{ blas }]);
    const inputs = makeInputs();
    expect(() => rig.device.build(inputs, inputs.type === StructureType.BottomLevel ? blas : tlas)).toThrow(cause);
    expect((await rig.hit(tlas)).t).toBe(2);
  });

  it("I1 I7: packing refuses what does not fit a desc", () => {
    for (const [field, value] of [
      ["instanceID", 2 ** 24],
      ["instanceMask", 256],
      ["instanceContributionToHitGroupIndex", -1],
      ["flags", 0xc],
      ["flags", 0x10],
      ["transform", new Float32Array(16)],
    ]) {
      expect(() => packInstanceDescs([{ transform: IDENTITY, [field]: value }])).toThrow(`descs[0].${field}`);
    }
  });

  it("a write changes its own bytes alone, and must be whole words unless it ends the buffer", async () => {
    const { device } = rig;
    for (const { address } of [device.createBuffer(11), device.createBuffer(new Uint8Array(11))]) {
      device.writeBuffer(address + 4, Uint8Array.of(1, 2, 3, 4));
      device.writeBuffer(address + 8, Uint8Array.of(5, 6, 7));
      expect(() => device.writeBuffer(address + 2, new Uint8Array(4))).toThrow(/address.*multiple of 4/);
      expect(() => device.writeBuffer(address + 4, new Uint8Array(3))).toThrow(/data.*multiple of 4/);
      expect(() => device.writeBuffer(address + 8, new Uint8Array(4))).toThrow(/address.*needs 4 bytes/);
      expect([...new Uint8Array(await device.readBufferAsync(address + 3, 8))]).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
    }
  });

  it("B42: counts past the limits are a CapacityError that gives both numbers", () => {
    expect(() => rig.device.build({ numDescs: 2 ** 24 + 1, instanceDescs: spare() })).toThrow(CapacityError);
    expect(() => rig.device.build({ ...triangles(), numDescs: 2 ** 24 + 1 })).toThrow(/16777217.*16777216/);
    expect(() => rig.device.build(boxes({ aabbCount: 2 ** 29 + 1, strideInBytes: 0 }))).toThrow(/536870913.*33554432/);
  });

  it("T9 T10: a trace names what is wrong with its arguments", async () => {
    const blas = rig.blas(rig.triangles(A));
    const tlas = rig.tlas([{ blas }]);
    await expect(rig.trace(blas, R)).rejects.toThrow(/tlas.*BLAS/);
    await expect(rig.trace(tlas, R.slice(1))).rejects.toThrow(/rays.*7 floats/);
    await expect(rig.device.traceRaysAsync(tlas, R)).rejects.toThrow(/rays.*Float32Array/);
    await expect(rig.trace(tlas, R, { flags: 0x41 })).rejects.toThrow(/flags.*ForceOpaque and CullOpaque/);
    expect(() => rig.device.traceRays(tlas, spare() + 4, spare(), 1)).toThrow(/rayAddress.*multiple of 16/);
    expect(() => rig.device.traceRays(tlas, spare(), spare() + 16, 8)).toThrow(/hitAddress.*needs 256 bytes/);
    expect(() => rig.device.build(triangles(), tlas)).toThrow(/destination/);
    blas.dispose();
    await expect(rig.trace(tlas, R)).rejects.toThrow(/tlas.*disposed/);
  });

  it("B44: what belongs to another device, or to a disposed one, is refused", async () => {
    const other = await createDeviceAsync();
    const startAddress = other.createBuffer(new Float32Array(A)).address;
    expect(() => rig.device.build(triangles({ vertexBuffer: { startAddress } }))).toThrow(/startAddress.*this device/);
    await expect(rig.trace(other.build({}), R)).rejects.toThrow(/tlas.*this device/);
    other.dispose();
    expect(() => other.build({})).toThrow(/disposed/);
  });
}
