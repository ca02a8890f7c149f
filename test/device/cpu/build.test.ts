import { describe, expect, it } from "vitest";
import * as layout from "../../../src/bvh/layout.js";
import { treeStatistics } from "../../support/treeStatistics.js";
import { validateTree } from "../../../src/bvh/validate.js";
import { buildTree } from "../../../src/device/cpu/build.js";
import { CpuDevice } from "../../../src/device/cpu/cpuDevice.js";
import { BuildFlags } from "../../../src/device/index.js";
import { bruteForce, disagreements } from "../../support/bruteForce.js";
import { instanceInputs, raysAtCube, sameBytes, soup, translation, triangleInputs, wordsOf } from "./support.js";

const { None, PreferFastBuild, PreferFastTrace, MinimizeMemory, AllowUpdate } = BuildFlags;
const ALL_FLAGS = [None, PreferFastBuild, PreferFastTrace].flatMap((flags) => [flags, flags | MinimizeMemory]);
const device = new CpuDevice({ workers: 0 });

function measure(structure) {
  validateTree(structure.shape, wordsOf(structure));
  return treeStatistics(structure.shape, wordsOf(structure));
}

const build = (positions, flags) => device.build(triangleInputs(device, positions, flags));
const repeat = (count, make) => new Float32Array(Array.from({ length: count }, (_, i) => make(i)).flat());
const triangleAt = (x, size = 1) => [x, 0, 0, x, size, 0, x, 0, size];

const awkward = {
  "identical triangles": repeat(3000, () => triangleAt(1)),
  "powers of two": repeat(250, (i) => triangleAt(2 ** (i - 125), 2 ** (i - 125))),
  "the ends of the f32 range": repeat(60, (i) => triangleAt((i % 2 ? 1 : -1) * 3.4028234e38, (i % 3) * 1.7e38)),
  subnormals: soup(200).map((value) => value * 1e-42),
  "one far outlier": soup(500).fill(1e30, 0, 3),
  "mostly inactive triangles": soup(500).map((value, i) => (i % 90 > 8 ? NaN : value)),
  "only inactive triangles": soup(50).fill(NaN),
  "points on a line": repeat(500, (i) => triangleAt(i, 0)),
};

describe.each(ALL_FLAGS)("build flags %i", (flags) => {
  it("make valid trees within the node capacity at every small size", () => {
    const blas = build(soup(1), None);
    for (let count = 0; count <= 70; count++) {
      const positions = soup(count, count);
      expect(measure(build(positions, flags)).nodeCount).toBeGreaterThan(0);
      const instances = Array.from({ length: count }, (_, i) => ({
        blas: i % 7 === 3 ? null : blas,
        transform: translation(...positions.subarray(9 * i, 9 * i + 3)),
      }));
      expect(measure(device.build(instanceInputs(device, instances, flags))).leafCount).toBe(count);
    }
  });

  it.each(Object.keys(awkward))("make a valid tree with finite boxes of %s", (name) => {
    const blas = build(awkward[name], flags);
    const tlas = device.build(instanceInputs(device, [{ blas }, { blas, transform: translation(1, 2, 3) }], flags));
    for (const structure of [blas, tlas]) {
      measure(structure);
      const { floats, nodesAt, usedWords } = structure.contents;
      const planes = floats.subarray(nodesAt, usedWords).filter((_, i) => i % layout.NODE_WORDS < 24);
      expect(planes.every(Number.isFinite)).toBe(true);
    }
  });

  it("keep equal keys shallow", () => {
    expect(measure(build(awkward["identical triangles"], flags)).depth).toBeLessThanOrEqual(6);
  });

  it("keep to a depth limit that the heuristic would pass", () => {
    const blas = build(awkward["powers of two"], flags);
    expect(measure(blas).depth).toBeGreaterThan(4);
    buildTree(blas.contents, null, flags, 4);
    expect(measure(blas).depth).toBeLessThanOrEqual(4);
  });

  it("still separate the rest when one triangle is far away", () => {
    const near = soup(4000, 3, 0.02);
    const far = near.slice().fill(1e7, 0, 9);
    const { floats, ints, nodesAt, nodeCount } = build(far, flags).contents;
    const widths = [];
    for (let lane = 0; lane < 4 * nodeCount; lane++) {
      const at = nodesAt + (lane >> 2) * layout.NODE_WORDS + (lane & 3);
      if (ints[at + layout.NodeWord.Children] < 0) widths.push(floats[at + layout.NodeWord.MaxX] - floats[at]);
    }
    expect(widths.sort((a, b) => a - b)[widths.length >> 1]).toBeLessThan(0.25);
  });

  it("agree with brute force after a rebuild in place and an update", async () => {
    const [first, second, third] = [4, 5, 6].map((seed) => soup(700, seed));
    const blas = build(first, flags | AllowUpdate);
    device.update(blas, triangleInputs(device, third, flags | AllowUpdate));
    device.build(triangleInputs(device, second, flags | AllowUpdate), blas);
    expect(sameBytes(wordsOf(blas).buffer, wordsOf(build(second, flags | AllowUpdate)).buffer)).toBe(true);
    device.update(blas, triangleInputs(device, third, flags | AllowUpdate));
    measure(blas);
    const rays = raysAtCube(200);
    const hits = await device.traceRaysAsync(device.build(instanceInputs(device, [{ blas }])), rays);
    expect(disagreements(bruteForce([{ triangles: third }], rays), hits)).toEqual([]);
  });
});

it("gives each build flag its effect", () => {
  const positions = new Float32Array([...soup(6000, 7, 0.02), ...soup(60, 8, 0.8)]);
  const [plain, fastBuild, fastTrace, small] = [None, PreferFastBuild, PreferFastTrace, MinimizeMemory].map((flags) =>
    measure(build(positions, flags)),
  );
  expect(fastTrace.sahCost).toBeLessThan(plain.sahCost);
  expect(plain.sahCost).toBeLessThan(fastBuild.sahCost);
  expect(small.nodeCount).toBeLessThan(0.7 * plain.nodeCount);
});

it("pads every box by the layout's share of its primitive", () => {
  const { floats } = build([0, 0, 0, 8, 0, 0, 0, 1, 0], None).contents;
  expect(floats[layout.HeaderWord.BoundsMin + 2]).toBeLessThanOrEqual(-8 * layout.BOX_PADDING);
  expect(floats[layout.HeaderWord.BoundsMax]).toBeGreaterThanOrEqual(8 + 8 * layout.BOX_PADDING);
});

it("stores each instance's inverse, and zeros where there is none", async () => {
  const blas = build(soup(1), None);
  const transforms = [
    [0, 2, 0, 5, 4, 0, 0, 6, 0, 0, 1, 7],
    [1, 0, 0, 5, 1, 0, 0, 6, 0, 0, 1, 7],
  ];
  const tlas = device.build(
    instanceInputs(
      device,
      transforms.map((transform) => ({ blas, transform })),
    ),
  );
  const { floats } = device.deserialize(await device.serializeAsync(tlas)).contents;
  const inverseOf = (index) => {
    const at = layout.HEADER_WORDS + index * layout.INSTANCE_WORDS + layout.InstanceRecordWord.Inverse;
    return Array.from(floats.subarray(at, at + 12), (value) => value + 0);
  };
  expect(inverseOf(0)).toEqual([0, 0.25, 0, 5, 0.5, 0, 0, 6, 0, 0, 1, 7]);
  expect(inverseOf(1)).toEqual(Array(12).fill(0));
});
