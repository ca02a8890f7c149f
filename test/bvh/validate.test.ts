import { expect, it } from "vitest";
import {
  EMPTY_CHILD,
  HEADER_WORDS,
  HeaderWord,
  InstanceRecordWord,
  LEAF_COUNT_SHIFT,
  NODE_WORDS,
  nodesOffset,
  NodeWord,
  PRIMITIVE_WORDS,
  PrimitiveFlags,
  PrimitiveWord,
} from "../../src/bvh/layout.js";
import { treeStatistics } from "../support/treeStatistics.js";
import { fromStoredWords } from "../../src/bvh/storedTree.js";
import { validateTree } from "../../src/bvh/validate.js";
import { CpuDevice } from "../../src/device/cpu/cpuDevice.js";
import { BuildFlags } from "../../src/device/index.js";
import {
  instanceInputs,
  raysAtCube,
  sameBytes,
  soup,
  translation,
  triangleInputs,
  wordsOf,
} from "../device/cpu/support.js";
import { seededRandom } from "../support/random.js";

const device = new CpuDevice({ workers: 0 });
const blasInputs = triangleInputs(device, soup(200), BuildFlags.AllowUpdate);
const blas = device.build(blasInputs);
const instances = Array.from({ length: 20 }, (_, i) => ({ blas, transform: translation(i / 20, 0, 0) }));
const tlasInputs = instanceInputs(device, instances, BuildFlags.AllowUpdate);
const tlas = device.build(tlasInputs);

const root = nodesOffset(blas.shape.kind, 200);
const lastNode = wordsOf(blas).length - NODE_WORDS;
const record = HEADER_WORDS;
const { Children } = NodeWord;

it.each([
  ["primitives", (w) => w[HeaderWord.PrimitiveCount]++],
  ["nodes, outside", (w) => (w[HeaderWord.NodeCount] = 0xffffffff)],
  ["nodes are cut short", (w) => w[HeaderWord.NodeCount]++],
  ["root alone", (w) => (w[HeaderWord.LevelEnds] = 2)],
  ["out of order", (w) => (w[HeaderWord.LevelEnds + 2] = 1)],
  ["outside the next level", (w) => (w[lastNode + Children] = 0)],
  ["two parents", (w) => (w[root + Children] = w[root + Children + 1])],
  ["no parent", (w) => (w[root + Children] = EMPTY_CHILD)],
  ["two leaves", (w) => (w[lastNode + Children] = w[lastNode + Children + 1])],
  ["no leaf", (w) => (w[lastNode + Children] = EMPTY_CHILD)],
  ["past the last record", (w) => (w[lastNode + Children] = EMPTY_CHILD + (2 << LEAF_COUNT_SHIFT) + 199)],
  ["does not exist", (w) => w[record + PrimitiveWord.Geometry]++],
  ["unknown flags", (w) => (w[record + PrimitiveWord.Geometry] |= 1 << 30)],
  ["opacity", (w) => (w[record + PrimitiveWord.Geometry] ^= PrimitiveFlags.Opaque)],
  ["wrong ordinal", (w) => w[record + PrimitiveWord.Ordinal]++],
  ["two records", (w) => w.copyWithin(record, record + PRIMITIVE_WORDS, record + 2 * PRIMITIVE_WORDS)],
  ["not finite", (_, f) => (f[record] = Infinity)],
  ["records of its leaf", (_, f) => (f[record] = 50)],
  ["does not contain node", (_, f) => (f[root + NodeWord.MinY] += 0.01)],
  ["box with NaN", (_, f) => (f[lastNode] = NaN)],
  ["do not contain the root", (_, f) => (f[HeaderWord.BoundsMax] = 0.5)],
])("refuses a BLAS with the message '%s'", (message, damage) => {
  const words = wordsOf(blas);
  validateTree(blas.shape, words);
  damage(words, new Float32Array(words.buffer));
  expect(() => validateTree(blas.shape, words)).toThrow(message);
});

it("refuses a short header, and a TLAS whose inverse is NaN", () => {
  expect(() => validateTree(blas.shape, new Uint32Array(3))).toThrow("header");
  const words = wordsOf(tlas);
  new Float32Array(words.buffer)[record + InstanceRecordWord.Inverse] = NaN;
  expect(() => validateTree(tlas.shape, words)).toThrow("inverse");
});

it.each([
  ["BLAS", blas, blasInputs],
  ["TLAS", tlas, tlasInputs],
])("passes a damaged %s only if it can be traced and refitted", async (_, structure, inputs) => {
  const random = seededRandom(9);
  const rays = raysAtCube(10);
  const trace = async (tree) => {
    const top = tree.type === tlas.type ? tree : device.build(instanceInputs(device, [{ blas: tree }]));
    return (await device.traceRaysAsync(top, rays)).buffer;
  };
  const sound = await trace(structure);
  let passed = 0;
  for (let i = 0; i < 1000; i++) {
    const copy = device.clone(structure);
    const words = wordsOf(copy);
    words[Math.floor(random() * words.length)] ^= i % 2 ? 1 << (32 * random()) : 2 ** 32 * random();
    try {
      validateTree(copy.shape, words);
    } catch (error) {
      expect(error.message).toMatch(/^Invalid tree: /);
      continue;
    }
    passed++;
    copy.contents = fromStoredWords(copy.shape, words);
    await trace(copy);
    device.update(copy, inputs);
    validateTree(copy.shape, wordsOf(copy));
    expect(sameBytes(await trace(copy), sound)).toBe(true);
  }
  expect(passed).toBeGreaterThan(50);
  expect(passed).toBeLessThan(950);
});

it("measures a tree whose cost is known", () => {
  // Four unit cubes in a row of length 7: each has half-area 3, and the row 15.
  const corners = [0, 2, 4, 6].flatMap((x) => [x, 0, 0, x + 1, 1, 0, x, 0, 1]);
  const row = device.build(triangleInputs(device, corners));
  expect(treeStatistics(row.shape, wordsOf(row))).toEqual({
    sahCost: expect.closeTo(1 + (4 * 3) / 15, 4),
    depth: 1,
    nodeCount: 1,
    leafCount: 4,
    maxLeafSize: 1,
  });
});
