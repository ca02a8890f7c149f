// At rest, or under light work, a GPU lowers its clocks and runs up to three times more slowly. An H200 needs 500 ms of
// full load to raise them, and then holds them for about 600 ms.
import code from "./spin.wgsl?raw";

const SPIN_MS = 600;
/** Leaves the timing that follows a part of the hold. */
const FRESH_MS = 400;
const WORKGROUPS = 4096;
const STEPS = 100_000;
const DISPATCHES_PER_WAIT = 4;

const spinners = new WeakMap();
let lastSpin = -Infinity;

/** Gives a function that loads the GPU for some milliseconds. */
async function createSpinner(gpu) {
  const compute = { module: gpu.createShaderModule({ code }), constants: { steps: STEPS } };
  const pipeline = await gpu.createComputePipelineAsync({ layout: "auto", compute });
  const buffer = gpu.createBuffer({ size: 4, usage: GPUBufferUsage.STORAGE });
  const entries = [{ binding: 0, resource: { buffer } }];
  const group = gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
  return () => {
    const encoder = gpu.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, group);
    for (let i = 0; i < DISPATCHES_PER_WAIT; i++) pass.dispatchWorkgroups(WORKGROUPS);
    pass.end();
    gpu.queue.submit([encoder.finish()]);
    return gpu.queue.onSubmittedWorkDone();
  };
}

/** Brings the GPU to full speed. Call it just before timing either side. A software driver has no clocks to raise. */
export async function raiseClocks(gpu) {
  if (gpu.adapterInfo.isFallbackAdapter || performance.now() - lastSpin < FRESH_MS) return;
  if (!spinners.has(gpu)) spinners.set(gpu, await createSpinner(gpu));
  for (const end = performance.now() + SPIN_MS; performance.now() < end;) await spinners.get(gpu)();
  lastSpin = performance.now();
}
