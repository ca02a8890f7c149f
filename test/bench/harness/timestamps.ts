const MAX_QUERIES = 4096;
const NANOSECONDS_PER_MS = 1e6;

/** Puts timestamps around every compute pass that `work` records, whoever records it. Gives each pass's ms. `method` can name render passes instead. */
export async function timePasses(gpu, work, method = "beginComputePass") {
  const querySet = gpu.createQuerySet({ type: "timestamp", count: MAX_QUERIES });
  const beginPass = GPUCommandEncoder.prototype[method];
  let queries = 0;
  GPUCommandEncoder.prototype[method] = function (descriptor) {
    if (queries === MAX_QUERIES) throw new Error("too many compute passes to time");
    const timestampWrites = { querySet, beginningOfPassWriteIndex: queries++, endOfPassWriteIndex: queries++ };
    return beginPass.call(this, { ...descriptor, timestampWrites });
  };
  try {
    await work(() => queries / 2);
  } finally {
    GPUCommandEncoder.prototype[method] = beginPass;
  }
  if (queries === 0) throw new Error("no compute pass was recorded");
  const size = 8 * queries;
  const resolved = gpu.createBuffer({ size, usage: GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC });
  const readable = gpu.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const encoder = gpu.createCommandEncoder();
  encoder.resolveQuerySet(querySet, 0, queries, resolved, 0);
  encoder.copyBufferToBuffer(resolved, 0, readable, 0, size);
  gpu.queue.submit([encoder.finish()]);
  await readable.mapAsync(GPUMapMode.READ);
  const stamps = new BigUint64Array(readable.getMappedRange().slice(0));
  for (const resource of [querySet, resolved, readable]) resource.destroy();
  return Array.from({ length: queries / 2 }, (_, i) => Number(stamps[2 * i + 1] - stamps[2 * i]) / NANOSECONDS_PER_MS);
}
