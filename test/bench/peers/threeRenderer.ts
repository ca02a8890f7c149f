// three's WebGPU renderer and three-gpu-pathtracer under Node.
import { WebGPUPathTracer } from "three-gpu-pathtracer/webgpu";
import * as THREE from "three/webgpu";
import { requestAdapter, watchErrors } from "../harness/gpu.js";

export const KERNELS = ["wavefront", "megakernel"];

/** It gets every limit and float format that the adapter has. */
async function requestPeerGpu() {
  const adapter = await requestAdapter();
  const requiredLimits = {};
  for (const name in adapter.limits)
    if (typeof adapter.limits[name] === "number") requiredLimits[name] = adapter.limits[name];
  const requiredFeatures = [...adapter.features].filter((name) => /float32|subgroups$|tier|core/.test(name));
  return watchErrors(await adapter.requestDevice({ requiredFeatures, requiredLimits }));
}

export async function createRenderer([width, height]) {
  const gpu = await requestPeerGpu();
  globalThis.self ??= globalThis;
  globalThis.requestAnimationFrame ??= () => 0;
  globalThis.cancelAnimationFrame ??= () => {};
  let texture;
  const context = {
    configure: ({ format, usage }) => (texture = gpu.createTexture({ size: [width, height], format, usage })),
    getCurrentTexture: () => texture,
  };
  const canvas = {
    width,
    height,
    style: {},
    addEventListener() {},
    removeEventListener() {},
    getContext: () => context,
  };
  const renderer = await new THREE.WebGPURenderer({ device: gpu, canvas }).init();
  renderer.setSize(width, height, false);
  return renderer;
}

/** One that only accumulates: it shows no preview and draws nothing. */
export function createTracer(renderer, kernel, maxBounces) {
  const tracer = new WebGPUPathTracer(renderer);
  if (kernel === "megakernel") tracer.useMegakernel(true);
  const plain = {
    renderDelay: 0,
    minSamples: 0,
    dynamicLowRes: false,
    adaptiveFrameBudget: false,
    renderToCanvas: false,
  };
  return Object.assign(tracer, plain, { maxBounces });
}

export function toThreeCamera({ fov, position, target, minZ, maxZ }, aspect) {
  const camera = new THREE.PerspectiveCamera(THREE.MathUtils.radToDeg(fov), aspect, minZ, maxZ);
  camera.position.fromArray(position.asArray());
  camera.lookAt(...target.asArray());
  return camera;
}
