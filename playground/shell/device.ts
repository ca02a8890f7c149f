import type { Scene } from "@babylonjs/core/scene.js";
import "babylon-raytracing";
import type { GpuDevice } from "babylon-raytracing/dxr";
import { showFigure } from "./page.js";

/** The scene's GPU device, for demos that describe their own geometry. */
export async function getGpuDeviceAsync(scene: Scene): Promise<GpuDevice> {
  const rt = scene.enableRayTracing({ backend: "gpu" });
  await rt.whenReadyAsync({ batches: true, picking: false });
  showFigure("Back end", rt.backend.toUpperCase());
  return rt.device as GpuDevice;
}

/** Runs `build` on an idle GPU and shows how long it took until its structures were traceable. */
export async function timeBuildAsync<T>(device: GpuDevice, build: () => T): Promise<T> {
  await device.gpu.queue.onSubmittedWorkDone();
  const start = performance.now();
  const result = build();
  device.flush();
  await device.gpu.queue.onSubmittedWorkDone();
  showFigure("Build time", `${(performance.now() - start).toFixed(1)} ms`);
  return result;
}
