import type { GreasedLineMesh } from "@babylonjs/core/Meshes/GreasedLine/greasedLineMesh.pure.js";
import type { Indices } from "./geometryData.js";
import type { MeshEntry } from "./meshEntry.js";
import type { MeshSource } from "./meshSource.js";
import type { Shape } from "./shape.js";
import { FillMode, type Part } from "./topology.js";

/** That of a `LinesMesh`. */
export const DEFAULT_THRESHOLD = 0.1;

/** How near a ray must pass to lines or points, in their own space. A GreasedLine's is still to be scaled by its `widths`. */
export function thresholdOf({ mesh, source }: MeshEntry): number {
  const line = source.mesh as GreasedLineMesh;
  const threshold = (mesh as GreasedLineMesh).intersectionThreshold ?? line.intersectionThreshold ?? DEFAULT_THRESHOLD;
  return source.isExpandedInShader ? (threshold * (line.greasedLineMaterial?.width ?? 1)) / 2 : threshold;
}

/** A GreasedLine's width at each vertex. */
export function widthsOf({ isExpandedInShader, mesh }: MeshSource): number[] | undefined {
  return isExpandedInShader ? (mesh as GreasedLineMesh).widths : undefined;
}

/** The corners from one segment or point of a part to the next. */
export function stepOf({ topology }: Part): number {
  return topology === FillMode.LineList ? 2 : topology === FillMode.Greased ? 6 : 1;
}

export function countSegments(part: Part): number {
  return Math.floor(part.count / stepOf(part)) - +(part.topology === FillMode.LineStrip);
}

/** Finds the ends of the segments of one part. A point is a segment whose ends are one vertex. */
export class SegmentReader {
  /** The vertices that `locate` last found. One that is out of range reads as NaN, so strips can restart. */
  a: number = 0;
  b: number = 0;
  private indices: Indices | null = null;
  private start: number = 0;
  private step: number = 0;
  private span: number = 0;
  /** Zero unless the part is a loop. */
  private loopEnd: number = 0;
  private vertexCount: number = 0;

  enter({ data, parts }: Shape, partIndex: number): this {
    const part = parts[partIndex];
    const { topology, start } = part;
    this.indices = part.isIndexed ? data.indices : null;
    // The second and third corners of a GreasedLine's quad are at its two ends.
    this.start = start + +(topology === FillMode.Greased);
    this.step = stepOf(part);
    this.span = +(topology !== FillMode.PointList);
    this.loopEnd = topology === FillMode.LineLoop ? start + part.count : 0;
    this.vertexCount = data.vertexCount;
    return this;
  }

  locate(segment: number): this {
    const { indices } = this;
    const a = this.start + segment * this.step;
    let b = a + this.span;
    // A loop closes at its end, and at each restart.
    if (this.loopEnd > 0 && !this.isListed(b)) for (b = a; this.isListed(b - 1);) b--;
    this.a = indices ? indices[a] : a;
    this.b = indices ? indices[b] : b;
    return this;
  }

  private isListed(corner: number): boolean {
    return corner >= this.start && corner < this.loopEnd && (this.indices?.[corner] ?? 0) < this.vertexCount;
  }
}
