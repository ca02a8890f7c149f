// Converts between the CPU's trees and the stored layout, in which a BLAS has a record for each primitive.
import { GeometryFlags } from "../dxr/enums.js";
import { writeInverses } from "./instances.js";
import { Layout, PrimitiveFlags, PrimitiveKind, PrimitiveWord, structureWords } from "./layout.js";
import {
  firstCorner,
  flawOf,
  geometryIndexOf,
  positionAt,
  primitiveIndexOf,
  Primitives,
  type GeometryRange,
} from "./primitives.js";
import { cornerOf, flagsOf, recordAt } from "./records.js";
import { isTopLevel, type StructureShape } from "./shape.js";
import { Tree } from "./tree.js";

/** The geometries of a shape, one after another. */
export function packedRanges({ geometries }: StructureShape): GeometryRange[] {
  let end = 0;
  return geometries.map(({ primitiveCount: count, flags }) => {
    end += 3 * count;
    return { start: end - 3 * count, count, isOpaque: (flags & GeometryFlags.Opaque) !== 0 };
  });
}

/** The geometry index with `PrimitiveFlags`, as a record holds them. */
export function geometryWordOf(tree: Tree, slot: number, geometryIndex = geometryIndexOf(tree, slot)): number {
  const flaw = flawOf(tree, slot) & (tree.kind === PrimitiveKind.Triangles ? -1 : PrimitiveFlags.Inactive);
  return geometryIndex | flaw | (tree.primitives!.geometries[geometryIndex].isOpaque ? PrimitiveFlags.Opaque : 0);
}

/** A copy of a tree in the stored layout, up to its last node. */
export function toStoredWords(tree: Tree): Uint32Array<ArrayBuffer> {
  const { primitiveCount, primitives } = tree;
  if (!primitives) {
    const copy = tree.copy(tree.usedWords);
    if (!copy.hasInverses) writeInverses(copy);
    return copy.words;
  }
  const stored = withNodesOf(tree, null);
  const { floats, ints } = stored;
  const { positions, geometries } = primitives;
  let total = 0;
  const firstOrdinals = geometries.map(({ count }) => (total += count) - count);
  for (let slot = 0; slot < primitiveCount; slot++) {
    const at = recordAt(slot);
    const geometry = geometryIndexOf(tree, slot);
    const index = (ints[at + PrimitiveWord.PrimitiveIndex] = primitiveIndexOf(tree, slot, geometry));
    ints[at + PrimitiveWord.Ordinal] = firstOrdinals[geometry] + index;
    if ((ints[at + PrimitiveWord.Geometry] = geometryWordOf(tree, slot, geometry)) & PrimitiveFlags.Inactive) continue;
    for (let corner = firstCorner(tree.ints, slot), to = at; to < at + Layout.PRIMITIVE_WORDS; corner++, to += 4) {
      const from = positionAt(primitives, corner);
      floats[to] = positions[from];
      floats[to + 1] = positions[from + 1];
      floats[to + 2] = positions[from + 2];
    }
  }
  return stored.words;
}

/** A tree to trace, from valid stored words, which it may keep. Its triangles share no vertices until it is updated. */
export function fromStoredWords(shape: StructureShape, words: Uint32Array<ArrayBuffer>): Tree {
  const stored = new Tree(shape.kind, shape.primitiveCount, words);
  if (isTopLevel(shape)) return Object.assign(stored, { hasInverses: true });
  const positions = new Float32Array(9 * shape.primitiveCount);
  const tree = withNodesOf(stored, new Primitives(positions, 3, null, packedRanges(shape), false));
  for (let slot = 0; slot < shape.primitiveCount; slot++) {
    const record = recordAt(slot);
    const isInactive = flagsOf(stored.ints, record) & PrimitiveFlags.Inactive;
    let to = 3 * (tree.ints[Layout.HEADER_WORDS + slot] = 3 * stored.ints[record + PrimitiveWord.Ordinal]);
    for (let corner = 0; corner < 3; corner++) {
      for (let axis = 0; axis < 3; axis++)
        positions[to++] = isInactive ? NaN : cornerOf(stored.floats, record, corner, axis);
    }
  }
  return tree;
}

/** A BLAS with the same header and nodes, and blank slots or records. */
function withNodesOf(
  { kind, primitiveCount, nodeCount, words, nodesAt, usedWords }: Tree,
  primitives: Primitives | null,
): Tree {
  const length = structureWords(kind, primitiveCount, nodeCount, primitives !== null);
  const tree = new Tree(kind, primitiveCount, new Uint32Array(length), primitives);
  tree.words.set(words.subarray(0, Layout.HEADER_WORDS));
  tree.words.set(words.subarray(nodesAt, usedWords), tree.nodesAt);
  return tree;
}
