import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import { Material } from "@babylonjs/core/Materials/material.pure.js";
import { MaterialPluginEvent } from "@babylonjs/core/Materials/materialPluginEvent.js";
import { ShaderLanguage } from "@babylonjs/core/Materials/shaderLanguage.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { mayDisplaceVertices } from "../../babylon/displacement.js";
import { catchesShadows, type ShadowOnlyMaterial } from "../../babylon/material/catcher.js";
import { drawsTriangles } from "../../babylon/material/faces.js";
import { isGeneric, kindOf } from "../../babylon/material/kind.js";
import {
  forgetBindings,
  hookMaterial,
  isDisposing,
  refreshShaders,
  shadersOf,
  type ShaderHooks,
  type ShaderRequest,
} from "../../babylon/materialShaders.js";
import type { View } from "../gbuffer/view.js";
import { listCandidates } from "./candidates.js";
import { customLights, shaderRefreshers } from "./customMaterials.js";
import { genericFamilyOf, lightsOf } from "./lightLoop.js";
import { MaterialBindings, stockRequestOf, type BindingHost } from "./materialBindings.js";
import type { Family, MaterialTarget } from "./materialCode.js";
import { ShaderSwaps, whenCompiledAsync } from "./shaderSwaps.js";
import { isVariantOf, VariantCompiler, type Refusal } from "./variantCompiler.js";

/** A catcher is blended, but stands for a solid ground. */
function hidesWhatIsBehind(material: Material, family: Family, mesh: AbstractMesh): boolean {
  // Lines and points have no plane that rays could start from.
  if (!drawsTriangles(material, mesh)) return false;
  return family === "catcher" || !material.needAlphaBlendingForMesh(mesh);
}

/** What a render pass draws: a G-buffer, a picture that has one, or one that has none, such as a mirror's. */
export type PassKind = "surface" | "screen" | "other";

export interface PluginHost extends BindingHost {
  readonly views: { readonly current: View | null; passKind(passId: number): PassKind };
  reconfigure(): void;
}

/** Those that are disposed, but still have shaders that draw. */
const retiring = new WeakMap<Scene, MaterialPlugin>();

/** Puts all effects' code into a scene's materials. */
export class MaterialPlugin implements ShaderHooks {
  readonly compiler: VariantCompiler;
  readonly swaps: ShaderSwaps;
  invalidationCount: number = 0;
  private readonly scene: Scene;
  /** A generic material has no family until it asks for a shader that has lights. */
  private readonly hooked = new Map<Material, { family: Family | null; undo(): void }>();
  private readonly bindings: MaterialBindings;
  /** Frozen materials and ShaderMaterials would not notice a change of `receiveShadows`, nor any of `activeLight`. */
  private readonly receivers = new WeakMap<SubMesh, unknown>();
  /** All that have asked for a shader. Some are not in the scene, such as the source of a container's instances. */
  private readonly drawn = new Map<AbstractMesh, { remove(isDeferred: true): void }>();
  private readonly observers: { remove(isDeferred: true): void }[];
  /** Those whose shader cannot draw a G-buffer, so that no signal describes their fragments. */
  private readonly surfaceless = new WeakSet<Material>();
  private readonly reported = new WeakSet<Material>();

  constructor(private readonly host: PluginHost) {
    const scene = (this.scene = host.scene);
    this.compiler = new VariantCompiler(scene.getEngine(), () => this.invalidate());
    this.bindings = new MaterialBindings(host);
    this.swaps = new ShaderSwaps(scene, (effect) => this.bindings.canBind(effect));
    const previous = retiring.get(scene);
    previous?.unhook();
    for (const subMesh of previous?.subMeshes ?? []) this.swaps.refresh(subMesh);
    previous?.forgetMeshes();
    for (const material of scene.materials) this.attach(material);
    this.observers = [
      Material.OnEventObservable.add((material) => this.attach(material), MaterialPluginEvent.Created),
      scene.onNewMaterialAddedObservable.add((material) => {
        // The notice comes late, so the material may have been disposed.
        if (!this.hooked.has(material) && scene.materials.includes(material)) this.attachLate(material);
      }),
    ];
  }

