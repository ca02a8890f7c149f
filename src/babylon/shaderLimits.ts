// Whether a device can run a shader. On WebGPU one that it cannot run makes the whole frame invalid.
import type { WebGPUPipelineContext } from "@babylonjs/core/Engines/WebGPU/webgpuPipelineContext.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";

/** `GPUShaderStage.VERTEX` and `FRAGMENT`. */
const STAGES = [1, 2];

type Binding = [what: string, limit: keyof GPUSupportedLimits, test: (entry: GPUBindGroupLayoutEntry) => unknown];

export const TEXTURE_BINDINGS: Binding[] = [
  ["textures", "maxSampledTexturesPerShaderStage", ({ texture }: GPUBindGroupLayoutEntry): unknown => texture],
  ["samplers", "maxSamplersPerShaderStage", ({ sampler }: GPUBindGroupLayoutEntry): unknown => sampler],
];
export const BUFFER_BINDINGS: Binding[] = [
  [
    "uniform buffers",
    "maxUniformBuffersPerShaderStage",
    ({ buffer }: GPUBindGroupLayoutEntry): unknown => buffer?.type === "uniform",
  ],
  [
    "storage buffers",
    "maxStorageBuffersPerShaderStage",
    ({ buffer }: GPUBindGroupLayoutEntry): unknown => buffer && buffer.type !== "uniform",
  ],
];

function describeExcess(count: number, limit: number, what: string): string | null {
  return count > limit ? `it would need ${count} ${what}, and the device allows ${limit}` : null;
}

/** For a compiled shader on WebGPU, whose pipeline is only made when it first draws. Null if it fits. */
export function findExcess(effect: Effect, bindings: Binding[], countsVaryings: boolean): string | null {
  const engine = effect.getEngine() as WebGPUEngine;
  if (!engine.isWebGPU) return null;
  const { limits } = engine._device;
  const context = (effect.getPipelineContext() as WebGPUPipelineContext).shaderProcessingContext;
  const entries = context.bindGroupLayoutEntries.flat();
  for (const [what, limit, test] of bindings) {
    const counts = STAGES.map((stage) => entries.filter((entry) => entry.visibility & stage && test(entry)).length);
    const excess = describeExcess(Math.max(...counts), limits[limit] as number, what);
    if (excess) return excess;
  }
  // `front_facing` takes one.
  const varyings = context["_varyingNextLocation"] + 1;
  return countsVaryings ? describeExcess(varyings, limits.maxInterStageShaderVariables, "varyings") : null;
}

/** For a preprocessed fragment shader on WebGL, where Babylon would log the failure to link it. Null if it fits. */
export function findSamplerExcess(engine: AbstractEngine, code: string): string | null {
  if (engine.isWebGPU) return null;
  const names = [...code.matchAll(/\buniform\s+(?:\w+p\s+)?[iu]?sampler\w+\s+(\w+)/g)].map((match) => match[1]);
  const used = [...new Set(names)].filter((name) => code.split(new RegExp(`\\b${name}\\b`)).length > 2);
  return describeExcess(used.length, engine.getCaps().maxTexturesImageUnits, "textures");
}

/** WebGPU tells of a shader's errors only later, and Babylon does not ask. Null if there are none. */
export async function findCompileErrorAsync(effect: Effect): Promise<string | null> {
  const { stages } = effect.getPipelineContext() as WebGPUPipelineContext;
  const modules = stages ? [stages.vertexStage.module, stages.fragmentStage!.module] : [];
  const infos = await Promise.all(modules.map((module) => module.getCompilationInfo()));
  return infos.flatMap(({ messages }) => messages).find(({ type }) => type === "error")?.message ?? null;
}
