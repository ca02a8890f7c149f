import { GCProfiler, getHeapStatistics } from "node:v8";

/** Counts the bytes of the buffers made on `gpu` until `stop`: `live` until they are destroyed, and their `peak`. */
export function trackGpuMemory(gpu) {
  const usage = { live: 0, peak: 0, stop: () => delete gpu.createBuffer };
  const createBuffer = gpu.createBuffer.bind(gpu);
  function createCountedBuffer(descriptor) {
    const buffer = createBuffer(descriptor);
    const destroy = buffer.destroy.bind(buffer);
    let { size } = descriptor;
    usage.live += size;
    usage.peak = Math.max(usage.peak, usage.live);
    return Object.defineProperty(buffer, "destroy", { value: () => ((usage.live -= size), (size = 0), destroy()) });
  }
  Object.defineProperty(gpu, "createBuffer", { value: createCountedBuffer, configurable: true });
  return usage;
}

/** The bytes that `work` takes from the JavaScript heap, those collected meanwhile included. */
export function allocatedBytes(work) {
  const profiler = new GCProfiler();
  profiler.start();
  const before = getHeapStatistics().used_heap_size;
  work();
  const growth = getHeapStatistics().used_heap_size - before;
  const collected = ({ beforeGC, afterGC }) =>
    beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize;
  return profiler.stop().statistics.reduce((sum, collection) => sum + collected(collection), growth);
}
