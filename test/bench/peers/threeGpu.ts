import { BVHComputeData, rayIntersectionResultStruct, rayStruct, wgslTagFn } from "three-mesh-bvh/webgpu";
import { instanceIndex, storage } from "three/tsl";
import { StorageBufferAttribute, WebGPURenderer } from "three/webgpu";
import { RAY_FLOATS } from "../../../src/dxr/rays.js";
import { elapsed } from "../harness/timing.js";
import { withBoundsTrees } from "./threeCpu.js";
import { toThreeScene } from "./threeScene.js";

const WORKGROUP_SIZE = 64;

/** Builds the peer's trees. `ms` leaves out their upload, which it makes at the first dispatch. */
export async function buildGpuPeer(model, options) {
  const root = toThreeScene(model);
  const data = new BVHComputeData(root);
  const ms = await elapsed(() => (withBoundsTrees(root, options), data.update()));
  return { data, ms };
}

async function createRenderer(gpu) {
  globalThis.self ??= globalThis;
  globalThis.requestAnimationFrame ??= () => 0;
  globalThis.cancelAnimationFrame ??= () => {};
  const canvas = { width: 1, height: 1, style: {}, addEventListener() {}, removeEventListener() {} };
  return new WebGPURenderer({ device: gpu, canvas }).init();
}

/** The kernel for a workload. A closest hit writes as much as the plugin does; an any-hit writes one float. */
function traceFunction({ fns }, rays, hits, { anyHit }) {
  const readRay = wgslTagFn`
    fn readRay(index: u32) -> ${rayStruct} {
      return ${rayStruct}(${rays}[2u * index].xyz, ${rays}[2u * index + 1u].xyz, 0.0);
    }`;
  if (anyHit) {
    return wgslTagFn`
      fn traceAny(index: u32) -> void {
        if (2u * index >= arrayLength(&${rays})) { return; }
        ${hits}[index] = select(-1.0, 1.0, ${fns.raycastAnyHit}(${readRay}(index)));
      }`;
  }
  return wgslTagFn`
    fn traceClosest(index: u32) -> void {
      if (2u * index >= arrayLength(&${rays})) { return; }
      var hit: ${rayIntersectionResultStruct};
      let found = ${fns.raycastFirstHit}(${readRay}(index), &hit);
      ${hits}[2u * index] = vec4f(select(-1.0, hit.dist, found), hit.barycoord.yz, f32(hit.indices.w));
      ${hits}[2u * index + 1u] = vec4f(f32(hit.objectIndex), hit.side, 0.0, 0.0);
    }`;
}

const renderers = new WeakMap();

/**
 * Puts a workload's rays on the GPU for three-mesh-bvh's own kernel.
 * @param data From `buildGpuPeer`.
 */
export async function preparePeerTrace(gpu, data, workload) {
  if (!renderers.has(gpu)) renderers.set(gpu, await createRenderer(gpu));
  const renderer = renderers.get(gpu);
  const { rays, count, anyHit } = workload;
  const stride = anyHit ? 1 : RAY_FLOATS;
  const rayAttribute = new StorageBufferAttribute(rays, 4);
  const hitAttribute = new StorageBufferAttribute(new Float32Array(count * stride), anyHit ? 1 : 4);
  const trace = traceFunction(
    data,
    storage(rayAttribute, "vec4").toReadOnly().setName("rays"),
    storage(hitAttribute, anyHit ? "float" : "vec4").setName("hits"),
    workload,
  );
  const kernel = trace(instanceIndex).computeKernel([WORKGROUP_SIZE]);
  return {
    submit: () => renderer.compute(kernel, [Math.ceil(count / WORKGROUP_SIZE)]),
    /** Makes the next `submit` upload the rays again. */
    invalidateRays: () => (rayAttribute.needsUpdate = true),
    readAsync: () => renderer.getArrayBufferAsync(hitAttribute),
    async distancesAsync() {
      const floats = new Float32Array(await this.readAsync());
      const distances = new Float32Array(count);
      for (let ray = 0; ray < count; ray++) distances[ray] = floats[ray * stride];
      return distances;
    },
    dispose: () => [kernel, rayAttribute, hitAttribute].forEach((item) => item.dispose()),
  };
}
