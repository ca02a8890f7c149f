// How a BVH lies in the GPU's heap: its nodes from the last to the root, a header, then its records. Both kinds grow away
// from the header, so compaction trims the two ends and moves nothing. Nothing is an absolute address.
// Only this folder and the WGSL of the device use the offsets.
import { Layout, nodeCapacity, PrimitiveKind } from "../../../bvh/layout.js";
import type { StructureShape } from "../../../bvh/shape.js";
import { QUAD_BYTES } from "../webgpu.js";

/** Sizes in quads. */
export enum Quads {
  /** The `Extent` that is used, and from `HeaderWord.LevelEnds` on as in the stored layout. */
  Header = Layout.HEADER_WORDS / 4,
  /** As in the stored layout, but a leaf of a BLAS names the quad of its first record. */
  Node = Layout.NODE_WORDS / 4,
  /** Three corners, or a box as minimum, maximum, minimum. */
  Primitive = 3,
  /** Two triangles that share an edge: a corner of the first, the two of the edge, and a corner of the second. */
  Pair = 4,
  /** As in the stored layout. */
  Instance = Layout.INSTANCE_WORDS / 4,
}

/**
 * A triangle is named by the first of its three quads. The spare lane of its middle quad holds its geometry's index, its
 * `PrimitiveFlags` and these. That of the corner which it does not share holds its primitive index.
 */
export enum RecordBits {
  /** Two bits: which of the input's corners is the one that is not shared. */
  TurnShift = 27,
  /** The second of a pair has its corners in reverse order. */
  IsSecond = 1 << 29,
  HasSecond = 1 << 30,
}

/** A plane of a box lies about this share of its coordinate outside what it bounds, which covers a box test's rounding. */
export const PLANE_PADDING = 2 ** -22;

const HEADER_BYTES = Quads.Header * QUAD_BYTES;
export const NODE_BYTES = Quads.Node * QUAD_BYTES;

/** What a structure has room for, or uses. */
export interface Extent {
  nodeCount: number;
  recordQuads: number;
}

/** The most that a build can use: no triangle may have a neighbour. */
export function maxExtent({ kind, primitiveCount }: Pick<StructureShape, "kind" | "primitiveCount">): Extent {
  const recordQuads = primitiveCount * (kind === PrimitiveKind.Instances ? Quads.Instance : Quads.Primitive);
  return { nodeCount: nodeCapacity(kind, primitiveCount, false), recordQuads };
}

export function readExtent(header: Uint32Array): Extent {
  return { nodeCount: header[0], recordQuads: header[1] };
}

export function byteLengthOf({ nodeCount, recordQuads }: Extent): number {
  return nodeCount * NODE_BYTES + HEADER_BYTES + recordQuads * QUAD_BYTES;
}

/** The quad at which the records start, in a structure that starts at this byte. */
export function recordsOf(offset: number, { nodeCount }: Extent): number {
  return (offset + nodeCount * NODE_BYTES + HEADER_BYTES) / QUAD_BYTES;
}

/** The word at which a node starts, given that of the records. */
export function nodeWord(records: number, node: number): number {
  return records - 4 * (Quads.Header + (node + 1) * Quads.Node);
}