  private get subMeshes(): SubMesh[] {
    return [...new Set([...this.scene.meshes, ...this.drawn.keys()])].flatMap(({ subMeshes }) => subMeshes ?? []);
  }

  /** Has every mesh ask for its shaders again. */
  invalidate(): void {
    this.invalidationCount++;
    for (const subMesh of this.subMeshes) this.swaps.refresh(subMesh);
    forgetBindings(this.scene);
  }

  /** The host has other effects. New ones may take some frames to reach every mesh. */
  followEffects(): void {
    if (!this.bindings.follow()) return this.invalidate();
    this.invalidationCount++;
    this.swaps.begin(this.subMeshes);
    forgetBindings(this.scene);
  }

  /** Whether effects can edit the material's shader. */
  takesEffects(material: Material): boolean {
    this.attachLate(material);
    return !!this.activeFamily(material) && !this.surfaceless.has(material);
  }

  /** Whether the submesh belongs in a G-buffer, and its material can draw one. */
  drawsSurface(subMesh: SubMesh): boolean {
    const material = subMesh.getMaterial();
    if (!material || !this.takesEffects(material)) return false;
    const family = this.activeFamily(material)!;
    if (!hidesWhatIsBehind(material, family, subMesh.getEffectiveMesh())) return false;
    return family !== "catcher" || catchesShadows(material, subMesh.getRenderingMesh());
  }

  beforeCheck(material: Material, { receiveShadows }: AbstractMesh, subMesh: SubMesh): void {
    const known = this.receivers.get(subMesh);
    const received = receiveShadows && ((material as ShadowOnlyMaterial).activeLight ?? true);
    if (received !== known) {
      this.receivers.set(subMesh, received);
      this.track(subMesh.getMesh());
      // One that was not in the scene may have a shader from before there were effects.
      const isDue = this.host.active.length > 0 && (known !== undefined || !this.swaps.isStale(subMesh));
      if (isDue) this.swaps.refresh(subMesh);
    }
    this.swaps.beforeCheck(subMesh);
  }

  afterCheck(subMesh: SubMesh): void {
    this.swaps.afterCheck(subMesh);
  }

  createEffect(material: Material, mesh: AbstractMesh, subMesh: SubMesh, request: ShaderRequest): Effect {
    const next = this.compile(material, mesh, request);
    const drawn = subMesh.effect;
    const isSwap = drawn && material.allowShaderHotSwapping && isVariantOf(drawn, request);
    return isSwap ? this.swaps.choose(subMesh, drawn, next) : next;
  }

  afterBind(effect: Effect, material: Material, mesh: Mesh): void {
    this.bindings.bind(effect, material, mesh);
  }

  /** Where shaders compile in the background, it stays in the materials until their own are ready. */
  dispose(): void {
    const { scene } = this;
    for (const observer of this.observers) observer.remove(true);
    const drawn = scene.getEngine().isWebGPU || isDisposing(scene) ? [] : this.subMeshes.flatMap(shadersOf);
    const stock = [...new Set(drawn)]
      .flatMap((effect) => stockRequestOf(effect) ?? [])
      .map((one) => one.create(one.options));
    const finish = (): void => {
      this.unhook();
      for (const subMesh of this.subMeshes) refreshShaders(subMesh, (effect) => !stockRequestOf(effect));
      this.forgetMeshes();
    };
    if (stock.every((effect) => effect.isReady())) return finish();
    retiring.set(scene, this);
    void Promise.all(stock.map(whenCompiledAsync)).then(() => retiring.get(scene) === this && finish());
  }

