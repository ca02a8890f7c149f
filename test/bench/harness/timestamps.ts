const MAX_QUERIES = 4096;
const NANOSECONDS_PER_MS = 1e6;

const METHODS = { compute: "beginComputePass", render: "beginRenderPass" };

/** Puts timestamps around every pass that `work` records, whoever records it. Gives each pass's `kind`, `label` and `ms`. */
export async function timePasses(gpu, work) {
  const querySet = gpu.createQuerySet({ type: "timestamp", count: MAX_QUERIES });
  const { prototype } = GPUCommandEncoder;
  const originals = Object.fromEntries(Object.values(METHODS).map((method) => [method, prototype[method]]));
  const passes = [];
  let queries = 0;
  for (const [kind, method] of Object.entries(METHODS)) {
    prototype[method] = function (descriptor) {
      if (queries === MAX_QUERIES) throw new Error("too many passes to time");
      const timestampWrites = { querySet, beginningOfPassWriteIndex: queries++, endOfPassWriteIndex: queries++ };
      passes.push({ kind, label: descriptor?.label ?? "" });
      return originals[method].call(this, { ...descriptor, timestampWrites });
    };
  }
  try {
    await work(() => passes.length);
  } finally {
    Object.assign(prototype, originals);
  }
  if (queries === 0) throw new Error("no pass was recorded");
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
  return passes.map((pass, i) => ({ ...pass, ms: Number(stamps[2 * i + 1] - stamps[2 * i]) / NANOSECONDS_PER_MS }));
}
