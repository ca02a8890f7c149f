import type { ClusteredLightContainer } from "@babylonjs/core/Lights/Clustered/clusteredLightContainer.pure.js";
import type { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.pure.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { RectAreaLight } from "@babylonjs/core/Lights/rectAreaLight.pure.js";
import type { SpotLight } from "@babylonjs/core/Lights/spotLight.pure.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { isContainer } from "../../babylon/clusteredLights.js";
import { readyInternalOf } from "../../babylon/gpuTextures.js";
import type { Field } from "../../shader/records.js";
import { LampTree } from "./lampTree.js";
import { LightMaps } from "./lightMaps.js";
import { StableIds } from "./stableIds.js";
import { LIGHT, LightKind } from "./tableLayout.js";
import { Section, type TableMemory } from "./tableMemory.js";
import type { TextureTiles } from "./textureTiles.js";

const { words: WORDS, fields } = LIGHT;
const [position, direction, width, height, color] = [0, 1, 2, 3, 4].map(() => new Vector3());
/** Up to so many lights, weighing them all costs no more than a walk of their tree. */
const MAX_LISTED = 16;

/** What a clustered lamp's record says of its shadow. */
export interface LampShadow {
  readonly strength: number;
  readonly radius: number;
  readonly casterSet: number;
}

function isSelective(light: Light): boolean {
  const { includedOnlyMeshes, excludedMeshes, includeOnlyWithLayerMask, excludeWithLayerMask } = light;
  return (
    includedOnlyMeshes.length + excludedMeshes.length > 0 || (includeOnlyWithLayerMask | excludeWithLayerMask) !== 0
  );
}

/**
 * The scene's lights, read every frame. A light's id is the index of its record, and stays the same for as long as it is
 * in the scene. The record of a light that is off or gone is zero.
 */
export class LightTable {
  readonly section: Section;
  /** The ids of `list`, of which the first `listedCount` are weighed one by one, then those of `hemispheres`. */
  readonly active: Section;
  /** The lights that are on, in the scene's order, but for `hemispheres`, which belong to the sky. */
  readonly list: Light[] = [];
  readonly hemispheres: HemisphericLight[] = [];
  readonly ids = new StableIds<Light>();
  /** Has each container's lamps, and if `isSampled` all other lights but the directional ones. */
  readonly tree: LampTree;
  readonly maps: LightMaps;
  listedCount: number = 0;
  /** Set by the effect that shadows clustered lamps. */
  shadowOf: ((lamp: Light, container: Light) => LampShadow | null) | null = null;
  /** The ids of the lamps of each container, of each falloff, and under -1 of the rectangles. */
  private readonly trees = new Map<Light | number, number[]>();
  private treeKeys: (Light | number)[] = [];
  /** The bit of each light that does not reach every mesh. Those in a clustered container have the container's. */
  private readonly selective = new Map<Light, number>();

  constructor(
    private readonly scene: Scene,
    memory: TableMemory,
    tiles: TextureTiles,
  ) {
    this.section = new Section(memory);
    this.active = new Section(memory);
    this.tree = new LampTree(memory);
    this.maps = new LightMaps(memory, tiles);
  }

  /** The id for `rtLight`, or -1 if the light is not in `list`. */
  idOf(light: Light): number {
    return this.list.includes(light) ? this.ids.get(light) : -1;
  }

  /** A copy of the records of `list`, one after another. */
  copyRecords(): Float32Array {
    const { floats } = this.section;
    const copy = new Float32Array(this.list.length * WORDS);
    this.list.forEach((light, i) => {
      const at = this.ids.get(light) * WORDS;
      for (let k = 0; k < WORDS; k++) copy[i * WORDS + k] = floats[at + k];
    });
    return copy;
  }

  /** Whether rays pick lamps from the trees, and do not weigh every light. */
  get isSampled(): boolean {
    return this.list.length > MAX_LISTED;
  }

  /** The first of a container's nodes in `tree`, and the one after its last. */
  nodesOf(container: Light): [number, number] {
    const index = this.treeKeys.indexOf(container);
    return index < 0 ? [0, 0] : [this.tree.roots[index], this.tree.roots[index + 1]];
  }

  get selectiveCount(): number {
    return this.selective.size;
  }

  /** The bits of the selective lights that reach the mesh. */
  bitsOf(mesh: AbstractMesh): number[] {
    return mesh.lightSources.flatMap((light) => this.selective.get(light) ?? []);
  }

  /**
   * Returns whether anything has changed. `maps` is written later, once the tiles have settled.
   * @param isShaded Without it, lights have no textures.
   */
  update(anchor: readonly number[], isShaded: boolean): boolean {
    const { list, hemispheres, scene, selective, section, active } = this;
    list.length = hemispheres.length = 0;
    selective.clear();
    this.trees.clear();
    for (const light of scene.lights) {
      const isOn = scene.lightsEnabled && light.isEnabled();
      if (isOn && isSelective(light)) selective.set(light, selective.size);
      const receiverSet = (selective.get(light) ?? -1) + 1;
      if (!isContainer(light)) this.add(light, null, isOn, receiverSet, anchor);
      // Babylon shades all of a container's lights, enabled or not.
      else for (const member of light.lights) this.add(member, light, isOn, receiverSet, anchor);
    }
    this.ids.sweep((id) => section.clear(id * WORDS, WORDS));
    this.maps.clear();
    for (const light of list)
      section.set(this.ids.get(light) * WORDS, fields.maps, isShaded ? this.maps.use(light) : 0);
    const isSun = (light: Light): boolean => light.getTypeID() === LightKind.Directional;
    const listed = this.isSampled ? list.filter(isSun) : list;
    const others = this.isSampled ? list.filter((light) => !isSun(light)) : [];
    this.listedCount = listed.length;
    active.reserve(this.ids.limit);
    listed.concat(others, hemispheres).forEach((light, i) => active.setWord(i, this.ids.get(light)));
    const isChanged = [section.upload(), active.upload()].includes(true);
    this.treeKeys = [...this.trees.keys()].filter((key) => this.isSampled || typeof key === "object");
    const trees = this.treeKeys.map((key) => this.trees.get(key)!);
    return this.tree.update(trees, section.floats, isChanged) || isChanged;
  }

  private add(
    light: Light,
    container: ClusteredLightContainer | null,
    isOn: boolean,
    receiverSet: number,
    anchor: readonly number[],
  ): void {
    const kind = light.getTypeID();
    if (kind > LightKind.Rectangle) return;
    const id = this.ids.use(light);
    this.section.reserve((id + 1) * WORDS);
    if (!isOn) return this.section.clear(id * WORDS, WORDS);
    if (kind === LightKind.Hemispheric) {
      this.hemispheres.push(light as HemisphericLight);
      return this.writeHemisphere(id * WORDS, light as HemisphericLight, receiverSet);
    }
    this.list.push(light);
    this.write(
      id * WORDS,
      light as SpotLight & Pick<RectAreaLight, "width" | "height">,
      container,
      receiverSet,
      anchor,
    );
    if (kind === LightKind.Directional) return;
    const key = container ?? (kind === LightKind.Rectangle ? -1 : light.falloffType);
    if (!this.trees.has(key)) this.trees.set(key, []);
    this.trees.get(key)!.push(id);
  }

  private setVector(at: number, { offset }: Field, { x, y, z }: Vector3): void {
    this.section.setFloat(at + offset, x);
    this.section.setFloat(at + offset + 1, y);
    this.section.setFloat(at + offset + 2, z);
  }

  private writeHemisphere(at: number, light: HemisphericLight, receiverSet: number): void {
    this.section.set(at, fields.kind, LightKind.Hemispheric);
    this.section.set(at, fields.direction, light.direction.normalizeToRef(direction).asArray());
    this.section.set(at, fields.color, light.diffuse.scale(light.getScaledIntensity()).asArray());
    this.section.set(at, fields.groundColor, light.groundColor.scale(light.intensity).asArray());
    this.section.set(at, fields.receiverSet, receiverSet);
  }

  private write(
    at: number,
    light: SpotLight & Pick<RectAreaLight, "width" | "height">,
    container: ClusteredLightContainer | null,
    receiverSet: number,
    anchor: readonly number[],
  ): void {
    // A container takes a spot that is wider than a hemisphere for a point light.
    const kind = container && Math.cos(light.angle / 2) < 0 ? LightKind.Point : light.getTypeID();
    // For a bone these two give different matrices, and Babylon's lights take the second.
    light.parent?.computeWorldMatrix();
    const world = light.parent?.getWorldMatrix() ?? (Matrix.IdentityReadOnly as Matrix);
    Vector3.TransformCoordinatesToRef(light.position, world, position);
    const isRectangle = kind === LightKind.Rectangle;
    Vector3.TransformNormalFromFloatsToRef(isRectangle ? light.width / 2 : 0, 0, 0, world, width);
    Vector3.TransformNormalFromFloatsToRef(0, isRectangle ? light.height / 2 : 0, 0, world, height);
    if (isRectangle) Vector3.CrossToRef(height, width, direction);
    else if (kind === LightKind.Point) direction.setAll(0);
    else Vector3.TransformNormalToRef(light.direction, world, direction);
    direction.normalize();
    // Shadow generators move a sun's position to follow the camera.
    if (kind === LightKind.Directional) position.setAll(0);
    else position.subtractFromFloatsToRef(anchor[0], anchor[1], anchor[2], position);
    const isSpot = kind === LightKind.Spot;
    const coneCosine = isSpot ? Math.cos(light.angle / 2) : 0;
    const coneEdgeScale = isSpot ? 1 / Math.max(0.001, Math.cos(light.innerAngle / 2) - coneCosine) : 0;
    this.setVector(at, fields.position, position);
    // An IES profile takes the place of the cone, and may shine in any direction.
    this.section.set(at, fields.kind, isSpot && readyInternalOf(light.iesProfileTexture) ? LightKind.Point : kind);
    this.setVector(at, fields.direction, direction);
    this.section.set(at, fields.radius, light.radius);
    const { r, g, b } = light.diffuse;
    this.setVector(at, fields.color, color.set(r, g, b).scaleInPlace(light.getScaledIntensity()));
    this.section.set(at, fields.range, Math.min(light.range, container?.maxRange ?? 1e18, 1e18));
    this.setVector(at, fields.halfWidth, width);
    this.section.set(at, fields.falloff, container ? 0 : light.falloffType);
    this.setVector(at, fields.halfHeight, height);
    this.section.set(at, fields.receiverSet, receiverSet);
    this.section.set(at, fields.coneCosine, coneCosine);
    this.section.set(at, fields.coneExponent, isSpot ? light.exponent : 0);
    this.section.set(at, fields.coneEdgeScale, coneEdgeScale);
    const shadow = container && this.shadowOf?.(light, container);
    this.section.set(at, fields.isClustered, +!!container);
    this.section.set(at, fields.shadowStrength, shadow?.strength ?? 0);
    this.section.set(at, fields.shadowRadius, shadow?.radius ?? 0);
    this.section.set(at, fields.casterSet, shadow?.casterSet ?? 0);
  }
}
