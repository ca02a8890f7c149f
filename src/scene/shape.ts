import type { Points } from "../math/points.js";
import type { GeometryData } from "./geometryData.js";
import type { Pose } from "./pose.js";
import { countTriangles, FillMode, listTriangles, type Part, type TriangleList } from "./topology.js";

/**
 * The triangles that one BLAS holds. Its vertices may move; anything else makes a new shape. A mesh's lines and points
 * are a shape of their own, whose parts `lines.ts` reads.
 */
export class Shape {
  readonly triangleCount: number;
  /** Meshes whose own shape this is. Their instances do not count. */
  users: number = 0;
  /** Why a device refused it. */
  problem: string | null = null;
  /** By part, those that have been asked for. */
  readonly lists: (TriangleList | undefined)[] = [];

  constructor(
    readonly key: string,
    readonly data: GeometryData,
    readonly parts: readonly Part[],
    readonly pose: Pose | null,
  ) {
    this.triangleCount = parts.reduce((sum, part) => sum + countTriangles(part), 0);
  }

  /** Changes when vertices move. */
  get version(): number {
    return this.data.version + (this.pose?.version ?? 0);
  }

  /** As drawn. Reading this poses the mesh on the CPU. */
  get positions(): Float32Array {
    return (this.pose ?? this.data).positions;
  }

  /** The same, with no copy made of interleaved vertices. */
  get vertices(): Points {
    return this.pose ? { positions: this.pose.positions, stride: 3 } : this.data.vertices;
  }

  /** Contains the drawn vertices, without posing them. */
  get bounds(): Float64Array {
    return (this.pose ?? this.data).bounds;
  }

  triangles(partIndex: number): TriangleList {
    const { data } = this;
    const part = this.parts[partIndex];
    return (this.lists[partIndex] ??= listTriangles(part, part.isIndexed ? data.indices : null, data.vertexCount));
  }

  /** Babylon's number for a triangle within its submesh. */
  faceOf(partIndex: number, triangle: number): number {
    if (this.parts[partIndex].topology === FillMode.Triangles) return triangle;
    return this.triangles(partIndex).faces![triangle] >> 1;
  }

  /** Whether a triangle's last two corners are in the other order than in Babylon's indices. */
  isSwapped(partIndex: number, triangle: number): boolean {
    const { topology, isFlipped } = this.parts[partIndex];
    return topology === FillMode.Triangles ? isFlipped : (this.triangles(partIndex).faces![triangle] & 1) === 1;
  }

  /** The vertex at corner 0, 1 or 2, in Babylon's order. */
  vertexOf(partIndex: number, triangle: number, corner: number): number {
    const at = triangle * 3 + (corner > 0 && this.isSwapped(partIndex, triangle) ? 3 - corner : corner);
    const { indices } = this.triangles(partIndex);
    return indices ? indices[at] : this.parts[partIndex].start + at;
  }
}
