import { createWebGpuEngine } from "../../support/webgpuEngine.js";
import { dawn, watchErrors } from "./gpu.js";

/** Runs `work` with an engine that has timestamps and no other feature. `options` are `createWebGpuEngine`'s. */
export async function withEngine(work, options = {}) {
  navigator.gpu = dawn;
  const engine = await createWebGpuEngine({ ...options, deviceDescriptor: { requiredFeatures: ["timestamp-query"] } });
  watchErrors(engine._device);
  await work(engine).finally(() => engine.dispose());
}
