import { tiledPixel } from "../models/rays.js";
import shader from "./fragment.wgsl?raw";

const WIDTH = 1280;
const FORMAT = "r32float";

/** By their code and flags, which scenes on one `GPUDevice` share. */
const pipelines = new WeakMap();

function pipelineFor(gpu, code, flags) {
  if (!pipelines.has(gpu)) pipelines.set(gpu, new Map());
  const made = pipelines.get(gpu);
  if (!made.has(flags + code)) {
    const module = gpu.createShaderModule({ code });
    const fragment = { module, targets: [{ format: FORMAT }], constants: { flags, width: WIDTH } };
    made.set(flags + code, gpu.createRenderPipelineAsync({ layout: "auto", vertex: { module }, fragment }));
  }
  return made.get(flags + code);
}

/** As `prepareResident`, for `traceRay` in a fragment shader. */
export async function prepareFragmentTrace(device, tlas, { rays, count, flags }) {
  const { gpu } = device;
  device.flush();
  const library = device.createRayQueryLibrary({ group: 1, pages: device.heapPages });
  const pipeline = await pipelineFor(gpu, library.code + shader, flags);
  const rayBuffer = device.createBuffer(rays);
  const size = [WIDTH, 4 * Math.ceil(count / WIDTH / 4)];
  const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
  const texture = gpu.createTexture({ size, format: FORMAT, usage });
  return {
    submit() {
      const groups = [[{ binding: 0, resource: { buffer: rayBuffer.gpuBuffer } }], library.getBindGroupEntries(tlas)];
      const encoder = gpu.createCommandEncoder();
      const colorAttachments = [{ view: texture.createView(), loadOp: "clear", storeOp: "store" }];
      const pass = encoder.beginRenderPass({ colorAttachments });
      pass.setPipeline(pipeline);
      groups.forEach((entries, group) =>
        pass.setBindGroup(group, gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(group), entries })),
      );
      pass.draw(3);
      pass.end();
      gpu.queue.submit([encoder.finish()]);
    },
    async distancesAsync() {
      const copy = device.createBuffer(4 * size[0] * size[1]);
      const encoder = gpu.createCommandEncoder();
      encoder.copyTextureToBuffer({ texture }, { buffer: copy.gpuBuffer, bytesPerRow: 4 * WIDTH }, size);
      gpu.queue.submit([encoder.finish()]);
      const texels = new Float32Array(await device.readBufferAsync(copy.address, copy.byteLength));
      copy.dispose();
      return new Float32Array(count).map((_, ray) => texels[tiledPixel(ray, WIDTH)]);
    },
    dispose: () => (rayBuffer.dispose(), texture.destroy()),
  };
}
