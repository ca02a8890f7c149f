import { create, globals } from "webgpu";
import { logShader } from "./shaderLog.js";

Object.assign(globalThis, globals);

const { createShaderModule } = GPUDevice.prototype;
Object.defineProperty(GPUDevice.prototype, "createShaderModule", {
  value(descriptor) {
    logShader(descriptor);
    return createShaderModule.call(this, descriptor);
  },
});

/** Kept for the life of the process: Dawn crashes if it is collected while a device is in use. */
export const gpu = create([]);

/** A WebGPU device, with default limits and no features unless `describe(adapter)` asks for more. */
export async function requestGpuDevice(describe = (_adapter) => ({})) {
  const adapter = await gpu.requestAdapter();
  if (!adapter) throw new Error("No WebGPU adapter: see the README for how the tests find one");
  return adapter.requestDevice(describe(adapter));
}

/** The device, reporting a smaller binding, so that a few megabytes span the heap's pages. */
export function withPageBytes(gpu, bytes) {
  const limits = new Proxy(gpu.limits, {
    get: (real, name) => (name === "maxStorageBufferBindingSize" ? bytes : real[name]),
  });
  return new Proxy(gpu, {
    get: (real, name) =>
      name === "limits" ? limits : typeof real[name] === "function" ? real[name].bind(real) : real[name],
  });
}
