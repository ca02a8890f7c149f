// A GPU lowers its clocks after a moment of rest, and then does everything up to three times more slowly.
import code from "./spin.wgsl";
import { timePasses } from "./timestamps.js";

const WORKGROUPS = 1024;
const SPIN_MS = 4;
/** Long enough for any GPU to reach its full speed. */
const RAMP_MS = 500;
const NEARLY_FULL_SPEED = 1.08;

/** `spin()` gives the ms of some fixed work, and `fastest` is what that takes at full speed. */
async function createSpinner(gpu) {
  const compute = { module: gpu.createShaderModule({ code }) };
  const pipeline = await gpu.createComputePipelineAsync({ layout: "auto", compute });
  const results = gpu.createBuffer({ size: 4 * 64 * WORKGROUPS, usage: GPUBufferUsage.STORAGE });
  const steps = gpu.createBuffer({ size: 4, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
  const entries = [results, steps].map((buffer, binding) => ({ binding, resource: { buffer } }));
  const group = gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
  const submit = () => {
    const encoder = gpu.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, group);
    pass.dispatchWorkgroups(WORKGROUPS);
    pass.end();
    gpu.queue.submit([encoder.finish()]);
  };
  const spin = async () => (await timePasses(gpu, submit))[0];
  for (let count = 1; count < 2 ** 20 && Math.min(await spin(), await spin()) < SPIN_MS; count *= 2) {
    gpu.queue.writeBuffer(steps, 0, Uint32Array.of(count));
  }
  let fastest = Infinity;
  for (const end = performance.now() + RAMP_MS; performance.now() < end;) fastest = Math.min(fastest, await spin());
  return { spin, fastest };
}

const spinners = new WeakMap();

/** Keeps the GPU busy until it is back at full speed. Call it just before timing either side. */
export async function raiseClocks(gpu) {
  if (!spinners.has(gpu)) spinners.set(gpu, await createSpinner(gpu));
  const { spin, fastest } = spinners.get(gpu);
  const end = performance.now() + RAMP_MS;
  while ((await spin()) > NEARLY_FULL_SPEED * fastest && performance.now() < end);
}
