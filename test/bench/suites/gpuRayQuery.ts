import { Triangle, Vector2, Vector3 } from "three";
import { createDeviceAsync } from "../../../src/device/index.js";
import { compareAnswers } from "../harness/answers.js";
import { gpuTime, requestGpu } from "../harness/gpu.js";
import { traceResident } from "../harness/resident.js";
import { rate } from "../harness/timing.js";
import { loadModel } from "../models/catalogue.js";
import { LEAF_TEXTURE } from "../models/generated.js";
import { makeWorkloads } from "../models/rays.js";
import { buildModel } from "../models/structures.js";
import { createScan } from "../peers/scan.js";
import shader from "./alphaQuery.wgsl?raw";

const WORKGROUP_SIZE = 64;

function passesAlphaTest({ positions, uvs }, vertices, point) {
  if (!uvs) return true;
  const corners = Array.from(vertices, (vertex) => new Vector3().fromArray(positions, 3 * vertex));
  const cornerUvs = Array.from(vertices, (vertex) => new Vector2().fromArray(uvs, 2 * vertex));
  const { size, texels } = LEAF_TEXTURE;
  const [x, y] = Triangle.getInterpolation(point, ...corners, ...cornerUvs, new Vector2())
    .multiplyScalar(size)
    .floor();
  return texels[4 * (y * size + x) + 3] > 0;
}

function createLeafTexture(gpu) {
  const { size, texels } = LEAF_TEXTURE;
  const usage = GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.COPY_DST;
  const texture = gpu.createTexture({ size: [size, size], format: "rgba8unorm", usage });
  gpu.queue.writeTexture({ texture }, texels, { bytesPerRow: 4 * size }, [size, size]);
  return texture;
}

async function traceByQuery(device, tlas, { rays, count }, repeats) {
  const { gpu } = device;
  const library = device.createRayQueryLibrary({ group: 1 });
  const module = gpu.createShaderModule({ code: library.code + shader });
  const pipeline = await gpu.createComputePipelineAsync({ layout: "auto", compute: { module } });
  const [rayBuffer, distances] = [device.createBuffer(rays), device.createBuffer(4 * count)];
  const resources = [
    { buffer: rayBuffer.gpuBuffer },
    { buffer: distances.gpuBuffer },
    createLeafTexture(gpu).createView(),
  ];
  const groups = [resources.map((resource, binding) => ({ binding, resource })), library.getBindGroupEntries(tlas)].map(
    (entries, group) => gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(group), entries }),
  );
  const submit = () => {
    const encoder = gpu.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    groups.forEach((group, index) => pass.setBindGroup(index, group));
    pass.dispatchWorkgroups(Math.ceil(count / WORKGROUP_SIZE));
    pass.end();
    gpu.queue.submit([encoder.finish()]);
  };
  const ms = await gpuTime(gpu, submit, repeats);
  const result = new Float32Array(await device.readBufferAsync(distances.address, distances.byteLength));
  rayBuffer.dispose();
  distances.dispose();
  return { rate: rate(count, ms), distances: result };
}

/** `RayQuery` in a shader of the user's own: on opaque triangles, and with a texture's alpha test. */
export async function gpuRayQuery(report, options) {
  const gpu = await requestGpu();
  const device = await createDeviceAsync({ gpu });
  report.table("GPU: RayQuery with an alpha test, beside the plugin's own batch, which has none");
  for (const name of options.select("sponza", "foliage")) {
    await report.guard(name, async () => {
      const model = await loadModel(name, options);
      const { tlas, dispose } = buildModel(device, model);
      const scan = createScan(model, passesAlphaTest);
      const [primary, diffuse] = await makeWorkloads(model, options.gpuImage, (rays) =>
        device.traceRaysAsync(tlas, rays),
      );
      for (const workload of [primary, diffuse]) {
        await report.row(`${name} ${workload.name}`, async () => {
          const query = await traceByQuery(device, tlas, workload, options.repeats);
          const batch = await traceResident(device, tlas, workload, options.repeats);
          const answers = compareAnswers(model, query.distances, name === "foliage" ? scan(workload) : batch.distances);
          return { value: query.rate, peer: batch.rate, unit: "Mrays/s", answers };
        });
      }
      dispose();
    });
  }
  device.dispose();
}
