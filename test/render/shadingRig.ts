// Runs a WGSL expression against a scene's binding, once for each input.
import { SceneBinding } from "../../src/render/scene/sceneBinding.js";
import { EnableRayTracing } from "../../src/pure.js";

/** `body` is that of `fn run(a: vec4f, b: vec4f) -> mat4x4f`. Each input is eight numbers; each result, four quads. */
export async function createShadingRig(scene, body, { backend = "cpu", isShaded = true } = {}) {
  const binding = SceneBinding.acquire(EnableRayTracing(scene, { backend }));
  if (isShaded) binding.retainShading();
  const main = `
    @group(1) @binding(0) var<storage, read_write> values: array<mat4x4f>;
    fn run(a: vec4f, b: vec4f) -> mat4x4f { ${body} }
    @compute @workgroup_size(1)
    fn main(@builtin(global_invocation_id) id: vec3u) { values[id.x] = run(values[id.x][0], values[id.x][1]); }`;
  const { gpu } = binding;
  const entries = [{ binding: 0, visibility: GPUShaderStage.COMPUTE, buffer: { type: "storage" } }];
  const own = gpu.createBindGroupLayout({ entries });
  const pipelines = new Map();

  async function run(inputs) {
    await scene.whenReadyAsync();
    scene.incrementRenderId();
    await binding.prepareAsync();
    const code = (isShaded ? binding.shadingCode : binding.code) + main;
    if (!pipelines.has(code)) {
      const layout = gpu.createPipelineLayout({ bindGroupLayouts: [binding.layout, own] });
      pipelines.set(code, gpu.createComputePipeline({ layout, compute: { module: gpu.createShaderModule({ code }) } }));
    }
    const data = new Float32Array(16 * inputs.length);
    inputs.forEach((input, i) => data.set(input, 16 * i));
    const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
    const [buffer, staging] = [STORAGE | COPY_SRC, MAP_READ].map((usage) =>
      gpu.createBuffer({ size: data.byteLength, usage: usage | COPY_DST }),
    );
    gpu.queue.writeBuffer(buffer, 0, data);
    const encoder = gpu.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipelines.get(code));
    pass.setBindGroup(0, binding.bindGroup);
    pass.setBindGroup(1, gpu.createBindGroup({ layout: own, entries: [{ binding: 0, resource: { buffer } }] }));
    pass.dispatchWorkgroups(inputs.length);
    pass.end();
    encoder.copyBufferToBuffer(buffer, 0, staging, 0, data.byteLength);
    gpu.queue.submit([encoder.finish()]);
    await staging.mapAsync(GPUMapMode.READ);
    const { gpuErrors } = scene.getEngine();
    if (gpuErrors.length > 0) throw new Error(gpuErrors.splice(0).join("\n"));
    const results = [...new Float32Array(staging.getMappedRange())];
    return inputs.map((_, i) => [0, 4, 8, 12].map((at) => results.slice(16 * i + at, 16 * i + at + 4)));
  }
  return { binding, run };
}