  private track(mesh: AbstractMesh): void {
    if (this.drawn.has(mesh)) return;
    const observer = mesh.onDisposeObservable.add(() => this.drawn.delete(mesh));
    this.drawn.set(mesh, observer);
  }

  private unhook(): void {
    retiring.delete(this.scene);
    this.swaps.dispose();
    for (const { undo } of this.hooked.values()) undo();
    this.hooked.clear();
  }

  private forgetMeshes(): void {
    for (const observer of this.drawn.values()) observer.remove(true);
    this.drawn.clear();
  }

  /** The shader with as many of the effects as it can take, which may be none. */
  private compile(material: Material, mesh: AbstractMesh, request: ShaderRequest): Effect {
    const { host } = this;
    const entry = this.hooked.get(material);
    if (entry && isGeneric(material)) {
      shaderRefreshers.set(material, () => host.reconfigure());
      entry.family = genericFamilyOf(material, request, entry.family);
    }
    const pass = host.views.passKind(this.scene.getEngine().currentRenderPassId);
    const target = this.describe(material, mesh, request, pass === "screen");
    if (!target) return request.create(request.options);
    const isDisplaced = mayDisplaceVertices(material);
    let refusal: Refusal | null = null;
    for (const candidate of listCandidates(host, target, isDisplaced, pass === "surface")) {
      const result = candidate.refusal ?? this.compiler.compile(request, candidate.variant);
      if ("reason" in result) {
        refusal ??= result;
        continue;
      }
      if (!candidate.isWhole) this.report(material, refusal!);
      this.bindings.add(result, candidate, target, request);
      return result;
    }
    if (refusal) this.report(material, refusal);
    if (pass === "surface" && !this.surfaceless.has(material)) {
      this.surfaceless.add(material);
      // Not now, in the middle of the material's own check.
      queueMicrotask(() => this.invalidate());
    }
    return request.create(request.options);
  }

  /** Returns whether the material is new here. */
  private attach(material: Material): boolean {
    if (this.hooked.has(material) || material.getScene() !== this.scene) return false;
    const kind = kindOf(material);
    if (kind === "sky" || "subMaterials" in Object.getPrototypeOf(material)) return false;
    const unhook = hookMaterial(material, this);
    const observer = material.onDisposeObservable.add(() => this.hooked.delete(material));
    this.hooked.set(material, {
      family: kind === "custom" || kind === "unknown" ? null : kind,
      undo: () => (unhook(), observer.remove(true), shaderRefreshers.delete(material)),
    });
    return true;
  }

  /** For a material that may have shaders already. An asset container brings many at once. */
  private attachLate(material: Material): void {
    if (!this.attach(material)) return;
    for (const other of this.scene.materials) this.attach(other);
    this.invalidate();
  }

  private activeFamily(material: Material): Family | null {
    const entry = this.hooked.get(material);
    // One that places its shadows itself must not get them twice.
    return entry && customLights.has(material) ? "custom" : (entry?.family ?? null);
  }

  private describe(
    material: Material,
    mesh: AbstractMesh,
    request: ShaderRequest,
    isScreenPass: boolean,
  ): MaterialTarget | null {
    const family = this.activeFamily(material);
    if (!family || this.host.active.length === 0 || mesh.infiniteDistance) return null;
    if (family === "catcher" && !catchesShadows(material, mesh)) return null;
    return {
      mesh,
      material,
      family,
      language: request.options.shaderLanguage === ShaderLanguage.WGSL ? "wgsl" : "glsl",
      lights: lightsOf(material, mesh, request),
      isOnScreen: isScreenPass && !this.surfaceless.has(material) && hidesWhatIsBehind(material, family, mesh),
    };
  }

  private report(material: Material, { reason, isError }: Refusal): void {
    if (this.reported.has(material)) return;
    this.reported.add(material);
    Logger[isError ? "Error" : "Warn"](
      `Ray-traced effects are missing from the material "${material.name}": ${reason}.`,
    );
  }
}
