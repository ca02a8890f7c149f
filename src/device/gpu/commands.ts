import type { ErrorWatch } from "./errorWatch.js";
import { bindingLimit, roundUp, STORAGE_USAGE, TRANSFER_BYTES } from "./webgpu.js";

interface Copy {
  source: GPUBuffer;
  from: number;
  destination: GPUBuffer;
  to: number;
  size: number;
}

/** The commands that a device has recorded and not yet submitted. */
export class Commands {
  readonly bindingLimit: number;
  readonly beforeChange = new Set<() => void>();
  private open: GPUCommandEncoder | null = null;
  /** It is recorded when the encoder is next asked for. */
  private lastCopy: Copy | null = null;
  private retired: GPUBuffer[] = [];

  /** @param errors Without it, errors are left to the `GPUDevice`'s own reporting. */
  constructor(
    readonly gpu: GPUDevice,
    readonly errors: ErrorWatch | null = null,
  ) {
    this.bindingLimit = bindingLimit(gpu);
  }

  get encoder(): GPUCommandEncoder {
    this.recordCopy();
    return this.open!;
  }

  /** Records a copy. One that goes on where the last command ended is joined to it. */
  copy(source: GPUBuffer, from: number, destination: GPUBuffer, to: number, size: number): void {
    const last = this.lastCopy;
    const isSameBuffers = last?.source === source && last.destination === destination;
    if (isSameBuffers && from === last.from + last.size && to === last.to + last.size) {
      last.size += size;
    } else {
      this.recordCopy();
      this.lastCopy = { source, from, destination, to, size };
    }
  }

  createBuffer(label: string, byteLength: number, usage: number = STORAGE_USAGE): GPUBuffer {
    const descriptor = { label: `ray tracing ${label}`, size: Math.max(16, roundUp(byteLength, 4)), usage };
    return this.errors?.allocate(descriptor) ?? this.gpu.createBuffer(descriptor);
  }

  /** For WebGPU calls that can fail. `call` must not write or submit, which runs the listeners' own calls. */
  guard<T>(call: () => T): T {
    return this.errors ? this.errors.guard(call) : call();
  }

  /** Takes effect before any command that is still unsubmitted. The last word is padded with zeros. */
  write(buffer: GPUBuffer, offset: number, data: ArrayBufferView): void {
    if (data.byteLength === 0) return;
    this.announce();
    this.guard(() => this.writePieces(buffer, offset, data));
  }

  submit(): void {
    if (!this.open) return;
    this.announce();
    const { encoder } = this;
    this.open = null;
    this.guard(() => this.gpu.queue.submit([encoder.finish()]));
  }

  /** Destroys a buffer in a later task: the user's own encoder may still name it, and submit at the end of the frame. */
  retire(buffer: GPUBuffer): void {
    if (this.retired.push(buffer) > 1) return;
    setTimeout(() => {
      this.announce();
      this.submit();
      for (const unused of this.retired.splice(0)) unused.destroy();
    });
  }

  /** Leaves an encoder open. */
  private recordCopy(): void {
    const encoder = (this.open ??= this.gpu.createCommandEncoder({ label: "ray tracing" }));
    const copy = this.lastCopy;
    this.lastCopy = null;
    if (copy) encoder.copyBufferToBuffer(copy.source, copy.from, copy.destination, copy.to, copy.size);
  }

  private writePieces(buffer: GPUBuffer, offset: number, data: ArrayBufferView): void {
    const whole = data.byteLength - (data.byteLength % 4);
    for (let done = 0; done < whole; done += TRANSFER_BYTES) {
      const size = Math.min(TRANSFER_BYTES, whole - done);
      this.gpu.queue.writeBuffer(buffer, offset + done, data.buffer, data.byteOffset + done, size);
    }
    if (whole === data.byteLength) return;
    const tail = new Uint8Array(4);
    tail.set(new Uint8Array(data.buffer, data.byteOffset + whole, data.byteLength - whole));
    this.gpu.queue.writeBuffer(buffer, offset + whole, tail);
  }

  private announce(): void {
    for (const listener of this.beforeChange) listener();
  }
}
