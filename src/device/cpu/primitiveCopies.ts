// A BLAS of the CPU device keeps its own vertices and indices, since its inputs may be overwritten after the call.
import { PrimitiveKind } from "../../bvh/layout.js";
import { Primitives } from "../../bvh/primitives.js";
import type { GeometryShape, StructureShape } from "../../bvh/shape.js";
import { packedRanges } from "../../bvh/storedTree.js";
import type { Tree } from "../../bvh/tree.js";
import { Index } from "../../math/constants.js";
import { copyPoints } from "../../math/points.js";
import { viewRange, type BaseBuffer } from "../common/baseBuffer.js";
import type { GeometrySource } from "../common/resolveInputs.js";
import { readIndices, readVertices } from "./vertices.js";

/** A small part of a large shared buffer is copied corner by corner, so that it costs no more than its size. */
function keptVertices({ primitiveCount, vertexCount, indexCount }: GeometryShape): number {
  return indexCount > 0 ? Math.min(vertexCount, 3 * primitiveCount) : 3 * primitiveCount;
}

/** The smallest form. With an index size of zero, each corner has a vertex of its own. */
function planCopy({ geometries, primitiveCount }: StructureShape): { vertexCount: number; indexSize: number } {
  const vertexCount = geometries.reduce((sum, geometry) => sum + keptVertices(geometry), 0);
  const indexSize = vertexCount <= 2 ** 16 ? 2 : 4;
  const cornerCount = 3 * primitiveCount;
  const indicesPay = 12 * vertexCount + indexSize * cornerCount < 12 * cornerCount;
  return indicesPay ? { vertexCount, indexSize } : { vertexCount: cornerCount, indexSize: 0 };
}

export function copiedBytes(shape: StructureShape): number {
  const { vertexCount, indexSize } = planCopy(shape);
  return 12 * vertexCount + 3 * indexSize * shape.primitiveCount;
}

export function arrayBytes({ positions, indices }: Primitives): number {
  return positions.byteLength + (indices?.byteLength ?? 0);
}

/** With its vertices and indices, borrowed or not. */
export function byteLengthOf({ words, primitives }: Tree, wordCount: number = words.length): number {
  return 4 * wordCount + (primitives ? arrayBytes(primitives) : 0);
}

export function duplicate(primitives: Primitives): Primitives {
  return new Primitives(copyPoints(primitives), 3, primitives.indices?.slice() ?? null, primitives.geometries, false);
}

/** Room for a shape's primitives: the arrays of `replaced`, if they fit. */
export function allocatePrimitives(shape: StructureShape, replaced: Primitives | null): Primitives {
  const { vertexCount, indexSize } = planCopy(shape);
  const cornerCount = 3 * shape.primitiveCount;
  const fits =
    replaced?.positions.length === 3 * vertexCount && (replaced.indices?.byteLength ?? 0) === indexSize * cornerCount;
  if (fits) return new Primitives(replaced.positions, 3, replaced.indices, packedRanges(shape), false);
  const indices =
    indexSize === 0 ? null : indexSize === 2 ? new Uint16Array(cornerCount) : new Uint32Array(cornerCount);
  return new Primitives(new Float32Array(3 * vertexCount), 3, indices, packedRanges(shape), false);
}

/** Returns whether `to` had the same indices already. */
export function copyPrimitives(
  kind: PrimitiveKind,
  sources: readonly GeometrySource<BaseBuffer>[],
  to: Primitives,
): boolean {
  let firstVertex = 0;
  let isSame = true;
  sources.forEach((source, index) => {
    const { start, count } = to.geometries[index];
    if (count === 0) return;
    const vertexCount = to.indices ? keptVertices(source.shape) : 3 * count;
    const positions = to.positions.subarray(3 * firstVertex, 3 * (firstVertex + vertexCount));
    const given = readIndices(source);
    const isByCorner = vertexCount === 3 * count;
    if (kind === PrimitiveKind.Aabbs)
      copyBoxes(viewRange(source.elements!, Float32Array), source.stride / 4, positions);
    else readVertices(source, isByCorner ? given : null, positions);
    const indices = to.indices?.subarray(start, start + 3 * count);
    if (indices && !copyIndices(isByCorner ? null : given, firstVertex, indices)) isSame = false;
    firstVertex += vertexCount;
  });
  return isSame;
}

function copyIndices(given: Primitives["indices"], firstVertex: number, to: Uint16Array | Uint32Array): boolean {
  if (
    given?.BYTES_PER_ELEMENT === to.BYTES_PER_ELEMENT &&
    firstVertex === 0 &&
    ((given.byteOffset | to.byteOffset) & 3) === 0
  ) {
    const isSame = startsWith(given, to);
    if (!isSame) to.set(given.subarray(0, to.length));
    return isSame;
  }
  let difference = 0;
  for (let i = 0; i < to.length; i++) difference |= to[i] ^ (to[i] = firstVertex + (given ? given[i] : i));
  return difference === 0;
}

/** Of aligned arrays of one type. It compares four words at a time. */
function startsWith(whole: Uint16Array | Uint32Array, start: Uint16Array | Uint32Array): boolean {
  const length = (start.byteLength >> 4) << 2;
  const a = new Int32Array(whole.buffer, whole.byteOffset, length);
  const b = new Int32Array(start.buffer, start.byteOffset, length);
  // The odd end comes first: code that is compiled during the long loop falls back to the interpreter at what follows it.
  for (let i = a.byteLength / start.BYTES_PER_ELEMENT; i < start.length; i++) if (whole[i] !== start[i]) return false;
  for (let i = 0; i < length; i += 4) {
    const at = i & Index.Mask;
    if ((a[at] ^ b[at]) | (a[at + 1] ^ b[at + 1]) | (a[at + 2] ^ b[at + 2]) | (a[at + 3] ^ b[at + 3])) return false;
  }
  return true;
}

/** An inverted box becomes the point at its centre. */
function copyBoxes(boxes: Float32Array, stride: number, corners: Float32Array): void {
  for (let from = 0, to = 0; to < corners.length; from += stride, to += 9) {
    const isInverted =
      boxes[from + 3] < boxes[from] || boxes[from + 4] < boxes[from + 1] || boxes[from + 5] < boxes[from + 2];
    for (let axis = 0; axis < 3; axis++) {
      let min = boxes[from + axis];
      let max = boxes[from + axis + 3];
      if (isInverted) min = max = (min + max) / 2;
      corners[to + axis] = corners[to + axis + 6] = min;
      corners[to + axis + 3] = max;
    }
  }
}
