import code from "./equirect.wgsl?raw";

/** As in the shader. */
const SIDE = 8;

/**
 * A scene's linear, unrotated environment as three lays one out: RGBA floats, bottom row first. It is read from Babylon's
 * cube and not from the file, since the cube's sun is wider.
 */
export async function readEquirect(scene) {
  const gpu = scene.getEngine()._device;
  const { _texture: cube, invertZ, gammaSpace, isRGBD } = scene.environmentTexture;
  if (gammaSpace || isRGBD) throw new Error("the environment is not linear");
  const [width, height] = [8 * cube.width, 4 * cube.width];
  const size = 16 * width * height;
  const buffer = gpu.createBuffer({ size, usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC });
  const readable = gpu.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const constants = { zSign: scene.useRightHandedSystem === invertZ ? 1 : -1 };
  const compute = { module: gpu.createShaderModule({ code }), constants };
  const pipeline = gpu.createComputePipeline({ layout: "auto", compute });
  const sampler = gpu.createSampler({ magFilter: "linear", minFilter: "linear" });
  const entries = [cube._hardwareTexture.view, sampler, { buffer }].map((resource, binding) => ({ binding, resource }));
  const encoder = gpu.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.dispatchWorkgroups(width / SIDE, height / SIDE);
  pass.end();
  encoder.copyBufferToBuffer(buffer, 0, readable, 0, size);
  gpu.queue.submit([encoder.finish()]);
  await readable.mapAsync(GPUMapMode.READ);
  const data = new Float32Array(readable.getMappedRange().slice(0));
  for (const one of [buffer, readable]) one.destroy();
  return { width, height, data };
}
