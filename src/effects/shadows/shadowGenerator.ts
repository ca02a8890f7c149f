import type { ClusteredLightContainer } from "@babylonjs/core/Lights/Clustered/clusteredLightContainer.pure.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import { LightConstants } from "@babylonjs/core/Lights/lightConstants.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { containerOf, isContainer } from "../../babylon/clusteredLights.js";
import { fail } from "../../dxr/errors.js";
import { checkRange, RayTracedEffect } from "../../render/frame/effect.js";
import { slider, type EffectKind } from "../../render/frame/effectKind.js";
import type { TechniqueLoader } from "../../render/frame/technique.js";
import { keyMeshes, savedAmong, type SceneFile } from "../../runtime/saveOptions.js";
import { keyNodes, type NodeKey, type StoredEffect } from "../../runtime/storedSettings.js";

/** Options of `RayTracedShadowGenerator`. Each is also a property. */
export interface RayTracedShadowOptions {
  /** The share of the light that is left in full shadow, as in `ShadowGenerator`. Default 0. */
  darkness?: number;
  /**
   * The light's size for shadows: an angle in radians for a directional light, a sphere's radius for a point or spot
   * light. 0 makes any light's shadows hard. By default it is `light.radius`, or an area light's rectangle.
   */
  radius?: number | null;
  /** Rays for each pixel and frame of a soft shadow or a container, up to 64. Default 1. */
  samples?: number;
  /** Default 4,200,000: one for each pixel up to 2560 by 1600. */
  rayBudget?: number;
}

const DEFAULT_BUDGET = 4_200_000;
const MAX_SAMPLES = 64;
/** @internal What `light.radius` is until it is set. */
export const POINT_RADIUS = 1e-5;

const generators = new WeakMap<Light, RayTracedShadowGenerator>();
const KIND: EffectKind = {
  title: "Ray-traced shadows",
  settings: {
    darkness: slider("Darkness", 0, 1, 0.01),
    radius: slider("Radius", 0, 1, 0.005, 0),
    samples: slider("Samples", 1, 64, 1),
  },
  loadTechnique: async (runner) => new (await import("./shadowTechnique.js")).ShadowTechnique(runner),
};
const loadClustered: TechniqueLoader = async (runner) =>
  new (await import("./clusterTechnique.js")).ClusterTechnique(runner);

function clusterOf(light: Light): ClusteredLightContainer | null {
  return isContainer(light) ? light : containerOf(light);
}

/** The technique follows the light into and out of containers. */
function kindFor(light: Light): EffectKind {
  return {
    ...KIND,
    get loadTechnique() {
      return clusterOf(light) ? loadClustered : KIND.loadTechnique;
    },
  };
}

/** @internal */
export function canShadow(light: Light): boolean {
  const kinds: number[] = [
    LightConstants.LIGHTTYPEID_DIRECTIONALLIGHT,
    LightConstants.LIGHTTYPEID_POINTLIGHT,
    LightConstants.LIGHTTYPEID_SPOTLIGHT,
    LightConstants.LIGHTTYPEID_RECT_AREALIGHT,
    LightConstants.LIGHTTYPEID_CLUSTERED_CONTAINER,
  ];
  return kinds.includes(light?.getTypeID?.());
}

function checkLight(light: Light): Scene {
  if (!canShadow(light))
    fail("light", "must be a directional, point, spot or rectangular area light, or a ClusteredLightContainer");
  if (light.isDisposed()) fail("light", "has been disposed");
  const other = RayTracedShadowGenerator.Of(light);
  if (other?.isAutomatic) other.dispose();
  else if (other) fail("light", `"${light.name}" already has a RayTracedShadowGenerator`);
  return light.getScene();
}

/**
 * Shadows of one light, or of all the lights in a `ClusteredLightContainer`, on every mesh that has `receiveShadows`.
 * There is no bias and no map size to set.
 */
export class RayTracedShadowGenerator extends RayTracedEffect {
  /** @internal Counts edits of the casters. While it is 0, every mesh casts. */
  casterVersion: number = 0;
  /** @internal Whether a mesh that was neither added nor removed casts. */
  doOthersCast: boolean = true;
  /** @internal Whether meshes without `receiveShadows` get its shadows too. */
  shadowsAll: boolean = false;
  private readonly listed = new WeakMap<AbstractMesh, boolean>();
  private readonly values = { darkness: 0, radius: null as number | null, samples: 1 };
  private readonly lightObserver: { remove(isDeferred: true): void };

  constructor(
    readonly light: Light,
    options: RayTracedShadowOptions = {},
  ) {
    super(checkLight(light), kindFor(light), DEFAULT_BUDGET);
    checkRange("darkness", options.darkness ?? 0, 0, 1);
    this.start(options, light);
    generators.set(light, this);
    this.lightObserver = light.onDisposeObservable.add(() => this.dispose());
  }

