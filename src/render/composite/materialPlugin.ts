import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import { Material } from "@babylonjs/core/Materials/material.pure.js";
import { MaterialPluginEvent } from "@babylonjs/core/Materials/materialPluginEvent.js";
import { ShaderLanguage } from "@babylonjs/core/Materials/shaderLanguage.js";
import { ThinTexture } from "@babylonjs/core/Materials/Textures/thinTexture.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { mayDisplaceVertices } from "../../babylon/displacement.js";
import { fillModeOf } from "../../babylon/material/faces.js";
import { kindOf } from "../../babylon/material/kind.js";
import { environmentScaleOf, lightScaleOf } from "../../babylon/material/materialDesc.js";
import {
  forgetBindings,
  hookMaterial,
  refreshShaders,
  type ShaderHooks,
  type ShaderRequest,
} from "../../babylon/materialShaders.js";
import { sourceMeshOf } from "../../scene/meshSource.js";
import type { Backend } from "../backend/backend.js";
import type { View } from "../gbuffer/view.js";
import type { TracedScene } from "../scene/tracedScene.js";
import { displacementTagOf } from "../scene/groupTable.js";
import { listCandidates, type Candidate, type CandidateSource } from "./candidates.js";
import { customLights, shaderRefreshers } from "./customMaterials.js";
import { vectorsOf } from "./injection.js";
import type { Family, MaterialTarget } from "./materialCode.js";
import { VariantCompiler, type Refusal } from "./variantCompiler.js";

const TRIANGLE_MODES = [Material.TriangleFillMode, Material.TriangleStripDrawMode];

function familyOf(material: Material): Family | null {
  const kind = kindOf(material);
  return kind === "sky" || kind === "unknown" ? null : kind;
}

/** The ground of `createDefaultEnvironment` fades out at its rim, but nothing is seen through it. */
function hidesWhatIsBehind(material: Material, family: Family, mesh: AbstractMesh): boolean {
  // Lines and points have no plane that rays could start from.
  if (!TRIANGLE_MODES.includes(fillModeOf(material, sourceMeshOf(mesh)))) return false;
  return family === "background" || !material.needAlphaBlendingForMesh(mesh);
}

/** What a render pass draws: a G-buffer, a picture that has one, or one that has none, such as a mirror's. */
export type PassKind = "surface" | "screen" | "other";

export interface PluginHost extends CandidateSource {
  readonly scene: Scene;
  readonly backend: Backend;
  readonly traced: TracedScene;
  readonly views: { readonly current: View | null; passKind(passId: number): PassKind };
  reconfigure(): void;
}

interface Binding extends Candidate {
  readonly target: MaterialTarget;
  readonly readsMaterial: boolean;
}

/** Puts all effects' code into a scene's materials, and binds what that code reads. */
export class MaterialPlugin implements ShaderHooks {
  readonly compiler: VariantCompiler;
  invalidationCount: number = 0;
  private readonly scene: Scene;
  private readonly hooked = new Map<Material, { family: Family; undo(): void }>();
  private readonly bindings = new WeakMap<Effect, Binding>();
  /** Frozen materials and ShaderMaterials would not notice a change of `receiveShadows`. */
  private readonly receivers = new WeakMap<SubMesh, boolean>();
  /** All that have asked for a shader. Some are not in the scene, such as the source of a container's instances. */
  private readonly drawn = new Map<AbstractMesh, { remove(isDeferred: true): void }>();
  private readonly observers: { remove(isDeferred: true): void }[];
  private readonly noSignals = new ThinTexture(null);
  /** Those whose shader cannot draw a G-buffer, so that no signal describes their fragments. */
  private readonly surfaceless = new WeakSet<Material>();
  private readonly reported = new WeakSet<Material>();

  constructor(private readonly host: PluginHost) {
    const scene = (this.scene = host.scene);
    this.compiler = new VariantCompiler(scene.getEngine(), () => this.invalidate());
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
    this.invalidationCount++;
    for (const { subMeshes } of new Set([...scene.meshes, ...this.drawn.keys()])) subMeshes?.forEach(refreshShaders);
    forgetBindings(scene);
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

  /** The shader with as many of the effects as it can take, which may be none. */
  createEffect(material: Material, mesh: AbstractMesh, request: ShaderRequest): Effect {
    const { host } = this;
    if (this.hooked.get(material)?.family === "custom") shaderRefreshers.set(material, () => host.reconfigure());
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
      this.bindings.set(result, {
        ...candidate,
        target,
        readsMaterial: vectorsOf(candidate.variant).includes("rtMaterial"),
      });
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

  afterBind(effect: Effect, material: Material, mesh: Mesh): void {
    const binding = this.bindings.get(effect);
    if (!binding) return;
    const { scene, host } = this;
    const { code, family, surface, isDisplaced } = binding.variant;
    if (binding.readsMaterial) {
      const front = isDisplaced ? 2 * displacementTagOf(mesh) : 0;
      // A material that culls shows the side that rays call the front, whichever that is.
      const back = isDisplaced && !material.backFaceCulling ? front + 1 : front;
      effect.setFloat4("rtMaterial", environmentScaleOf(material), lightScaleOf(material), front, back);
    }
    if (surface) effect.setFloat4("rtSurfaceSize", host.views.current!.width, host.views.current!.height, 0, 0);
    if (code.readsSignals) effect.setTexture("rtSignals", host.views.current?.signals ?? this.noSignals);
    if (family === "custom") {
      scene.bindEyePosition(effect, "rtEye");
      effect.setMatrix("rtViewMatrix", scene.getViewMatrix());
      effect.setMatrix("rtProjectionMatrix", scene.getProjectionMatrix());
    }
    if (code.tracesRays) host.backend.bindToEffect(effect, host.traced.resources);
    for (const technique of binding.techniques) technique.bindMaterial(effect, binding.target, mesh);
  }

  dispose(): void {
    for (const observer of [...this.observers, ...this.drawn.values()]) observer.remove(true);
    this.drawn.clear();
    for (const { undo } of this.hooked.values()) undo();
    this.hooked.clear();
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

  private describe(
    material: Material,
    mesh: AbstractMesh,
    { options }: ShaderRequest,
    isScreenPass: boolean,
  ): MaterialTarget | null {
    const family = this.activeFamily(material);
    if (!family || this.host.active.length === 0 || mesh.infiniteDistance) return null;
    return {
      mesh,
      material,
      family,
      language: options.shaderLanguage === ShaderLanguage.WGSL ? "wgsl" : "glsl",
      lights: customLights.get(material) ?? mesh.lightSources.slice(0, options.indexParameters.maxSimultaneousLights),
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
