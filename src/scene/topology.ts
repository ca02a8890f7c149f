import { findOutOfRange } from "../math/indices.js";
import type { Indices } from "./geometryData.js";

/** Babylon's fill modes. Wireframe and point fill draw the same triangle list as 0. */
export enum FillMode {
  Triangles = 0,
  PointFill = 2,
  PointList = 3,
  LineList = 4,
  LineLoop = 5,
  LineStrip = 6,
  Strip = 7,
  Fan = 8,
  /** Not Babylon's: the quads of a GreasedLine, each of which is a segment. */
  Greased = 9,
}

/** What one submesh draws. Its triangles are one geometry desc. */
export interface Part {
  subMeshIndex: number;
  subMeshId: number;
  topology: FillMode;
  isIndexed: boolean;
  /** In indices, or in vertices if there are none. */
  start: number;
  count: number;
  /** Its material's front is the other side than that of the mesh's first part. */
  isFlipped: boolean;
  /** False if only its edges or corners are drawn. Stock picking still hits its triangles; rays and queries do not. */
  hasFaces: boolean;
}

/** A part as a triangle list whose front is the same side throughout. */
export interface TriangleList {
  /** Null if the vertices are taken in order from the part's start. */
  indices: Indices | null;
  count: number;
  /** For strips and fans: twice Babylon's face number, plus 1 if the last two corners have been swapped. */
  faces: Uint32Array | null;
}

const RESTART = 0xffffffff;

/** Whether it draws lines or points, and not triangles. */
export function isLines(topology: FillMode): boolean {
  return topology > FillMode.PointFill && topology !== FillMode.Strip && topology !== FillMode.Fan;
}

export function isPlainList({ topology, isFlipped }: Part): boolean {
  return topology === FillMode.Triangles && !isFlipped;
}

export function countTriangles({ topology, count }: Part): number {
  return topology === FillMode.Triangles ? Math.floor(count / 3) : Math.max(0, count - 2);
}

/** Uses Babylon's own indices where it can. A triangle with an index out of range keeps its place, with no area. */
export function listTriangles(part: Part, given: Indices | null, vertexCount: number): TriangleList {
  const count = countTriangles(part);
  const { start, topology } = part;
  if (isPlainList(part)) {
    const indices = given && given.subarray(start, start + count * 3);
    if (!indices || findOutOfRange(indices, 3 * count, vertexCount) < 0) return { indices, count, faces: null };
  }
  const vertexAt = (i: number): number => (given ? given[start + i] : start + i);
  const indices = new Uint32Array(count * 3);
  const faces = topology === FillMode.Triangles ? null : new Uint32Array(count);
  let runStart = 0;
  let skippedFaces = 0;
  for (let triangle = 0; triangle < count; triangle++) {
    const at = faces ? triangle : triangle * 3;
    if (faces && vertexAt(at) >= vertexCount) runStart = at + 1;
    // Stock picking counts one face for the three that touch a restart.
    if (faces && vertexAt(at) === RESTART) skippedFaces += Math.min(2, at);
    const a = vertexAt(topology === FillMode.Fan ? Math.min(runStart, at) : at);
    const b = vertexAt(at + 1);
    const c = vertexAt(at + 2);
    if (a >= vertexCount || b >= vertexCount || c >= vertexCount) continue;
    const isSwapped = part.isFlipped !== (topology === FillMode.Strip && (at - runStart) % 2 === 1);
    indices[triangle * 3] = a;
    indices[triangle * 3 + 1] = isSwapped ? c : b;
    indices[triangle * 3 + 2] = isSwapped ? b : c;
    if (faces) faces[triangle] = 2 * (triangle - skippedFaces) + +isSwapped;
  }
  return { indices, count, faces };
}
