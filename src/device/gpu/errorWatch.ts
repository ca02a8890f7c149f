/**
 * Catches the errors of a device's WebGPU calls. WebGPU reports them late and skips the commands that they touch, which
 * leaves old data where an answer should be. After one, nothing that the device holds can be trusted.
 */
export class ErrorWatch {
  /** The first error. */
  failure: Error | null = null;
  /** Allocations that WebGPU has yet to confirm. */
  unconfirmed: number = 0;
  private verdicts: Promise<void> = Promise.resolve();

  constructor(private readonly gpu: GPUDevice) {}

  /** Runs `call` in an error scope. It must not run anyone else's WebGPU calls. */
  guard<T>(call: () => T, filter: GPUErrorFilter = "validation"): T {
    this.gpu.pushErrorScope(filter);
    try {
      return call();
    } catch (error) {
      throw this.note(error as Error);
    } finally {
      // A lost device shows when it is read from.
      const verdict = this.gpu.popErrorScope().catch(() => null);
      this.verdicts = this.verdicts.then(() => verdict).then((error) => void (error && this.note(error)));
    }
  }

  allocate(descriptor: GPUBufferDescriptor): GPUBuffer {
    const buffer = this.guard(() => this.guard(() => this.gpu.createBuffer(descriptor), "out-of-memory"));
    this.unconfirmed++;
    void this.verdicts.then(() => this.unconfirmed--);
    return buffer;
  }

  /** Waits for `work`, and rejects with the cause if it or any call so far has failed. */
  async confirmAsync(work: Promise<unknown>): Promise<void> {
    const [outcome] = await Promise.allSettled([work, this.verdicts]);
    if (this.failure) throw this.failure;
    if (outcome.status === "rejected") {
      throw new Error("The GPU device was lost or destroyed before it could answer", { cause: outcome.reason });
    }
  }

  private note(cause: GPUError | Error): Error {
    return (this.failure ??= new Error(`The GPU has failed: ${cause.message || "it gave no reason"}`, { cause }));
  }
}
