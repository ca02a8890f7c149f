// What WebGL2 is sent of the CPU's trees, read back through the stored layout.
import { expect, it } from "vitest";
import { decodeStructure } from "../../../src/bvh/decode.js";
import { validateTree } from "../../../src/bvh/validate.js";
import { encodeTree } from "../../../src/device/gpu/codec/encode.js";
import { recordsOf } from "../../../src/device/gpu/codec/layout.js";
import { MovingTree } from "../../../src/device/gpu/codec/movingTree.js";
import { toStored } from "../../../src/device/gpu/codec/stored.js";
import { BuildFlags } from "../../../src/device/index.js";
import { expandIndices } from "../../support/bruteForce.js";
import { useRig } from "../conformance/rig.js";
import { crumpled } from "../conformance/shapes.js";

const rig = useRig("cpu");
const { positions, indices } = crumpled(12, 1);

function expectToHold({ shape }, { words, extent }, vertices) {
  const stored = toStored(shape, words, 4 * recordsOf(0, extent));
  validateTree(shape, stored);
  const triangles = [...expandIndices(vertices, indices)];
  const isInactive = (i) => triangles.slice(i - (i % 9), i - (i % 9) + 9).some(Number.isNaN);
  const [{ data }] = decodeStructure(shape, stored).geometries;
  expect([...data]).toEqual(triangles.map((x, i) => (isInactive(i) ? NaN : x)));
}

it("keeps every triangle of a tree, and most of them in pairs", () => {
  const blas = rig.blas(rig.triangles(positions, { indices }));
  const encoded = encodeTree(blas.contents, true);
  expectToHold(blas, encoded, positions);
  expect(encoded.extent.recordQuads / (indices.length / 3)).toBeLessThan(2.5);
});

it("follows refits that start from one point, and that take triangles away", () => {
  const inputs = (vertices) => rig.blasInputs(rig.triangles(vertices, { indices }), BuildFlags.AllowUpdate);
  const blas = rig.device.build(inputs(new Float32Array(positions.length)));
  let moving = new MovingTree(blas.contents);
  for (const vertices of [positions, positions.map((x, i) => (i % 30 ? x : NaN)), crumpled(12, 2).positions]) {
    rig.device.update(blas, inputs(vertices));
    if (!moving.isCurrent) moving = new MovingTree(blas.contents);
    expectToHold(blas, moving.encode(), vertices);
  }
});
