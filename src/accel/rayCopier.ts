import { MIN_ORDERED_BYTES, type ArraySource } from "../device/common/arraySource.js";

/** What has gone unused for this long is given back. */
const IDLE_MILLISECONDS = 1000;

/** Copies the rays of batches. A copy cannot wait for its array, so each large one orders an array for the next. */
export class RayCopier {
  private spare: ArrayBuffer | null = null;
  private isOrdered: boolean = false;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly arrays: ArraySource) {}

  copy(rays: Float32Array): Float32Array {
    const { byteLength } = rays;
    if (byteLength < MIN_ORDERED_BYTES) return rays.slice();
    const { spare } = this;
    this.spare = null;
    this.order(byteLength);
    if (!spare || spare.byteLength < byteLength || spare.byteLength > 2 * byteLength) return rays.slice();
    const copy = new Float32Array(spare, 0, rays.length);
    copy.set(rays);
    return copy;
  }

  release(): void {
    clearTimeout(this.timer);
    this.arrays.release();
    this.spare = null;
  }

  private order(byteLength: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.release(), IDLE_MILLISECONDS);
    if (this.isOrdered) return;
    this.isOrdered = true;
    void this.arrays.allocateAsync(byteLength).then((buffer) => {
      this.spare = buffer;
      this.isOrdered = false;
    });
  }
}
