import type { Effect, IEffectCreationOptions } from "@babylonjs/core/Materials/effect.pure.js";
import { Material } from "@babylonjs/core/Materials/material.pure.js";
import { MaterialPluginEvent } from "@babylonjs/core/Materials/materialPluginEvent.js";
import { ShaderLanguage } from "@babylonjs/core/Materials/shaderLanguage.js";
import { ThinTexture } from "@babylonjs/core/Materials/Textures/thinTexture.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { InstancedMesh } from "@babylonjs/core/Meshes/instancedMesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { forgetBindings, hookMaterial, refreshShaders, type ShaderHooks } from "../../engine/materialShaders.js";
import type { EffectRunner } from "../frame/runner.js";
import type { Technique } from "../frame/technique.js";
import { customLights, shaderRefreshers, VARIANT_DEFINE } from "./customMaterials.js";
import { inject, type Variant } from "./injection.js";
import { mergeCode, type Family, type MaterialCode, type MaterialTarget } from "./materialCode.js";
import { isPlain, StandIns } from "./standIns.js";

const FAMILIES: Record<string, Family> = {
  StandardMaterial: "standard",
  PBRBaseMaterial: "pbr",
  OpenPBRMaterial: "openPbr",
  BackgroundMaterial: "background",
  NodeMaterial: "custom",
  ShaderMaterial: "custom",
};
const TRIANGLE_MODES = [Material.TriangleFillMode, Material.TriangleStripDrawMode];
/** These fill modes draw no surface that rays could start from. */
const LINES_AND_POINTS = [
  Material.PointListDrawMode,
  Material.LineListDrawMode,
  Material.LineLoopDrawMode,
  Material.LineStripDrawMode,
];
const CUSTOM_UNIFORMS = ["rtEye", "rtViewMatrix", "rtProjectionMatrix"];

/** Engines share shaders by their defines, so equal code must have an equal number in every scene. */
const variantNumbers = new Map<string, number>();

function familyOf(material: Material): Family | null {
  for (let type = Object.getPrototypeOf(material); type?.getClassName; type = Object.getPrototypeOf(type)) {
    const family = FAMILIES[type.getClassName()];
    if (family) return family;
  }
  return null;
}

/** The ground of `createDefaultEnvironment` fades out at its rim, but nothing is seen through it. */
function hidesWhatIsBehind(material: Material, family: Family, mesh: AbstractMesh): boolean {
  if (LINES_AND_POINTS.includes(material.fillMode)) return false;
  return family === "background" || !material.needAlphaBlendingForMesh(mesh);
}

interface Binding {
  readonly variant: Variant;
  readonly target: MaterialTarget;
  readonly techniques: readonly Technique[];
}

/** Puts all effects' code into a scene's materials, and binds what that code reads. */
export class MaterialPlugin implements ShaderHooks {
  private readonly scene: Scene;
  private readonly hooked = new Map<Material, { family: Family; undo(): void }>();
  private readonly bindings = new WeakMap<Effect, Binding>();
  /** Frozen materials and ShaderMaterials would not notice a change of `receiveShadows`. */
  private readonly receivers = new WeakMap<SubMesh, boolean>();
  /** All that have asked for a shader. Some are not in the scene, such as the source of a container's instances. */
  private readonly drawn = new Map<AbstractMesh, { remove(isDeferred: true): void }>();
  private readonly observers: { remove(isDeferred: true): void }[];
  private readonly noSurfaces = new ThinTexture(null);
  private readonly noSignals = new ThinTexture(null);
  private readonly standIns: StandIns;
  private readonly compiling = new Set<Effect>();
  private readonly reported = new Set<string>();

  constructor(private readonly runner: EffectRunner) {
    const scene = (this.scene = runner.scene);
    this.standIns = new StandIns(scene);
    Object.defineProperty(this.noSignals, "is2DArray", { value: true });
    for (const material of scene.materials) this.attach(material);
    this.observers = [
      Material.OnEventObservable.add((material) => this.attach(material), MaterialPluginEvent.Created),
      scene.onNewMaterialAddedObservable.add((material) => {
        // The notice comes late, so the material may have been disposed.
        if (!this.hooked.has(material) && scene.materials.includes(material)) this.attachLate(material);
      }),
    ];
  }

