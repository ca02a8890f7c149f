import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import type { Effect, IEffectCreationOptions } from "@babylonjs/core/Materials/effect.pure.js";
import type { ShaderRequest } from "../../babylon/materialShaders.js";
import {
  BUFFER_BINDINGS,
  findCompileErrorAsync,
  findExcess,
  findSamplerExcess,
  TEXTURE_BINDINGS,
} from "../../babylon/shaderLimits.js";
import { VARIANT_DEFINE } from "./customMaterials.js";
import { addsVarying, inject, vectorsOf, type Variant } from "./injection.js";

const CUSTOM_UNIFORMS = ["rtEye", "rtViewMatrix", "rtProjectionMatrix"];
/** Links with any vertex shader, and is never drawn. */
const EMPTY_GLSL = "precision highp float;\nlayout(location = 0) out vec4 color;\nvoid main() { color = vec4(0.0); }";
/** About five seconds. After that, a shader whose source or compiler has not arrived is not waited for. */
const MAX_POLLS = 300;

/** Why a shader cannot take a variant's code. */
export interface Refusal {
  readonly reason: string;
  /** The shader is not what the code was written for, as opposed to too large for the device. */
  readonly isError: boolean;
}

/** Engines share shaders by their defines, so equal code must have an equal number in every scene. */
const variantNumbers = new Map<string, number>();
const refusalsByEngine = new WeakMap<AbstractEngine, Map<string, Refusal>>();
const refused = new WeakSet<Effect>();

/** For a shader that was handed out before its refusal was known. */
export function isRefused(effect: Effect): boolean {
  return refused.has(effect);
}

/** Whether a shader is what is asked for, but for effects' code. */
export function isVariantOf(effect: Effect, { name, options }: ShaderRequest): boolean {
  const [defines] = effect.defines.split(`\n#define ${VARIANT_DEFINE} `);
  return defines === options.defines && JSON.stringify(effect.name) === JSON.stringify(name);
}

/** Compiles shaders with effects' code, and learns which of them cannot be drawn before any is. */
export class VariantCompiler {
  /** By a shader's name and defines. */
  private readonly refusals: Map<string, Refusal>;
  private readonly watched = new WeakSet<Effect>();
  /** Each with the number of times that it has been waited for. */
  private readonly compiling = new Map<Effect, number>();

  /** @param onLateRefusal A shader that was handed out must be asked for again. */
  constructor(
    private readonly engine: AbstractEngine,
    private readonly onLateRefusal: () => void,
  ) {
    if (!refusalsByEngine.has(engine)) refusalsByEngine.set(engine, new Map());
    this.refusals = refusalsByEngine.get(engine)!;
  }

  compile({ name, options, create }: ShaderRequest, variant: Variant): Effect | Refusal {
    const code = JSON.stringify(variant);
    if (!variantNumbers.has(code)) variantNumbers.set(code, variantNumbers.size + 1);
    const defines = `${options.defines}\n#define ${VARIANT_DEFINE} ${variantNumbers.get(code)}\n`;
    const key = JSON.stringify(name) + defines;
    if (this.refusals.has(key)) return this.refusals.get(key)!;
    let isHandedOut = false;
    const refuse = (reason: string | null, isError: boolean): void => {
      if (!reason) return;
      if (!this.refusals.has(key)) this.refusals.set(key, { reason, isError });
      if (!isHandedOut) return;
      refused.add(effect);
      this.onLateRefusal();
    };
    const effect = create({ ...this.extend(options, variant, refuse), defines });
    this.watch(effect, variant, refuse);
    isHandedOut = !this.refusals.has(key);
    if (isHandedOut) return effect;
    this.compiling.delete(effect);
    // One that is still being processed would fail if it were disposed now.
    effect.executeWhenCompiled(() => queueMicrotask(() => effect.dispose()));
    return this.refusals.get(key)!;
  }

  /** Has `poll` wait for a shader that is all ours. */
  waitFor(effect: Effect): void {
    this.compiling.set(effect, 0);
    effect.executeWhenCompiled(() => this.compiling.delete(effect));
  }

  /** Whether a shader with our code is still on its way. The app's others may never come. */
  poll(): boolean {
    for (const [effect, polls] of this.compiling) {
      const isLinking = !this.engine.isWebGPU && effect.getPipelineContext();
      if (effect.isDisposed || effect.getCompilationError() || (polls > MAX_POLLS && !isLinking)) {
        this.compiling.delete(effect);
      } else this.compiling.set(effect, polls + 1);
    }
    return this.compiling.size > 0;
  }

  private watch(effect: Effect, variant: Variant, refuse: (reason: string | null, isError: boolean) => void): void {
    if (this.watched.has(effect)) return;
    this.watched.add(effect);
    for (const other of this.compiling.keys()) if (other.isDisposed) this.compiling.delete(other);
    this.compiling.set(effect, 0);
    effect.executeWhenCompiled(() => {
      refuse(findExcess(effect, [...TEXTURE_BINDINGS, ...BUFFER_BINDINGS], addsVarying(variant)), false);
      findCompileErrorAsync(effect)
        .then((error) => refuse(error && `its shader does not compile with their code: ${error}`, true))
        // The device was lost, and the shader with it.
        .catch(() => {})
        .finally(() => this.compiling.delete(effect));
    });
  }

  private extend(
    options: IEffectCreationOptions,
    variant: Variant,
    refuse: (reason: string | null, isError: boolean) => void,
  ): IEffectCreationOptions {
    const { samplers = [], uniforms = [], readsSignals } = variant.code;
    const custom = variant.isGeneric ? CUSTOM_UNIFORMS : [];
    return {
      ...options,
      samplers: [...options.samplers, ...samplers, ...(readsSignals ? ["rtSignals"] : [])],
      uniformsNames: [...options.uniformsNames, ...uniforms, ...vectorsOf(variant), ...custom],
      // What fails is made again without our code, and only then is the material's own trouble.
      fallbacks: null,
      onError: (_, errors) => refuse(`its shader does not compile with their code: ${errors.split("\n")[0]}`, true),
      processCodeAfterIncludes: (stage, source, defines) =>
        inject(stage, options.processCodeAfterIncludes?.(stage, source, defines) ?? source, variant, (anchor) =>
          refuse(`its shader has no "${anchor}". A plugin rewrites it, or this Babylon.js is not supported`, true),
        ),
      processFinalCode: (stage, source, defines) => {
        const code = options.processFinalCode?.(stage, source, defines) ?? source;
        const excess = stage === "fragment" ? findSamplerExcess(this.engine, code) : null;
        refuse(excess, false);
        return excess ? EMPTY_GLSL : code;
      },
    };
  }
}
