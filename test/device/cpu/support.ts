import { toStoredWords } from "../../../src/bvh/storedTree.js";
import { Format, GeometryFlags, packInstanceDescs, StructureType } from "../../../src/device/index.js";
import { IDENTITY } from "../../support/bruteForce.js";
import { seededRandom } from "../../support/random.js";

/** Small triangles all over the unit cube. */
export function soup(count, seed = 1, size = 0.1) {
  const random = seededRandom(seed);
  const positions = new Float32Array(9 * count);
  for (let at = 0; at < positions.length; at += 9) {
    const centre = [random(), random(), random()];
    for (let i = 0; i < 9; i++) positions[at + i] = centre[i % 3] + size * (random() - 0.5);
  }
  return positions;
}

/** Rays from around the unit cube into it. */
export function raysAtCube(count, seed = 2) {
  const random = seededRandom(seed);
  const rays = new Float32Array(8 * count);
  for (let at = 0; at < rays.length; at += 8) {
    const origin = [0, 0, 0].map(() => 3 * random() - 1);
    rays.set([...origin, 0, ...origin.map((value) => random() - value), Infinity], at);
  }
  return rays;
}

const address = (device, data) => device.importBuffer(Array.isArray(data) ? new Float32Array(data) : data).address;

/** Typed arrays are imported, so the caller can change them afterwards. */
export function triangleInputs(device, positions, flags = 0) {
  const vertexBuffer = { startAddress: address(device, positions), strideInBytes: 12 };
  const triangles = { vertexFormat: Format.R32G32B32_FLOAT, vertexCount: positions.length / 3, vertexBuffer };
  return { type: StructureType.BottomLevel, flags, geometryDescs: [{ flags: GeometryFlags.Opaque, triangles }] };
}

/** Each instance is a desc with `blas` in place of an address. */
export function instanceInputs(device, instances, flags = 0) {
  const descs = instances.map(({ blas, ...desc }) => ({
    transform: IDENTITY,
    instanceMask: 0xff,
    accelerationStructure: blas?.address,
    ...desc,
  }));
  const instanceDescs = address(device, packInstanceDescs(descs));
  return { type: StructureType.TopLevel, flags, numDescs: descs.length, instanceDescs };
}

export const translation = (x, y, z) => [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z];

export const wordsOf = (structure) => toStoredWords(structure.contents);

export const sameBytes = (a, b) => Buffer.from(a).equals(Buffer.from(b));
