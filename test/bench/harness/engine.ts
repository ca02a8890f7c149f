import { createWebGpuEngine } from "../../support/webgpuEngine.js";
import { dawn, watchErrors } from "./gpu.js";

/** Runs `work` with an engine that has timestamps and the `features`. The other options are `createWebGpuEngine`'s. */
export async function withEngine(work, { features = [], ...options } = {}) {
  navigator.gpu = dawn;
  const deviceDescriptor = { requiredFeatures: ["timestamp-query", ...features] };
  const engine = await createWebGpuEngine({ ...options, deviceDescriptor });
  watchErrors(engine._device);
  await work(engine).finally(() => engine.dispose());
}
