import type { Buffer, VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import type { DataBuffer } from "@babylonjs/core/Buffers/dataBuffer.js";
import type { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import type { IndicesArray } from "@babylonjs/core/types.js";
import { bufferOf, hasCpuData, readFloats, viewPoints, WATCHED_KINDS } from "../babylon/vertexData.js";
import { boundPoints } from "../math/bounds.js";
import { copyPoints, type Points } from "../math/points.js";
import type { MeshSource } from "./meshSource.js";
import type { Shape } from "./shape.js";

export type Indices = Uint16Array | Uint32Array;

/** Those given to `markDirty`, whose GPU buffers may hold more than the CPU knows. */
export const markedGeometries = new WeakSet<Geometry>();

/** `clearCachedVertexData` clears a shared geometry twice, after which only the submeshes know that it has indices. */
function countDrawnIndices(geometry: Geometry): number {
  const subMeshes = geometry.getIndexBuffer()
    ? geometry.meshes.flatMap((mesh) => (mesh.isUnIndexed ? [] : (mesh.subMeshes ?? [])))
    : [];
  return subMeshes.reduce((most, { indexStart, indexCount }) => Math.max(most, indexStart + indexCount), 0);
}

/** Babylon's count has a fraction if an interleaved attribute has an offset. The last vertex counts if it is whole. */
function countVertices(geometry: Geometry, positions: VertexBuffer): number {
  const count = geometry.getTotalVertices();
  return Number.isInteger(count) ? count : Math.ceil(count - (positions.getSize(true) - 1) / positions.byteStride);
}

/** @param offsets What a GreasedLine's shader adds to the positions. */
function readPoints(attribute: VertexBuffer, offsets: VertexBuffer | undefined, count: number): Points {
  const shifted = offsets && readFloats(offsets, 3, count);
  const view = !shifted && viewPoints(attribute, count);
  if (view) return view;
  const positions = readFloats(attribute, 3, count)!;
  return { positions: shifted ? positions.map((value, i) => value + (shifted[i] || 0)) : positions, stride: 3 };
}

/** The vertices and indices of one Babylon geometry, decoded when first needed. */
export class GeometryData {
  readonly sources = new Set<MeshSource>();
  /** Those that meshes can share, by their layout. */
  readonly shapes = new Map<string, Shape>();
  /** Counts changes to positions and skinning weights. */
  version: number = 0;
  /** Counts changes to the indices and to the number of vertices. */
  topologyVersion: number = 0;
  vertexCount: number = 0;
  indexCount: number = 0;
  /** What has been read so far: views of Babylon's arrays, or copies. Statistics count the copies. */
  cachedIndices: Indices | null = null;
  cachedVertices: Points | null = null;
  cachedPositions: Float32Array | null = null;

  private attributes: (VertexBuffer | undefined)[] = [];
  private indexBuffer: DataBuffer | null = null;
  private givenIndices: IndicesArray | null = null;
  private cachedBounds: Float64Array | null = null;

  /** @param readers Who reads each buffer: this keeps its own part of the table. */
  constructor(
    readonly geometry: Geometry,
    private readonly readers: Map<Buffer, Set<GeometryData>>,
  ) {}

  get positionAttribute(): VertexBuffer | undefined {
    return this.attributes[0];
  }

  /** False if only the GPU holds the vertices or the indices. */
  get isReadable(): boolean {
    const hasPositions = this.cachedVertices !== null || hasCpuData(this.attributes[0]!);
    return hasPositions && (this.indexCount === 0 || this.givenIndices !== null);
  }

  /** Babylon's own array if it holds floats. Needs `isReadable`, as do `positions`, `indices` and `bounds`. */
  get vertices(): Points {
    return (this.cachedVertices ??= readPoints(this.attributes[0]!, this.attributes[1], this.vertexCount));
  }

  /** Three floats for each vertex: a copy, which is kept, if they are interleaved. */
  get positions(): Float32Array {
    const { vertices } = this;
    return (this.cachedPositions ??= vertices.stride === 3 ? vertices.positions : copyPoints(vertices));
  }

  get indices(): Indices {
    const given = this.givenIndices!;
    return (this.cachedIndices ??=
      given instanceof Uint16Array || given instanceof Uint32Array ? given : new Uint32Array(given));
  }

  /** From the vertices themselves: Babylon's own bounds go stale. */
  get bounds(): Float64Array {
    return (this.cachedBounds ??= boundPoints(this.vertices.positions, this.vertices.stride));
  }

  /** Catches up with buffers that were replaced. */
  read(): void {
    const { geometry } = this;
    const attributes = WATCHED_KINDS.map((kind) => geometry.getVertexBuffer(kind) ?? undefined);
    const vertexCount = attributes[0] ? countVertices(geometry, attributes[0]) : 0;
    if (vertexCount !== this.vertexCount || attributes.some((attribute, i) => attribute !== this.attributes[i])) {
      this.watch(attributes);
      this.invalidate();
    }
    const indices = geometry.getIndices();
    const indexBuffer = geometry.getIndexBuffer();
    const indexCount =
      indices?.length ||
      geometry.getTotalIndices() ||
      (indexBuffer === this.indexBuffer ? this.indexCount : countDrawnIndices(geometry));
    const isSameBuffer = indexBuffer === this.indexBuffer && indexCount === this.indexCount;
    // After `clearCachedData` the indices read earlier still hold.
    const givenIndices = indices?.length ? indices : isSameBuffer ? this.givenIndices : null;
    if (isSameBuffer && givenIndices === this.givenIndices && vertexCount === this.vertexCount) return;
    this.vertexCount = vertexCount;
    this.indexCount = indexCount;
    this.indexBuffer = indexBuffer;
    this.givenIndices = givenIndices;
    this.invalidateTopology();
  }

  invalidate(): void {
    this.version++;
    this.cachedBounds = null;
    this.cachedVertices = this.cachedPositions = null;
  }

  invalidateTopology(): void {
    this.topologyVersion++;
    this.cachedIndices = null;
  }

  dispose(): void {
    this.watch([]);
  }

  private watch(attributes: (VertexBuffer | undefined)[]): void {
    const { readers } = this;
    for (const attribute of this.attributes) {
      const others = attribute && readers.get(bufferOf(attribute));
      if (others?.delete(this) && others.size === 0) readers.delete(bufferOf(attribute!));
    }
    this.attributes = attributes;
    for (const attribute of attributes) {
      if (attribute) readers.set(bufferOf(attribute), (readers.get(bufferOf(attribute)) ?? new Set()).add(this));
    }
  }
}
