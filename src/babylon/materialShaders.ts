// Lets effects edit the shaders of any material. Babylon's own plugins reach neither BackgroundMaterial, NodeMaterial nor
// ShaderMaterial, cannot be removed, and cannot tell when an injection point is missing.
import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import type { WebGPUCacheBindGroups } from "@babylonjs/core/Engines/WebGPU/webgpuCacheBindGroups.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { Effect, IEffectCreationOptions } from "@babylonjs/core/Materials/effect.pure.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { keepFrozenMeshDrawn } from "./meshDraws.js";

/** The shader that a material asks for. */
export interface ShaderRequest {
  readonly name: unknown;
  readonly options: IEffectCreationOptions;
  /** Makes it, with these options or others. */
  create(options: IEffectCreationOptions): Effect;
}

/** What a hooked material calls. */
export interface ShaderHooks {
  /** A material may have one such beside the others, which take its edits for a part of the material. */
  readonly isFirst?: boolean;
  /** Before the material decides whether its shader is current. */
  beforeCheck(material: Material, mesh: AbstractMesh, subMesh: SubMesh): void;
  afterCheck(subMesh: SubMesh): void;
  createEffect(material: Material, mesh: AbstractMesh, subMesh: SubMesh, request: ShaderRequest): Effect;
  beforeBind?(effect: Effect, material: Material, mesh: Mesh, subMesh: SubMesh): void;
  /** After the material has bound its own values for a draw. */
  afterBind(effect: Effect, material: Material, mesh: Mesh, subMesh: SubMesh): void;
}

// The check that is running now.
const checkingHooks: (ShaderHooks | null)[] = [null, null];
let checkedMaterial: Material | null = null;
let checkedMesh: AbstractMesh | null = null;
let checkedSubMesh: SubMesh | null = null;
const hookedEngines = new WeakSet<AbstractEngine>();

/** A check can also start the shaders of procedural textures and the like, which have neither lights nor morphs. */
function isMeshShader({ indexParameters }: IEffectCreationOptions): boolean {
  return (indexParameters?.maxSimultaneousLights ?? indexParameters?.maxSimultaneousMorphTargets) !== undefined;
}

function hookEngine(engine: AbstractEngine): void {
  if (hookedEngines.has(engine)) return;
  hookedEngines.add(engine);
  const { createEffect } = engine;
  engine.createEffect = (name, stockOptions, ...rest) => {
    if (Array.isArray(stockOptions) || !isMeshShader(stockOptions)) {
      return createEffect.call(engine, name, stockOptions, ...rest);
    }
    const createWith = ([hooks, ...later]: ShaderHooks[], options: IEffectCreationOptions): Effect =>
      hooks
        ? hooks.createEffect(checkedMaterial!, checkedMesh!, checkedSubMesh!, {
            name,
            options,
            create: (edited) => createWith(later, edited),
          })
        : createEffect.call(engine, name, options, ...rest);
    return createWith(
      checkingHooks.filter((hooks) => !!hooks),
      stockOptions,
    );
  };
}

/** Returns what undoes it. A wrapper that the app has put on top stays, and ours then only passes calls on. */
export function hookMaterial(material: Material, hooks: ShaderHooks): () => void {
  hookEngine(material.getScene().getEngine());
  const originals = { isReadyForSubMesh: material.isReadyForSubMesh, bindForSubMesh: material.bindForSubMesh };
  const names = Object.keys(originals) as (keyof typeof originals)[];
  const inherited = names.filter((name) => !Object.hasOwn(material, name));
  // Looked up at each call, so that a wrapper that is put on the prototype later is called too.
  const [check, bind] = names.map((name) => (inherited.includes(name) ? Object.getPrototypeOf(material) : originals));
  const rank = hooks.isFirst ? 0 : 1;
  let current: ShaderHooks | null = hooks;
  const wrappers: typeof originals = {
    isReadyForSubMesh(mesh, subMesh, useInstances) {
      current?.beforeCheck(material, mesh, subMesh);
      const outerHooks = checkingHooks[rank];
      const outerMaterial = checkedMaterial;
      const outerMesh = checkedMesh;
      const outerSubMesh = checkedSubMesh;
      // Hooks that were added after these were undone are further out.
      if (current) {
        checkingHooks[rank] = current;
        checkedMaterial = material;
        checkedMesh = mesh;
        checkedSubMesh = subMesh;
      }
      try {
        return check.isReadyForSubMesh.call(material, mesh, subMesh, useInstances);
      } finally {
        checkingHooks[rank] = outerHooks;
        checkedMaterial = outerMaterial;
        checkedMesh = outerMesh;
        checkedSubMesh = outerSubMesh;
        current?.afterCheck(subMesh);
      }
    },
    bindForSubMesh(world, mesh, subMesh) {
      const { effect } = subMesh;
      if (effect) current?.beforeBind?.(effect, material, mesh, subMesh);
      bind.bindForSubMesh.call(material, world, mesh, subMesh);
      if (effect) current?.afterBind(effect, material, mesh, subMesh);
    },
  };
  Object.assign(material, wrappers);
  return () => {
    current = null;
    for (const name of names.filter((name) => material[name] === wrappers[name])) {
      if (inherited.includes(name)) Reflect.deleteProperty(material, name);
      else Object.assign(material, { [name]: originals[name] });
    }
  };
}

/** In every pass. */
export function shadersOf(subMesh: SubMesh): Effect[] {
  return subMesh._drawWrappers.flatMap((drawWrapper) => drawWrapper?.effect ?? []);
}

/** Has the submesh's next draw check its material, even if either is frozen. */
export function askAgain(subMesh: SubMesh): void {
  const mesh = subMesh.getRenderingMesh();
  if (!mesh._instanceDataStorage?.isFrozen) return;
  keepFrozenMeshDrawn(mesh);
  for (const drawWrapper of subMesh._drawWrappers) if (drawWrapper) drawWrapper._wasPreviouslyReady = false;
}

/**
 * Has the submesh ask for its shaders again in every pass, even if it or its material is frozen.
 * @param mayKeep Whether an old shader may draw while the next one compiles.
 */
export function refreshShaders(subMesh: SubMesh, mayKeep: (effect: Effect) => boolean): void {
  keepFrozenMeshDrawn(subMesh.getRenderingMesh());
  for (const drawWrapper of subMesh._drawWrappers) {
    if (!drawWrapper) continue;
    drawWrapper._wasPreviouslyReady = false;
    drawWrapper._forceRebindOnNextCall = true;
    const { defines, effect } = drawWrapper;
    if (typeof defines === "string") drawWrapper.defines = null;
    else if (defines) {
      // Babylon stops drawing with the shader of a light that was disposed.
      defines.markAsLightDirty(!!effect && !mayKeep(effect));
      defines._renderId = -1;
    }
  }
}

export function isDisposing(scene: Scene): boolean {
  return scene["_isDisposing"];
}

/** Whether the engine draws a snapshot again, with no checks of materials. */
export function isReplayed(scene: Scene): boolean {
  return scene.getEngine().snapshotRendering;
}

/**
 * For when materials get other shaders, textures or buffers. A snapshot would replay its draws with the old ones, and
 * Babylon's cache would keep each mesh's old bind groups for ever.
 */
export function forgetBindings(scene: Scene): void {
  const engine = scene.getEngine() as WebGPUEngine;
  if (!engine.isWebGPU) return;
  if (engine.snapshotRendering) engine.snapshotRenderingReset();
  (engine["_cacheBindGroups"].constructor as typeof WebGPUCacheBindGroups).ResetCache();
}
