import { PrimitiveFlags, PrimitiveKind } from "../../bvh/layout.js";
import { writeBoxes, writeTriangles } from "../../bvh/records.js";
import type { Tree } from "../../bvh/tree.js";
import { GeometryFlags } from "../../dxr/enums.js";
import { viewRange, type BaseBuffer } from "../common/baseBuffer.js";
import type { GeometrySource } from "../common/resolveInputs.js";
import { readVertices } from "./vertices.js";

/** Fills a BLAS's records from its inputs: at `tree.slots`, or in input order if there are none yet. */
export function writePrimitiveRecords(tree: Tree, geometries: readonly GeometrySource<BaseBuffer>[]): void {
  let first = 0;
  geometries.forEach((source, index) => {
    const { primitiveCount, flags } = source.shape;
    if (primitiveCount === 0) return;
    const geometry = index | (flags & GeometryFlags.Opaque ? PrimitiveFlags.Opaque : 0);
    if (tree.kind === PrimitiveKind.Aabbs) {
      const boxes = viewRange(source.elements!, Float32Array);
      writeBoxes(tree, { boxes, stride: source.stride / 4, count: primitiveCount }, geometry, first);
    } else {
      writeTriangles(tree, readVertices(source), geometry, first, 0, primitiveCount);
    }
    first += primitiveCount;
  });
}