  /** Has every mesh ask for its shaders again. */
  invalidate(): void {
    const { scene } = this;
    for (const { subMeshes } of new Set([...scene.meshes, ...this.drawn.keys()])) subMeshes?.forEach(refreshShaders);
    forgetBindings(scene);
  }

  /** Whether the mesh's triangles and normals alone say what a material would draw into a surface buffer. */
  isPlain(material: Material, mesh: AbstractMesh): boolean {
    const family = this.hooked.get(material)?.family;
    return !!family && family !== "custom" && family !== "background" && isPlain(material, mesh);
  }

  /** Decides which material draws a mesh in a surface buffer's pass. */
  chooseSurfaceMaterial(receiver: AbstractMesh, passId: number, needsOwn: boolean): void {
    const mesh = (receiver as InstancedMesh).sourceMesh ?? receiver;
    const { material } = mesh;
    const standIn = !needsOwn && material && this.isPlain(material, mesh) ? this.standIns.find(material) : undefined;
    if (mesh.getMaterialForRenderPass(passId) !== standIn) mesh.setMaterialForRenderPass(passId, standIn);
  }

  /** Whether the submesh belongs in a surface buffer, and its material can draw one. */
  drawsSurface(subMesh: SubMesh): boolean {
    const material = subMesh.getMaterial();
    // Lines and points have no plane. They take the values of the surface behind them.
    if (!material || !TRIANGLE_MODES.includes(material.fillMode)) return false;
    this.attachLate(material);
    const family = this.activeFamily(material);
    if (!family || !hidesWhatIsBehind(material, family, subMesh.getEffectiveMesh())) return false;
    return family !== "background" || subMesh.getRenderingMesh().receiveShadows;
  }

  beforeCheck({ receiveShadows }: AbstractMesh, subMesh: SubMesh): void {
    if (receiveShadows === this.receivers.get(subMesh)) return;
    this.receivers.set(subMesh, receiveShadows);
    refreshShaders(subMesh);
    const mesh = subMesh.getMesh();
    if (this.drawn.has(mesh)) return;
    const observer = mesh.onDisposeObservable.add(() => this.drawn.delete(mesh));
    this.drawn.set(mesh, observer);
  }

  createEffect(
    material: Material,
    mesh: AbstractMesh,
    options: IEffectCreationOptions,
    create: (options: IEffectCreationOptions) => Effect,
  ): Effect {
    if (this.hooked.get(material)?.family === "custom") shaderRefreshers.set(material, () => this.runner.reconfigure());
    const binding = this.describe(material, mesh, options);
    if (!binding) return create(options);
    const effect = create(this.extend(options, binding));
    this.bindings.set(effect, binding);
    this.compiling.add(effect);
    this.forgetCompiled();
    return effect;
  }

  /** Whether a shader with our code is still on its way. The app's others may never come. */
  get isCompiling(): boolean {
    this.forgetCompiled();
    return this.compiling.size > 0;
  }

  afterBind(effect: Effect): void {
    const binding = this.bindings.get(effect);
    if (!binding) return;
    const { scene, runner } = this;
    const { code, family, surface } = binding.variant;
    if (surface) effect.setFloat4("rtSurfaceSize", runner.views.current!.width, runner.views.current!.height, 0, 0);
    if (code.readsSignals) {
      const view = runner.views.current;
      effect.setTexture("rtSurfaces", view?.surfaces.texture ?? this.noSurfaces);
      effect.setTexture("rtSignals", view?.signals ?? this.noSignals);
    }
    if (family === "custom") {
      scene.bindEyePosition(effect, "rtEye");
      effect.setMatrix("rtViewMatrix", scene.getViewMatrix());
      effect.setMatrix("rtProjectionMatrix", scene.getProjectionMatrix());
    }
    if (code.tracesRays) runner.backend.bindInline(effect);
    for (const technique of binding.techniques) technique.bindMaterial(effect, binding.target);
  }

