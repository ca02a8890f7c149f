// The stored layout of a four-wide BVH: a header, one record per primitive, then the nodes. Each device converts to and
// from it. The CPU traces it as it is, except that a BLAS has a slot of one word in place of each record. Everything is
// 32-bit words and nothing is an absolute address. Only this folder and the GPU's codec use the offsets: other code goes
// through tree.ts, nodes.ts and primitives.ts.

/** Changes whenever nodes or records change shape. */
export const LAYOUT_VERSION = 1;

/**
 * The sizes that the CPU's hot loops read, each of which is also a constant below. Compilers write an enum's members out
 * as literals, whereas an imported `const` costs a load and a type check at every use.
 */
export enum Layout {
  MAX_DEPTH = 32,
  HEADER_WORDS = 8 + MAX_DEPTH,
  NODE_WORDS = 28,
  PRIMITIVE_WORDS = 12,
  INSTANCE_WORDS = 16 + 12,
  LEAF_COUNT_SHIFT = 27,
  LEAF_FIRST_MASK = 2 ** LEAF_COUNT_SHIFT - 1,
  MAX_LEAF_SIZE = 15,
  BOX_PADDING = 2 ** -21,
}

export enum PrimitiveKind {
  Instances = 0,
  Triangles = 1,
  Aabbs = 2,
}

/** A node index must leave 8 bits of a word free for the GPU's traversal stack. */
export const MAX_PRIMITIVES = 2 ** 25;
export const MAX_GEOMETRIES = 2 ** 24;
export const MAX_INSTANCES = 2 ** 24;
/** Levels of nodes in one tree. Builders guarantee it and traversal stacks are sized by it. */
export const MAX_DEPTH: number = Layout.MAX_DEPTH;

export const HEADER_WORDS: number = Layout.HEADER_WORDS;

export enum HeaderWord {
  /** Three floats each: the union of the root's boxes. */
  BoundsMin = 0,
  BoundsMax = 4,
  PrimitiveCount = 3,
  NodeCount = 7,
  /**
   * Nodes are stored level by level from the root, node 0, so that a refit can go a level at a time. Level l ends
   * before the node whose index is in word `LevelEnds + l`; levels past the last repeat the node count.
   */
  LevelEnds = 8,
}

/** A node has four children. Each plane is a quad of floats with one lane per child. */
export const NODE_WORDS: number = Layout.NODE_WORDS;

export enum NodeWord {
  MinX = 0,
  MaxX = 4,
  MinY = 8,
  MaxY = 12,
  MinZ = 16,
  MaxZ = 20,
  /** A node index, or `LEAF_BIT | count << LEAF_COUNT_SHIFT | firstRecord`. */
  Children = 24,
}

export const LEAF_BIT = 0x80000000;
export const LEAF_COUNT_SHIFT: number = Layout.LEAF_COUNT_SHIFT;
/** Of a BLAS. A TLAS has one instance in each leaf. */
export const MAX_LEAF_SIZE: number = Layout.MAX_LEAF_SIZE;
export const LEAF_FIRST_MASK: number = Layout.LEAF_FIRST_MASK;
/** An unused child is a leaf of no records. */
export const EMPTY_CHILD = LEAF_BIT;
/** An empty box has this as its minimum and the negative as its maximum. */
export const EMPTY_BOUND = 2 ** 127;
/**
 * A primitive's box is grown on all sides by this fraction of its longest edge. That covers the rounding of the f32
 * triangle test, which grows with the triangle, so no box hides a hit and reopens a crack.
 */
export const BOX_PADDING: number = Layout.BOX_PADDING;

/**
 * A BLAS record, in leaf order: three corners. A box is stored as minimum, maximum, minimum.
 * Every input primitive has exactly one record, in exactly one leaf, so an update may change anything about it.
 */
export const PRIMITIVE_WORDS: number = Layout.PRIMITIVE_WORDS;

export enum PrimitiveWord {
  Corner0 = 0,
  Corner1 = 4,
  Corner2 = 8,
  PrimitiveIndex = 3,
  /** The geometry index in the low 24 bits, `PrimitiveFlags` above. */
  Geometry = 7,
  /** The position among all primitives of all geometries, in input order. */
  Ordinal = 11,
}

export enum PrimitiveFlags {
  Opaque = 1 << 24,
  /** A triangle with no area: bounded, but never hit. */
  Degenerate = 1 << 25,
  /** A corner was not finite or an index out of range. The corners are zero and the box is empty. */
  Inactive = 1 << 26,
}

/** A TLAS record, in input order: a leaf's first record is the instance index. */
export const INSTANCE_WORDS: number = Layout.INSTANCE_WORDS;

export enum InstanceRecordWord {
  /** The 64-byte desc, unchanged. Its BLAS address is resolved when a ray enters, so a stale one is only a miss. */
  Desc = 0,
  /**
   * Three quads: a row of the inverse of the transform's linear part, then that axis of the transform's translation,
   * which is subtracted first. All zero, with an empty box, if the transform is singular or not finite.
   */
  Inverse = 16,
}

export function recordWords(kind: PrimitiveKind): number {
  return kind === PrimitiveKind.Instances ? INSTANCE_WORDS : PRIMITIVE_WORDS;
}

/**
 * The word at which node 0 starts.
 * @param hasSlots A BLAS that the CPU traces has one word in place of each record (`primitives.ts`).
 */
export function nodesOffset(kind: PrimitiveKind, primitiveCount: number, hasSlots: boolean = false): number {
  return HEADER_WORDS + primitiveCount * (hasSlots ? 1 : recordWords(kind));
}

export function structureWords(
  kind: PrimitiveKind,
  primitiveCount: number,
  nodeCount: number,
  hasSlots: boolean = false,
): number {
  return nodesOffset(kind, primitiveCount, hasSlots) + nodeCount * NODE_WORDS;
}

/**
 * The most nodes a build may make; there is always a root. Builders keep to it by giving four children to every node
 * above four or more primitives, and by making no BLAS node but the root above fewer.
 * @param paired Leaves hold two primitives or more on average, as `BuildFlags.MinimizeMemory` asks of a BLAS.
 */
export function nodeCapacity(kind: PrimitiveKind, primitiveCount: number, paired: boolean): number {
  if (kind === PrimitiveKind.Instances) return Math.max(1, Math.ceil((2 * primitiveCount) / 3));
  return Math.max(1, Math.ceil(primitiveCount / (paired ? 6 : 3)));
}
