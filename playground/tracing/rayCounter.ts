import { StorageBuffer } from "@babylonjs/core/Buffers/storageBuffer.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { createRayMeter } from "../shell/page.js";

/**
 * An `atomic<u32>` for a shader to add its rays to. Call `read` in each frame that traces, and the panel shows the
 * rate delivered: rays over wall time, which includes all else that the frames do.
 */
export function createRayCounter(engine: WebGPUEngine): { buffer: StorageBuffer; read(): void } {
  const buffer = new StorageBuffer(engine, 4);
  const meter = createRayMeter();
  let total = 0;
  let lastArrival = 0;
  const readAsync = async (): Promise<void> => {
    const askedAt = performance.now();
    const frameTime = engine.getDeltaTime();
    const [rays] = new Uint32Array((await buffer.read()).buffer);
    const now = performance.now();
    // Time since the last count, but not the time in which nothing was traced.
    meter((rays - total) >>> 0, now - Math.max(lastArrival, askedAt - frameTime));
    total = rays;
    lastArrival = now;
  };
  return { buffer, read: () => void readAsync() };
}
