import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import { Material } from "@babylonjs/core/Materials/material.pure.js";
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
import { isGeneric, kindOf } from "../babylon/material/kind.js";
import {
  forgetBindings,
  hookMaterial,
  refreshShaders,
  type ShaderHooks,
  type ShaderRequest,
} from "../babylon/materialShaders.js";
import { findExcess, TEXTURE_BINDINGS } from "../babylon/shaderLimits.js";
import type { BakeData } from "./bakeData.js";
import { BAKE_DEFINE, Feature, injectBake, SAMPLERS, UNIFORMS } from "./bakedShader.js";
import { MeshLight, type Mapping } from "./meshLight.js";
import { sourceOf } from "./splitGeometry.js";

/** `MaterialPluginEvent.Created`. */
const CREATED = 1;

/** Of each shader that has a bake's code. Scenes share shaders. */
const variants = new WeakMap<Effect, number>();
/** Why a shader cannot be drawn. */
const refusals = new WeakMap<Effect, string>();

function isDefined(defines: string, names: string): boolean {
  return new RegExp(`#define (${names})\n`).test(defines);
}

function isOfKnownKind(material: Material): boolean {
  return ["standard", "pbr", "openPbr"].includes(kindOf(material));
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
  /** With the material that could not take the bake. */
  private readonly refused = new WeakMap<SubMesh, Material>();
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
    const attach = (material: Material): void => this.attach(material);
    this.observers
      .add(Material.OnEventObservable.add(attach, CREATED))
      .add(scene.onNewMaterialAddedObservable.add(attach))
      .add(scene.onNewMeshAddedObservable.add((mesh) => this.follow(mesh)));
    scene.materials.forEach(attach);
    this.refresh();
  }

  /** Has every mesh ask for its shaders again. */
  refresh(): void {
    for (const mesh of [...this.scene.meshes, ...this.lights.keys()]) this.follow(mesh);
    forgetBindings(this.scene);
  }

  beforeCheck(material: Material, _: AbstractMesh, subMesh: SubMesh): void {
    const mesh = subMesh.getRenderingMesh();
    const light = this.isEnabled && canTakeBake(material) && !mesh.infiniteDistance && this.lightOf(mesh);
    this.checked =
      light && this.refused.get(subMesh) !== material && (this.data.probes || light.mapping) ? light : null;
    if (this.checked) this.hideBakedLights(this.checked, subMesh);
  }

  afterCheck(subMesh: SubMesh): void {
    if (this.allLights) swapLights(subMesh.getRenderingMesh(), this.allLights);
    this.allLights = null;
  }

  createEffect(material: Material, _: AbstractMesh, subMesh: SubMesh, { options, create }: ShaderRequest): Effect {
    // Lines and points without normals are unlit too.
    if (!this.checked || isDefined(options.defines, "UNLIT")) return create(options);
    const features = this.featuresOf(this.checked, material, subMesh, options.defines);
    // Without lights, a StandardMaterial asks for no normals.
    const addsNormals = !isDefined(options.defines, "NORMAL") && subMesh.getMesh().isVerticesDataPresent("normal");
    let problem: string | null | undefined;
    const refuse = (): void => {
      problem ??= refusals.get(effect) ?? effect.getCompilationError();
      if (!problem) return;
      refusals.set(effect, problem);
      this.refused.set(subMesh, material);
      refreshShaders(subMesh, (other) => other !== effect);
      this.warn(material, problem);
    };
    const effect: Effect = create({
      ...options,
      defines: `${options.defines}${addsNormals ? "#define NORMAL\n" : ""}${BAKE_DEFINE} ${features}\n`,
      attributes: options.attributes.concat(addsNormals ? "normal" : []),
      uniformsNames: [...options.uniformsNames, ...UNIFORMS],
      samplers: [...options.samplers, ...SAMPLERS],
      // What fails is made again without the bake, and only then is the material's own trouble.
      fallbacks: null,
      onError: () => queueMicrotask(refuse),
      processCodeAfterIncludes(stage, stock, defines) {
        const source = options.processCodeAfterIncludes?.(stage, stock, defines) ?? stock;
        const edited = injectBake(source, stage === "vertex", kindOf(material), features, options.defines);
        if (!edited) problem = "a plugin rewrites its shader";
        return edited ?? source;
      },
    });
    variants.set(effect, features);
    effect.executeWhenCompiled(() => {
      problem ??= findExcess(effect, TEXTURE_BINDINGS, true);
      refuse();
    });
    if (!problem) return effect;
    // Once this check is over, which would leave a frozen material without its lights.
    queueMicrotask(refuse);
    return create(options);
  }

  /** The light is bound first, since a table's upload would disturb what the material has bound. */
  beforeBind(effect: Effect, material: Material, mesh: Mesh, subMesh: SubMesh): void {
    const features = variants.get(effect);
    if (!features) return;
    const light = this.lightOf(mesh);
    const copy = subMesh.getEffectiveMesh();
    const isReversed = features & Feature.TwoSided && isFacingReversed(material, mesh, copy);
    effect.setFloat4("bakeDraw", light.mapping?.firstUv ?? 0, this.data.scale * this.intensity, +isReversed, 0);
    if (features & Feature.Instances) {
      const copies = mesh.hasThinInstances ? null : drawnCopies(mesh, subMesh, material);
      effect.setTexture("bakeRecords", light.textureOf(copies));
    } else effect.setFloatArray4("bakeRecord", light.recordOf(copy));
    if (features & Feature.Lightmap && this.scene.isCachedMaterialInvalid(material, effect, mesh.visibility)) {
      this.textures.forEach((texture, i) => texture && effect.setTexture(SAMPLERS[i], texture));
    }
    this.hideBakedLights(light, subMesh);
  }

  afterBind(_: Effect, __: Material, ___: Mesh, subMesh: SubMesh): void {
    this.afterCheck(subMesh);
  }

  dispose(): void {
    for (const observer of this.observers) observer.remove(true);
    for (const undo of this.hooked.values()) undo();
    this.observers.clear();
    this.hooked.clear();
    this.refresh();
    for (const light of this.lights.values()) light.release();
    this.lights.clear();
  }

  private get isLive(): boolean {
    return this.observers.size > 0;
  }

  /** A material from an asset container, or the source of an instance, may be in no list of the scene's. */
  private follow(mesh: AbstractMesh): void {
    for (const subMesh of [mesh, sourceOf(mesh)].flatMap(({ subMeshes }) => subMeshes ?? [])) {
      const material = subMesh.getMaterial(false);
      refreshShaders(subMesh, (effect) => this.isLive || !variants.has(effect));
      if (!material || !this.isLive) continue;
      this.attach(material);
      if (isGeneric(material) && !material.fillMode && !mesh.infiniteDistance)
        this.warn(material, "it has a shader of its own");
    }
  }

  private warn(material: Material, problem: string): void {
    if (!this.warned.has(material))
      Logger.Warn(`Baked light is missing from the material "${material.name}": ${problem}.`);
    this.warned.add(material);
  }

  private attach(material: Material): void {
    if (material.getScene() !== this.scene || this.hooked.has(material) || !isOfKnownKind(material)) return;
    this.hooked.set(material, hookMaterial(material, this));
    this.whenDisposed(material, () => this.hooked.delete(material));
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
    const isInstanced = isDefined(defines, "INSTANCES");
    const hasLightmap = mapping && (isInstanced || !probes || mapping.receivers.has(subMesh.getEffectiveMesh()));
    const hasNormalMap = isDefined(defines, "BUMP|DETAIL|GEOMETRY_NORMAL");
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