  getClassName(): "RayTracedShadowGenerator" {
    return "RayTracedShadowGenerator";
  }

  /** @internal */
  override toStored(stored: StoredEffect, file: SceneFile): StoredEffect | null {
    const { scene, doOthersCast } = this;
    const keyIn = (lights: Light[], light: Light): NodeKey | undefined =>
      keyNodes(lights).find(([node]) => node === light)?.[1];
    const container = containerOf(this.light);
    const light = keyIn(savedAmong(scene.lights, file.lights), container ?? this.light);
    const saved = container?.lights.filter(({ doNotSerialize }) => !doNotSerialize);
    const member = saved && keyIn(saved, this.light);
    if (!light || (container && !member)) return null;
    const exceptions = keyMeshes(scene, file).flatMap(([mesh, key]) =>
      this.isShadowCaster(mesh) === doOthersCast ? [] : [key],
    );
    return { ...stored, shadows: { light, ...(member && { member }), castsByDefault: doOthersCast, exceptions } };
  }

  /** @internal The container that its light is, or is in. */
  override get group(): ClusteredLightContainer | null {
    return clusterOf(this.light);
  }

  /** @internal Whether the switches of the scene and the light leave it a shadow. */
  get isCasting(): boolean {
    const { scene } = this;
    return scene.shadowsEnabled && scene.lightsEnabled && this.light.shadowEnabled && this.darkness < 1;
  }

  /** A light's generator, if it has one. */
  static Of(light: Light): RayTracedShadowGenerator | null {
    return generators.get(light) ?? null;
  }

  /** The share of the light that is left in full shadow. Values beyond 0 and 1 are clamped, as in `ShadowGenerator`. */
  get darkness(): number {
    return this.values.darkness;
  }

  set darkness(value: number) {
    this.values.darkness = checkRange("darkness", Math.min(Math.max(value, 0), 1), 0, 1);
  }

  /** The light's size for shadows, or null for its own. */
  get radius(): number | null {
    return this.values.radius;
  }

  set radius(value: number | null) {
    this.values.radius = value === null ? null : checkRange("radius", value, 0);
  }

  /** Rays for each pixel and frame of a soft shadow, or of all a container's lights together. */
  get samples(): number {
    return this.values.samples;
  }

  set samples(value: number) {
    this.values.samples = Math.round(checkRange("samples", value, 1, MAX_SAMPLES));
  }

  /** Whether the light has a size. */
  get isSoft(): boolean {
    const isArea = this.light.getTypeID() === LightConstants.LIGHTTYPEID_RECT_AREALIGHT;
    return this.radius === null ? isArea || this.light.radius > POINT_RADIUS : this.radius > 0;
  }

  /** The light, as `ShadowGenerator` gives it. */
  getLight(): Light {
    return this.light;
  }

  /** Reads `darkness`, as on `ShadowGenerator`. */
  getDarkness(): number {
    return this.darkness;
  }

  /** Sets `darkness`, as on `ShadowGenerator`. */
  setDarkness(darkness: number): this {
    this.darkness = darkness;
    return this;
  }

  /** Every mesh casts until this is first called. From then on, only those that were added do. */
  addShadowCaster(mesh: TransformNode, includeDescendants: boolean = true): this {
    this.setCasts(mesh, includeDescendants, true);
    this.listCasters();
    return this;
  }

  /** Before any `addShadowCaster`, it leaves every other mesh casting. */
  removeShadowCaster(mesh: TransformNode, includeDescendants: boolean = true): this {
    this.setCasts(mesh, includeDescendants, false);
    return this;
  }

  /** Whether the calls above let a mesh cast. An instance is a mesh of its own. */
  isShadowCaster(mesh: AbstractMesh): boolean {
    return this.listed.get(mesh) ?? this.doOthersCast;
  }

  /** @internal */
  isReceiver(mesh: AbstractMesh): boolean {
    return this.shadowsAll || mesh.receiveShadows;
  }

  /** @internal */
  setShadowsAll(value: boolean): void {
    if (value !== this.shadowsAll) this.reconfigure();
    this.shadowsAll = value;
  }

  /** @internal Has only the meshes that are added cast, even if there are none. */
  listCasters(): void {
    this.doOthersCast = false;
    this.casterVersion++;
  }

  override dispose(): void {
    if (this.isDisposed) return;
    super.dispose();
    generators.delete(this.light);
    this.lightObserver.remove(true);
  }

  private setCasts(node: TransformNode, includeDescendants: boolean, casts: boolean): void {
    if (node?.getScene?.() !== this.scene) fail("mesh", "is not a mesh of the light's scene");
    this.listed.set(node as AbstractMesh, casts);
    if (includeDescendants) for (const child of node.getChildMeshes()) this.listed.set(child, casts);
    this.casterVersion++;
  }
}
