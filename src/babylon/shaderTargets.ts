// How a ComputeShader and a ShaderMaterial each take the ray query library and its buffers.
import type { StorageBuffer } from "@babylonjs/core/Buffers/storageBuffer.js";
import type { ComputeShader } from "@babylonjs/core/Compute/computeShader.pure.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import { ShaderLanguage } from "@babylonjs/core/Materials/shaderLanguage.js";
import type { ShaderMaterial } from "@babylonjs/core/Materials/shaderMaterial.pure.js";
import type { UniformBuffer } from "@babylonjs/core/Materials/uniformBuffer.js";
import { WebGPUDataBuffer } from "@babylonjs/core/Meshes/WebGPU/webgpuDataBuffer.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { fail } from "../dxr/errors.js";
import type { RayQueryLibraryOptions } from "../device/gpu/trace/rayQueryLibrary.js";
import { forgetBindings } from "./materialShaders.js";

/** Starts the name of each define that selects a library. */
export const DEFINE_PREFIX = "RAY_QUERY_LIBRARY_";
const LIBRARY_BUFFER = /^rt(Scene|Heap\d)$/;
/** In group 0 of a compute shader, far above the user's own. */
const FIRST_BINDING = 200;

/** A shader, as a binding sees it. */
export interface ShaderTarget {
  readonly engine: WebGPUEngine;
  readonly libraryOptions: RayQueryLibraryOptions;
  /** Compiles with this define from now on, and forgets the earlier library's buffers. */
  useLibrary(define: string): void;
  /** `index` counts the library's bindings: 0 is its uniform buffer, and the others are storage. */
  setBuffer(name: string, buffer: GPUBuffer, index: number): void;
  /** Has `refresh` called before each use. The shader is not ready while it returns false. */
  beforeUse(refresh: () => boolean): void;
}

interface ComputeInternals {
  _engine: WebGPUEngine;
  _bindings: Record<string, unknown>;
  _context: unknown;
}

/** Babylon asks nothing of a bound buffer but `getBuffer`. */
function attach(shader: ComputeShader | ShaderMaterial, name: string, buffer: GPUBuffer, index: number): void {
  const dataBuffer = new WebGPUDataBuffer(buffer, buffer.size);
  const wrapper = { getBuffer: () => dataBuffer } as unknown;
  if (index === 0) shader.setUniformBuffer(name, wrapper as UniformBuffer);
  else shader.setStorageBuffer(name, wrapper as StorageBuffer);
}

/** A new list, because several shaders may have been given the same one. */
function withDefine(defines: readonly string[] = [], define: string): string[] {
  return [...defines.filter((other) => !other.includes(DEFINE_PREFIX)), `#define ${define}`];
}

function computeTarget(shader: ComputeShader): ShaderTarget {
  const internals = shader as unknown as ComputeInternals;
  const engine = internals._engine;
  const { options } = shader;
  if (!options) fail("shader", "needs a WebGPUEngine and a bindingsMapping");
  return {
    engine,
    libraryOptions: { group: 0, firstBinding: FIRST_BINDING },
    useLibrary(define) {
      options.defines = withDefine(options.defines, define);
      for (const name in internals._bindings) if (LIBRARY_BUFFER.test(name)) delete internals._bindings[name];
      // A context keeps every entry that it has ever bound.
      internals._context = engine.createComputeContext();
    },
    setBuffer(name, buffer, index) {
      options.bindingsMapping = { ...options.bindingsMapping, [name]: { group: 0, binding: FIRST_BINDING + index } };
      attach(shader, name, buffer, index);
      shader.triggerContextRebuild = true;
    },
    beforeUse(refresh) {
      const { isReady, dispatch, dispatchIndirect } = shader;
      shader.isReady = () => refresh() && isReady.call(shader);
      // In fast mode a dispatch does not ask whether the shader is ready.
      shader.dispatch = (...args) => refresh() && dispatch.apply(shader, args);
      shader.dispatchIndirect = (...args) => refresh() && dispatchIndirect.apply(shader, args);
    },
  };
}

function materialTarget(material: ShaderMaterial): ShaderTarget {
  const scene = material.getScene();
  const engine = scene.getEngine() as WebGPUEngine;
  const { options } = material;
  if (!engine.isWebGPU || options.shaderLanguage !== ShaderLanguage.WGSL) {
    fail("shader", "needs a WebGPUEngine and the option shaderLanguage: ShaderLanguage.WGSL");
  }
  return {
    engine,
    libraryOptions: {},
    useLibrary(define) {
      options.defines = withDefine(options.defines, define);
      // A frozen material would keep its effect.
      material.markDirty(true);
    },
    setBuffer(name, buffer, index) {
      attach(material, name, buffer, index);
      scene.resetCachedMaterial();
      forgetBindings(scene);
    },
    beforeUse(refresh) {
      let lastProblem = "";
      // This runs inside the scene's render loop, which an exception would end for every other mesh too.
      const tryRefresh = (): boolean => {
        try {
          return refresh();
        } catch (error) {
          const problem = `The material "${material.name}" cannot trace rays: ${(error as Error).message}`;
          if (problem !== lastProblem) Logger.Error(problem);
          lastProblem = problem;
          return false;
        }
      };
      const { isReady } = material;
      material.isReady = (...args) => tryRefresh() && isReady.apply(material, args);
      // A snapshot replays its draws without asking the material.
      const observer = scene.onBeforeRenderTargetsRenderObservable.add(() => {
        if (engine.snapshotRendering && !tryRefresh()) engine.snapshotRenderingReset();
      });
      material.onDisposeObservable.add(() => observer.remove(true));
    },
  };
}

export function targetOf(shader: ComputeShader | ShaderMaterial): ShaderTarget {
  if (!shader?.setStorageBuffer) fail("shader", "must be a ComputeShader or a ShaderMaterial");
  return "dispatch" in shader ? computeTarget(shader) : materialTarget(shader);
}
