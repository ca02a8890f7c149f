import type { VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import type { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Look } from "./plainLook.js";
import type { Part, PlainMesh } from "./plainMesh.js";
import type { Places } from "./plainPlaces.js";
import { Feature } from "./plainShader.js";

/** A batch's draws, as a graphics API keeps them. */
export interface Recording {
  /** Whether it can draw another number of instances. */
  readonly fitsAnyCount: boolean;
  dispose(): void;
}

/** Draws batches with one graphics API. */
export interface Painter {
  /** Starts to compile the part's shader, and says whether it can be used. */
  prepare(part: Part): boolean;
  /** Needs all of its parts to be prepared. */
  record(batch: Batch, target: RenderTargetTexture): Recording;
  /** A look has other uniforms, or is gone. */
  updateLook(look: Look): void;
  dropLook(look: Look): void;
  /** @param isAlone Whether to bind and clear the target. Otherwise Babylon has, and will draw more. */
  draw(batches: readonly Batch[], camera: Uint32Array, target: RenderTargetTexture, isAlone: boolean): void;
  dispose(): void;
}

/** The listed instances of a mesh that are mirrored, or those that are not. Each submesh is one draw of them all. */
export class Batch {
  count: number = 0;
  /** The list that `count` is of. */
  round: number = -1;
  recording: Recording | null = null;
  private start: number = 0;
  private capacity: number = 0;
  private recordedVersion: number = -1;
  private recordedCount: number = 0;
  private recordedBuffer: object | null = null;
  /** The middle of its first instance. */
  private x: number = 0.5;
  private y: number = 0.5;
  private z: number = 0.5;

  constructor(
    readonly source: PlainMesh,
    readonly isMirrored: boolean,
    private readonly places: Places,
  ) {}

  get instanceCount(): number {
    return this.source.thinCount || this.count;
  }

  /** Whether its next place in a list holds the matrix with that `updateFlag` already. */
  expects(stamp: number, round: number): boolean {
    const next = round === this.round ? this.count : 0;
    return next < this.capacity && this.places.holds(this.start + next, stamp);
  }

  add(world: Matrix): void {
    const { places, count, capacity } = this;
    if (count === capacity) {
      this.start = places.grow(this.start, capacity, (this.capacity = 2 * capacity || 1));
      this.recordedVersion = -1;
    }
    if (count === 0) this.locate(world);
    places.set(this.start + this.count++, world);
  }

  /** Records it again if it must be. Returns false while a shader is not ready. */
  record(painter: Painter, target: RenderTargetTexture): boolean {
    const { source, places } = this;
    const isCurrent = source.version === this.recordedVersion && places.buffer === this.recordedBuffer;
    const { instanceCount, recording } = this;
    if (isCurrent && recording && (instanceCount === this.recordedCount || recording.fitsAnyCount)) return true;
    this.recording?.dispose();
    this.recording = null;
    if (source.parts.filter((part) => !painter.prepare(part)).length > 0) return false;
    this.recording = painter.record(this, target);
    this.recordedVersion = source.version;
    this.recordedCount = instanceCount;
    this.recordedBuffer = places.buffer;
    return true;
  }

  /** The part's own, and those of the instances' places. */
  attributesOf({ attributes, features }: Part): [string, VertexBuffer][] {
    const placed = this.places.attributesAt(this.start, !!(features & Feature.Thin));
    return [...attributes, ...placed.map((one): [string, VertexBuffer] => [one.getKind(), one])];
  }

  isClockwise({ isClockwise }: Part): boolean {
    return isClockwise !== null && isClockwise !== this.isMirrored;
  }

  squaredDistanceFrom({ x, y, z }: Vector3): number {
    return (this.x - x) ** 2 + (this.y - y) ** 2 + (this.z - z) ** 2;
  }

  dispose(): void {
    this.recording?.dispose();
    this.recording = null;
    this.places.free(this.start, this.capacity);
  }

  private locate({ m }: Matrix): void {
    const { x, y, z } = this.source.mesh.getRawBoundingInfo()?.boundingBox.center ?? { x: 0, y: 0, z: 0 };
    this.x = x * m[0] + y * m[4] + z * m[8] + m[12];
    this.y = x * m[1] + y * m[5] + z * m[9] + m[13];
    this.z = x * m[2] + y * m[6] + z * m[10] + m[14];
  }
}