  dispose(): void {
    for (const observer of [...this.observers, ...this.drawn.values()]) observer.remove(true);
    this.drawn.clear();
    for (const { undo } of this.hooked.values()) undo();
    this.hooked.clear();
    this.standIns.dispose();
  }

  /** Returns whether the material is new here. */
  private attach(material: Material): boolean {
    if (this.hooked.has(material) || material.getScene() !== this.scene) return false;
    const family = familyOf(material);
    if (!family) return false;
    const unhook = hookMaterial(material, this);
    const observer = material.onDisposeObservable.add(() => this.hooked.delete(material));
    this.hooked.set(material, {
      family,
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
    const family = this.hooked.get(material)?.family ?? null;
    return family === "custom" && !customLights.has(material) ? null : family;
  }

  private describe(material: Material, mesh: AbstractMesh, options: IEffectCreationOptions): Binding | null {
    const { runner } = this;
    const family = this.activeFamily(material);
    if (!family || runner.active.length === 0 || mesh.infiniteDistance) return null;
    const language = options.shaderLanguage === ShaderLanguage.WGSL ? "wgsl" : "glsl";
    const pass = runner.views.passKind(this.scene.getEngine().currentRenderPassId);
    const target: MaterialTarget = {
      mesh,
      material,
      family,
      language,
      lights: customLights.get(material) ?? mesh.lightSources.slice(0, options.indexParameters.maxSimultaneousLights),
      isOnScreen: pass === "screen" && hidesWhatIsBehind(material, family, mesh),
    };
    if (pass === "surface") {
      const surface = { isApproximate: mesh.isBlocked };
      return {
        variant: { family, language, code: { readsShape: true, uniforms: ["rtSurfaceSize"] }, surface },
        target,
        techniques: [],
      };
    }
    const codes: MaterialCode[] = [];
    const techniques = runner.active.filter((technique) => {
      const code = technique.materialCode(target);
      return code && codes.push(code);
    });
    if (codes.length === 0) return null;
    if (codes.some(({ tracesRays }) => tracesRays)) codes.unshift(runner.backend.inlineCode);
    return { variant: { family, language, code: mergeCode(codes) }, target, techniques };
  }

  private extend(options: IEffectCreationOptions, { variant, target }: Binding): IEffectCreationOptions {
    const { samplers = [], uniforms = [], readsSignals } = variant.code;
    const key = JSON.stringify(variant);
    if (!variantNumbers.has(key)) variantNumbers.set(key, variantNumbers.size + 1);
    return {
      ...options,
      defines: `${options.defines}\n#define ${VARIANT_DEFINE} ${variantNumbers.get(key)}\n`,
      samplers: [...options.samplers, ...samplers, ...(readsSignals ? ["rtSurfaces", "rtSignals"] : [])],
      uniformsNames: [...options.uniformsNames, ...uniforms, ...(variant.family === "custom" ? CUSTOM_UNIFORMS : [])],
      processCodeAfterIncludes: (stage, source) =>
        inject(stage, options.processCodeAfterIncludes?.(stage, source) ?? source, variant, (anchor) =>
          this.reportMissing(anchor, target.material),
        ),
    };
  }

  private forgetCompiled(): void {
    for (const effect of this.compiling) {
      const hasFailed = effect.getCompilationError() && effect.allFallbacksProcessed();
      if (effect.isDisposed || hasFailed || effect.isReady()) this.compiling.delete(effect);
    }
  }

  private reportMissing(anchor: string, material: Material): void {
    if (this.reported.has(anchor)) return;
    this.reported.add(anchor);
    Logger.Error(
      `Ray-traced effects are missing from the material "${material.name}": its shader has no "${anchor}". ` +
        "This version of Babylon.js, or a plugin that rewrites shaders, is not supported.",
    );
  }
}
