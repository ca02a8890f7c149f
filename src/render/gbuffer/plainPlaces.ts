import { Buffer, VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import { Vector3, type Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { RangeAllocator } from "../../device/gpu/memory/rangeAllocator.js";

/** A world matrix without its last row. */
const FLOATS = 12;
/** A divisor that no count of instances reaches, so that all of them read the same place. */
export const FOR_ALL_INSTANCES = 2 ** 30;

/** The world matrices of all plain draws, in one vertex buffer. */
export class Places {
  /** Null until the first upload, and another after it has grown. */
  buffer: Buffer | null = null;
  /** Is taken from every matrix. */
  readonly origin = new Vector3();
  private readonly allocator = new RangeAllocator(0, Infinity);
  private floats = new Float32Array(64 * FLOATS);
  /** The `updateFlag` of what each place holds. Babylon gives no two matrices the same. */
  private stamps: number[] = [];
  private firstChanged: number = Infinity;
  private lastChanged: number = -1;

  constructor(private readonly scene: Scene) {}

  /** Before a list's places are set. */
  begin(origin: Readonly<Vector3>): void {
    if (this.origin.equals(origin)) return;
    this.origin.copyFrom(origin);
    this.stamps.fill(-1);
  }

  /** Moves a range to a larger one, and returns its start. */
  grow(start: number, size: number, newSize: number): number {
    const { allocator, stamps } = this;
    const newStart = allocator.allocate(newSize)!;
    while (stamps.length < allocator.top) stamps.push(-1);
    if (allocator.top * FLOATS > this.floats.length) {
      const floats = new Float32Array(2 * allocator.top * FLOATS);
      floats.set(this.floats);
      this.floats = floats;
      this.dispose();
    }
    // What is left there may be of a batch that is mirrored the other way.
    stamps.fill(-1, newStart, newStart + newSize);
    stamps.copyWithin(newStart, start, start + size);
    this.floats.copyWithin(newStart * FLOATS, start * FLOATS, (start + size) * FLOATS);
    this.noteChange(newStart, newStart + size);
    allocator.free(start, size);
    return newStart;
  }

  free(start: number, size: number): void {
    this.allocator.free(start, size);
  }

  holds(index: number, stamp: number): boolean {
    return this.stamps[index] === stamp;
  }

  set(index: number, world: Matrix): void {
    this.stamps[index] = world.updateFlag;
    const { m } = world;
    const { x, y, z } = this.origin;
    this.write(index, 0, m[0], m[1], m[2], m[12] - x);
    this.write(index, 4, m[4], m[5], m[6], m[13] - y);
    this.write(index, 8, m[8], m[9], m[10], m[14] - z);
  }

  /** Returns whether any place has changed. */
  upload(): boolean {
    const { floats, firstChanged, lastChanged } = this;
    if (lastChanged < 0) return false;
    const changed = floats.subarray(firstChanged * FLOATS, (lastChanged + 1) * FLOATS);
    if (this.buffer) this.buffer.updateDirectly(changed, firstChanged * FLOATS);
    else this.buffer = new Buffer(this.scene.getEngine(), floats, true, FLOATS, false, true);
    this.firstChanged = Infinity;
    this.lastChanged = -1;
    return true;
  }

  /** The attributes for a draw whose first instance is at `start`. All thin instances share that one. */
  attributesAt(start: number, isThin: boolean): VertexBuffer[] {
    const common = { stride: FLOATS, size: 4, instanced: true, divisor: isThin ? FOR_ALL_INSTANCES : 1 };
    return [0, 1, 2].map(
      (i) =>
        new VertexBuffer(this.scene.getEngine(), this.buffer!, `place${i}`, {
          ...common,
          offset: start * FLOATS + 4 * i,
        }),
    );
  }

  dispose(): void {
    this.buffer?.dispose();
    this.buffer = null;
  }

  private write(index: number, offset: number, x: number, y: number, z: number, w: number): void {
    const { floats } = this;
    const { fround } = Math;
    const at = index * FLOATS + offset;
    const isSame = floats[at] === fround(x) && floats[at + 1] === fround(y) && floats[at + 2] === fround(z);
    if (isSame && floats[at + 3] === fround(w)) return;
    floats[at] = x;
    floats[at + 1] = y;
    floats[at + 2] = z;
    floats[at + 3] = w;
    this.noteChange(index, index);
  }

  private noteChange(first: number, last: number): void {
    this.firstChanged = Math.min(this.firstChanged, first);
    this.lastChanged = Math.max(this.lastChanged, last);
  }
}
