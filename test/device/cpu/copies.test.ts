import { expect, it } from "vitest";
import { validateTree } from "../../../src/bvh/validate.js";
import { CpuDevice } from "../../../src/device/cpu/cpuDevice.js";
import { BuildFlags, Format } from "../../../src/device/index.js";
import { bruteForce, disagreements, expandIndices } from "../../support/bruteForce.js";
import { seededRandom } from "../../support/random.js";
import { instanceInputs, raysAtCube, soup, triangleInputs, wordsOf } from "./support.js";

const { AllowCompaction, AllowUpdate, MinimizeMemory } = BuildFlags;
const device = new CpuDevice({ workers: 0 });
const rays = raysAtCube(60);

function indexedInputs(positions, lists, flags) {
  const inputs = triangleInputs(device, positions, flags);
  const geometryDescs = lists.map((indices) => ({
    triangles: {
      ...inputs.geometryDescs[0].triangles,
      indexFormat: indices instanceof Uint16Array ? Format.R16_UINT : Format.R32_UINT,
      indexCount: indices.length,
      indexBuffer: device.importBuffer(indices).address,
    },
  }));
  return { ...inputs, geometryDescs };
}

async function expectToHold(blas, geometries) {
  validateTree(blas.shape, wordsOf(blas));
  const hits = await device.traceRaysAsync(device.build(instanceInputs(device, [{ blas }])), rays);
  expect(disagreements(bruteForce([{ geometries }], rays), hits)).toEqual([]);
}

function heldBytes({ contents: { words, primitives } }) {
  return [words, primitives.positions, primitives.indices].reduce(
    (sum, array) => sum + (array?.buffer.byteLength ?? 0),
    0,
  );
}

it.each([
  [Uint16Array, [101]],
  [Uint32Array, [101]],
  [Uint16Array, [90, 4, 70]],
])("follows updates of any one index, in a %o for geometries of %j", async (Indices, counts) => {
  const random = seededRandom(3);
  const positions = soup(20, 1, 0.5);
  const lists = counts.map((count) => Indices.from({ length: 3 * count }, () => 30 * random()));
  const inputs = indexedInputs(positions, lists, AllowUpdate);
  const expected = () => lists.map((indices) => expandIndices(positions, indices));
  const blas = device.update(device.build(inputs), inputs);
  expect(heldBytes(blas)).toBe(blas.byteLength);
  const [clone, before] = [device.clone(blas), expected()];
  for (const [i, at] of [0, 7, -1].entries()) {
    const indices = lists[i % lists.length];
    // A vertex that no triangle had, outside every box.
    indices[at < 0 ? indices.length - 1 : at] = 40 + i;
    positions.fill(2 + i, 3 * (40 + i), 3 * (41 + i));
    await expectToHold(device.update(blas, inputs), expected());
  }
  await expectToHold(clone, before);
  await expectToHold(device.update(device.deserialize(await device.serializeAsync(clone)), inputs), expected());
});

it("shares equal vertices under MinimizeMemory, and gives the triangles back unchanged", async () => {
  const corner = (x, y) => [x / 30, y / 30, 0.5 + 0.1 * Math.sin(x * y)];
  const quad = (x, y) => [
    corner(x, y),
    corner(x + 1, y),
    corner(x, y + 1),
    corner(x + 1, y),
    corner(x + 1, y + 1),
    corner(x, y + 1),
  ];
  const triangles = new Float32Array(Array.from({ length: 900 }, (_, i) => quad(i % 30, Math.floor(i / 30))).flat(2));
  const compact = (flags) =>
    device.compactAsync(device.build(triangleInputs(device, triangles, flags | AllowCompaction)));
  const [plain, small] = await Promise.all([0, MinimizeMemory].map(compact));
  expect([plain, small].map(heldBytes)).toEqual([plain.byteLength, small.byteLength]);
  expect(small.byteLength).toBeLessThan(0.5 * plain.byteLength);
  expect((await device.decodeAsync(small)).geometries[0].data).toEqual(triangles);
  await expectToHold(small, [triangles]);
});
