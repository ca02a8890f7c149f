// Runs a WGSL expression against a traced scene, once for each input.
import { submitPending } from "../../src/babylon/gpuTextures.js";
import { EnableRayTracing } from "../../src/pure.js";
import { WebGpuBackend } from "../../src/render/backend/webgpu/webGpuBackend.js";
import { TracedScene } from "../../src/render/scene/tracedScene.js";
import { createLayeredKernel } from "../../src/render/shading/layeredKernel.js";
import lights from "../../src/render/shading/lights.wgsl";
import none from "../../src/render/shading/layers/none.wgsl";
import path from "../../src/render/shading/path.wgsl";
import { bufferBinding } from "../../src/shader/declarations.js";
import { wgsl } from "../../src/shader/module.js";

/**
 * `body` is that of `fn run(a: vec4f, b: vec4f) -> mat4x4f`. Each input is eight numbers; each result, four quads.
 * With `cells`, `tally(cell, amount)` adds to so many more numbers, which follow as further quads.
 */
export async function createShadingRig(
  scene,
  body,
  { backend = "cpu", isShaded = true, isLayered = false, cells = 0 } = {},
) {
  const graphics = new WebGpuBackend(scene);
  const traced = new TracedScene(EnableRayTracing(scene, { backend }), graphics);
  const words = 16 + 16 * Math.ceil(cells / 16);
  const main = wgsl(
    `var<private> first: u32;
    fn tally(cell: u32, amount: f32) { values[first + 1u + cell / 16u][cell / 4u % 4u][cell % 4u] += amount; }
    fn run(a: vec4f, b: vec4f) -> mat4x4f { ${body} }
    @compute @workgroup_size(1)
    fn main(@builtin(global_invocation_id) id: vec3u) {
      first = id.x * ${words / 16}u;
      let result = run(values[first][0], values[first][1]);
      values[first] = result;
    }`,
    [bufferBinding("values", "array<mat4x4f>", "read_write")],
  );
  const kernel = isLayered
    ? createLayeredKernel(traced, "test", path, main)
    : traced.createKernel("test", ...(isShaded ? [path, none] : [lights]), main);
  const { gpu } = graphics;

  async function run(inputs) {
    await scene.whenReadyAsync();
    scene.incrementRenderId();
    await traced.prepareAsync(isShaded);
    const data = new Float32Array(words * inputs.length);
    inputs.forEach((input, i) => data.set(input, words * i));
    const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
    const [buffer, staging] = [STORAGE | COPY_SRC, MAP_READ].map((usage) =>
      gpu.createBuffer({ size: data.byteLength, usage: usage | COPY_DST }),
    );
    gpu.queue.writeBuffer(buffer, 0, data);
    kernel.dispatch({ values: { buffer } }, [inputs.length, 1]);
    submitPending(scene);
    const encoder = gpu.createCommandEncoder();
    encoder.copyBufferToBuffer(buffer, 0, staging, 0, data.byteLength);
    gpu.queue.submit([encoder.finish()]);
    await staging.mapAsync(GPUMapMode.READ);
    const { gpuErrors } = scene.getEngine();
    if (gpuErrors.length > 0) throw new Error(gpuErrors.splice(0).join("\n"));
    const results = [...new Float32Array(staging.getMappedRange())];
    return inputs.map((_, i) =>
      Array.from({ length: words / 4 }, (_, quad) => results.slice(words * i + 4 * quad, words * i + 4 * quad + 4)),
    );
  }
  return { traced, run };
}
