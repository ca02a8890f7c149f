import { BaseBuffer } from "../../common/baseBuffer.js";
import { CapacityError, fail } from "../../../dxr/errors.js";
import type { Commands } from "../commands.js";
import { mebibytes, RAISE_LIMITS } from "../webgpu.js";

/**
 * A buffer of the GPU back end. One made from bytes stays on the CPU until a shader needs it: builds can then check its
 * contents, and thousands of small meshes go up together instead of each in a `GPUBuffer` of its own.
 */
export class GpuBuffer extends BaseBuffer {
  private resident: GPUBuffer | null;

  constructor(
    private readonly commands: Commands,
    source: Uint8Array | GPUBuffer,
    byteLength: number,
    isImported: boolean,
  ) {
    super(byteLength, source instanceof Uint8Array ? source : null, isImported);
    this.resident = source instanceof Uint8Array ? null : source;
  }

  get gpuBuffer(): GPUBuffer {
    if (this.resident) return this.resident;
    if (!this.bytes) fail("gpuBuffer", "the buffer has been disposed");
    if (this.isImported)
      fail("gpuBuffer", "an imported array stays on the CPU; use createBuffer for what the GPU writes");
    this.resident = this.upload(this.bytes);
    this.bytes = null;
    return this.resident;
  }

  /** A buffer with the present contents, for a shader that is recorded right away and only reads. */
  get readable(): GPUBuffer {
    if (!this.isImported || !this.bytes) return this.gpuBuffer;
    const copy = this.upload(this.bytes);
    this.commands.retire(copy);
    return copy;
  }

  override dispose(): void {
    super.dispose();
    // The owner of an imported buffer may destroy it next, and a recorded copy may still read it.
    if (this.resident && this.isImported) this.commands.submit();
    else if (this.resident) this.commands.retire(this.resident);
    this.resident = null;
  }

  private upload(bytes: Uint8Array): GPUBuffer {
    const buffer = createUserBuffer(this.commands, bytes.byteLength);
    this.commands.write(buffer, 0, bytes);
    return buffer;
  }
}

export function createUserBuffer(commands: Commands, byteLength: number): GPUBuffer {
  const limit = commands.gpu.limits.maxBufferSize;
  if (byteLength > limit) {
    throw new CapacityError(
      `A buffer of ${mebibytes(byteLength)} is over this device's limit of ${mebibytes(limit)}. ${RAISE_LIMITS}.`,
    );
  }
  return commands.createBuffer("buffer", byteLength);
}
