import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import { Material } from "@babylonjs/core/Materials/material.pure.js";
import { MaterialPluginEvent } from "@babylonjs/core/Materials/materialPluginEvent.js";
import type { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.pure.js";
import type { ThinTexture } from "@babylonjs/core/Materials/Textures/thinTexture.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import type { Observable, Observer } from "@babylonjs/core/Misc/observable.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import {
  drawnCopies,
  hasNewLights,
  isFacingReversed,
  isUnlit,
  reflectsSurroundings,
  swapLights,
} from "../babylon/drawState.js";
import { isSkybox } from "../babylon/material/faces.js";
import { kindOf } from "../babylon/material/kind.js";
import {
  forgetBindings,
  hookMaterial,
  refreshShaders,
  type ShaderHooks,
  type ShaderRequest,
} from "../babylon/materialShaders.js";
import { findExcess } from "../babylon/shaderLimits.js";
import type { BakeData } from "./bakeData.js";
import { BAKE_DEFINE, Feature, injectBake, SAMPLERS, UNIFORMS } from "./bakedShader.js";
import { MeshLight, type Mapping } from "./meshLight.js";
import { sourceOf } from "./splitGeometry.js";

/** Of each shader that has a bake's code. Scenes share shaders. */
const variants = new WeakMap<Effect, number>();
/** Why a shader cannot be drawn. */
const refusals = new WeakMap<Effect, string>();

function isOfKnownKind(material: Material): boolean {
  const kind = kindOf(material);
  return kind === "pbr" || kind === "standard" || kind === "openPbr";
}

/** Whether baked light can show on the material. */
export function canTakeBake(material: Material): boolean {
  const isDark = kindOf(material) === "standard" && (material as StandardMaterial).disableLighting;
  return isOfKnownKind(material) && !(isDark || isUnlit(material) || isSkybox(material) || material.useVertexPulling);
}

/** Puts a bake into a scene's materials, for each mesh apart. The materials themselves stay as they are. */
export class BakedMaterials implements ShaderHooks {
  readonly isFirst = true;
  isEnabled: boolean = true;
  intensity: number = 1;
  private readonly hooked = new Map<Material, () => void>();
  private readonly lights = new Map<Mesh, MeshLight>();
  private readonly bakedLights: Set<Light>;
  private readonly refused = new WeakSet<SubMesh>();
  private readonly warned = new WeakSet<Material>();
  private readonly observers = new Set<{ remove(isDeferred: true): void }>();
  /** The check that is running now is of this mesh's light. */
  private checked: MeshLight | null = null;
  /** While a material sees only a mesh's live lights: all of them. */
  private allLights: Light[] | null = null;

  /** @param textures In the order of `SAMPLERS`. */
  constructor(
    private readonly scene: Scene,
    private readonly data: BakeData,
    private readonly mappings: Map<Mesh, Mapping>,
    private readonly textures: (ThinTexture | null)[],
  ) {
    this.bakedLights = new Set(data.isOcclusionOnly ? [] : data.lights);
    // A material from an asset container may be in no list of the scene's.
    const attachAll = (mesh: AbstractMesh): void =>
      mesh.subMeshes?.forEach((subMesh) => this.attach(subMesh.getMaterial(false)) && this.refresh());
    for (const material of scene.materials) this.attach(material);
    for (const { subMeshes } of scene.meshes) subMeshes?.forEach((subMesh) => this.attach(subMesh.getMaterial()));
    this.observers
      .add(Material.OnEventObservable.add((material) => this.attach(material), MaterialPluginEvent.Created))
      .add(scene.onNewMaterialAddedObservable.add((material) => this.attach(material)))
      .add(scene.onNewMeshAddedObservable.add(attachAll));
    this.refresh();
  }

  /** Has every mesh ask for its shaders again. */
  refresh(): void {
    for (const mesh of new Set([...this.scene.meshes.map(sourceOf), ...this.lights.keys()])) {
      for (const { subMeshes } of [mesh, ...(mesh.instances ?? [])]) {
        subMeshes?.forEach((subMesh) =>
          refreshShaders(subMesh, (effect) => this.hooked.size > 0 || !variants.has(effect)),
        );
      }
    }
    forgetBindings(this.scene);
  }

  beforeCheck(material: Material, _: AbstractMesh, subMesh: SubMesh): void {
    const mesh = subMesh.getRenderingMesh();
    const light = this.isEnabled && canTakeBake(material) && !mesh.infiniteDistance && this.lightOf(mesh);
    this.checked = light && !this.refused.has(subMesh) && (this.data.probes || light.mapping) ? light : null;
    if (this.checked) this.hideBakedLights(this.checked, subMesh);
  }

  afterCheck(subMesh: SubMesh): void {
    if (this.allLights) swapLights(subMesh.getRenderingMesh(), this.allLights);
    this.allLights = null;
  }

  createEffect(material: Material, _: AbstractMesh, subMesh: SubMesh, { options, create }: ShaderRequest): Effect {
    if (!this.checked) return create(options);
    const features = this.featuresOf(this.checked, material, subMesh, options.defines);
    // Without lights, a StandardMaterial asks for no normals.
    const addsNormals = !/#define NORMAL\n/.test(options.defines) && subMesh.getMesh().isVerticesDataPresent("normal");
    let problem: string | null | undefined;
    const refuse = (): void => {
      problem ??= refusals.get(effect) ?? effect.getCompilationError();
      if (!problem) return;
      refusals.set(effect, problem);
      this.refused.add(subMesh);
      refreshShaders(subMesh, (other) => other !== effect);
      if (!this.warned.has(material))
        Logger.Warn(`Baked light is missing from the material "${material.name}": ${problem}.`);
      this.warned.add(material);
    };
    const effect: Effect = create({
      ...options,
      defines: `${options.defines}${addsNormals ? "#define NORMAL\n" : ""}${BAKE_DEFINE} ${features}\n`,
      attributes: [...options.attributes, ...(addsNormals ? ["normal"] : [])],
      uniformsNames: [...options.uniformsNames, ...UNIFORMS],
      samplers: [...options.samplers, ...SAMPLERS],
      // What fails is made again without the bake, and only then is the material's own trouble.
      fallbacks: null,
      onError: () => queueMicrotask(refuse),
      processCodeAfterIncludes(stage, stock, defines) {
        const source = options.processCodeAfterIncludes?.(stage, stock, defines) ?? stock;
        const edited = injectBake(source, stage === "vertex", kindOf(material), features, options.defines);
        if (!edited) problem = "a plugin rewrites its shader, or this Babylon.js is not supported";
        return edited ?? source;
      },
    });
    variants.set(effect, features);
    effect.executeWhenCompiled(() => {
      problem ??= findExcess(effect, true);
      refuse();
    });
    return effect;
  }

  beforeBind(effect: Effect, mesh: Mesh, subMesh: SubMesh): void {
    if (variants.has(effect)) this.hideBakedLights(this.lightOf(mesh), subMesh);
  }

  afterBind(effect: Effect, material: Material, mesh: Mesh, subMesh: SubMesh): void {
    this.afterCheck(subMesh);
    const features = variants.get(effect);
    if (!features) return;
    const light = this.lightOf(mesh);
    const copy = subMesh.getEffectiveMesh();
    const isReversed = features & Feature.TwoSided && isFacingReversed(material, mesh, copy);
    effect.setFloat4("bakeDraw", light.mapping?.firstUv ?? 0, this.data.scale * this.intensity, +isReversed, 0);
    if (features & Feature.Lightmap) this.textures.forEach((texture, i) => effect.setTexture(SAMPLERS[i], texture));
    if (features & Feature.Instances) {
      const copies = mesh.hasThinInstances ? null : drawnCopies(mesh, subMesh, material);
      effect.setTexture("bakeRecords", light.textureOf(copies));
    } else effect.setFloatArray4("bakeRecord", light.recordOf(copy));
  }

  dispose(): void {
    for (const observer of this.observers) observer.remove(true);
    for (const undo of this.hooked.values()) undo();
    this.hooked.clear();
    this.refresh();
    for (const light of this.lights.values()) light.release();
    this.lights.clear();
  }

  /** Returns whether the material is new here. */
  private attach(material: Material | null): boolean {
    if (material?.getScene() !== this.scene || this.hooked.has(material) || !isOfKnownKind(material)) return false;
    this.hooked.set(material, hookMaterial(material, this));
    this.whenDisposed(material, () => this.hooked.delete(material));
    return true;
  }

  private whenDisposed<T>({ onDisposeObservable }: { onDisposeObservable: Observable<T> }, forget: () => void): void {
    const observer: Observer<T> = onDisposeObservable.add(() => (this.observers.delete(observer), forget()));
    this.observers.add(observer);
  }

  private lightOf(mesh: Mesh): MeshLight {
    let light = this.lights.get(mesh);
    // The user has given it other vertices.
    if (light?.mapping && light.mapping.vertexCount !== mesh.getTotalVertices() && this.data.probes) {
      light.release();
      this.mappings.delete(mesh);
      light = undefined;
    }
    if (!light) {
      this.lights.set(mesh, (light = new MeshLight(this.data, mesh, this.mappings.get(mesh))));
      this.whenDisposed(mesh, () => (this.lights.get(mesh)?.release(), this.lights.delete(mesh)));
    }
    return light;
  }

  /** So they leave the shader, and their slots to other lights. All else, rays included, still sees them. */
  private hideBakedLights(light: MeshLight, subMesh: SubMesh): void {
    if (!this.bakedLights.size) return;
    const mesh = subMesh.getRenderingMesh();
    if (!light.liveLights || hasNewLights(subMesh)) {
      light.liveLights = mesh.lightSources.filter((one) => !this.bakedLights.has(one));
    }
    this.allLights = swapLights(mesh, light.liveLights);
  }

  private featuresOf({ mapping }: MeshLight, material: Material, subMesh: SubMesh, defines: string): number {
    const { probes, directions, isPerVertex, isOcclusionOnly } = this.data;
    const isInstanced = /#define INSTANCES\n/.test(defines);
    const hasLightmap = mapping && (isInstanced || !probes || mapping.receivers.has(subMesh.getEffectiveMesh()));
    const hasNormalMap = /#define (BUMP|DETAIL|GEOMETRY_NORMAL)\n/.test(defines);
    const lightmap =
      Feature.Lightmap |
      (mapping?.first.isTwoSided ? Feature.TwoSided : 0) |
      (directions && hasNormalMap && subMesh.getMesh().isVerticesDataPresent("normal") ? Feature.Directions : 0) |
      (isPerVertex ? Feature.PerVertex : 0);
    return (
      (hasLightmap ? lightmap : 0) |
      (probes && (isInstanced || !hasLightmap) ? Feature.Probes : 0) |
      (isInstanced ? Feature.Instances : 0) |
      (isOcclusionOnly ? Feature.OcclusionOnly : 0) |
      (reflectsSurroundings(material) ? Feature.OwnReflection : 0)
    );
  }
}
