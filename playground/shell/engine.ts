import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";

export const engineNames = ["WebGPU", "WebGL2"] as const;
export type EngineName = (typeof engineNames)[number];

export async function hasWebGpuAsync(): Promise<boolean> {
  return Boolean(await navigator.gpu?.requestAdapter());
}

async function createWebGpuEngineAsync(canvas: HTMLCanvasElement): Promise<AbstractEngine> {
  const { WebGPUEngine } = await import("@babylonjs/core/Engines/webgpuEngine.js");
  await import("@babylonjs/core/Engines/WebGPU/Extensions/index.js");
  const engine = new WebGPUEngine(canvas);
  await engine.initAsync();
  return engine;
}

/** An engine as most apps make it: default limits and no optional features. */
export async function createEngineAsync(name: EngineName, canvas: HTMLCanvasElement): Promise<AbstractEngine> {
  const engine =
    name === "WebGPU"
      ? await createWebGpuEngineAsync(canvas)
      : new (await import("@babylonjs/core/Engines/engine.js")).Engine(canvas, true);
  new ResizeObserver(() => engine.resize()).observe(canvas);
  return engine;
}
