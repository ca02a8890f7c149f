import { NODE_BYTES, readExtent, type Extent } from "../codec/layout.js";
import { QUAD_BYTES } from "../webgpu.js";
import type { Allocation, Heap } from "./heap.js";
import type { Scratch } from "./scratch.js";

/** A structure that has lasted this long is compacted. Those that are rebuilt in every frame never are. */
const AGE_MILLISECONDS = 250;
/** Up to this many primitives have one node, and can spare only a few quads. */
const MAX_SKIPPED = 4;
/** Having freed this share of the heap, it does not wait for the device to rest before the memory is given back. */
const LARGE_GAIN = 1 / 4;

/** Finds how much of their room built structures use, and frees the rest. */
export class Compactor {
  /** Built, and not measured since, each with the time of its build. */
  private readonly waiting = new Map<Allocation, number>();
  private timer: ReturnType<typeof setTimeout> | null = null;

  constructor(
    private readonly heap: Heap,
    private readonly scratch: Scratch,
    private readonly device: { flush(): void; trim(): void },
  ) {}

  /** Whether `compactAllAsync` could win anything. */
  get hasWork(): boolean {
    return this.waiting.size > 0;
  }

  add(allocation: Allocation): void {
    if (allocation.shape.primitiveCount <= MAX_SKIPPED) return;
    this.waiting.set(allocation, performance.now());
    this.schedule();
  }

  forget(allocation: Allocation): void {
    this.waiting.delete(allocation);
  }

  /** Resolves with what each uses, from one read-back. */
  async compactAsync(allocations: readonly Allocation[]): Promise<Extent[]> {
    const { heap } = this;
    this.device.flush();
    const headers = await this.scratch.readAsync(allocations.length * QUAD_BYTES, (destination, done, size) => {
      for (let to = 0; to < size; to += QUAD_BYTES) {
        const { offset, extent } = allocations[(done + to) / QUAD_BYTES];
        heap.memory.copyTo(destination, offset + extent.nodeCount * NODE_BYTES, QUAD_BYTES, to);
      }
    });
    return allocations.map((allocation, i) => {
      const used = readExtent(new Uint32Array(headers, i * QUAD_BYTES, QUAD_BYTES / 4));
      this.forget(allocation);
      // One that was rebuilt meanwhile has a new allocation.
      if (heap.allocations.has(allocation)) heap.shrink(allocation, used);
      return used;
    });
  }

  async compactAllAsync(builtBefore: number = Infinity): Promise<void> {
    const due = [...this.waiting].flatMap(([allocation, time]) => (time <= builtBefore ? [allocation] : []));
    if (due.length > 0) await this.compactAsync(due);
  }

  dispose(): void {
    this.waiting.clear();
    clearTimeout(this.timer ?? undefined);
  }

  private schedule(): void {
    if (this.timer !== null || !this.hasWork) return;
    const run = async (): Promise<void> => {
      const { usedBytes } = this.heap;
      await this.compactAllAsync(performance.now() - AGE_MILLISECONDS / 2);
      if (usedBytes - this.heap.usedBytes > LARGE_GAIN * this.heap.memory.byteLength) this.device.trim();
      this.timer = null;
      this.schedule();
    };
    // It fails only with the device, whose users are told when they next read from it.
    this.timer = setTimeout(() => run().catch(() => this.dispose()), AGE_MILLISECONDS);
  }
}
