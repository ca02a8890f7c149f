import type { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.pure.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { RectAreaLight } from "@babylonjs/core/Lights/rectAreaLight.pure.js";
import type { SpotLight } from "@babylonjs/core/Lights/spotLight.pure.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { StableIds } from "./stableIds.js";
import { LIGHT, LightKind } from "./tableLayout.js";
import { Section, type TableMemory } from "./tableMemory.js";

const { words: WORDS, fields } = LIGHT;
const [position, direction, width, height] = [0, 1, 2, 3].map(() => new Vector3());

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
  /** The ids of `list`, then those of `hemispheres`. */
  readonly active: Section;
  /** The lights that are on, in the scene's order, but for `hemispheres`, which belong to the sky. */
  readonly list: Light[] = [];
  readonly hemispheres: HemisphericLight[] = [];
  readonly ids = new StableIds<Light>();
  /** The bit of each light that does not reach every mesh. Those in a clustered container have the container's. */
  private readonly selective = new Map<Light, number>();

  constructor(
    private readonly scene: Scene,
    memory: TableMemory,
  ) {
    this.section = new Section(memory);
    this.active = new Section(memory);
  }

  /** The id for `rtLight`, or -1 if the light is not in `list`. */
  idOf(light: Light): number {
    return this.list.includes(light) ? this.ids.get(light) : -1;
  }

  /** A copy of the records of `list`. */
  copyRecords(): Float32Array[] {
    const starts = this.list.map((light) => this.ids.get(light) * WORDS);
    return starts.map((at) => this.section.floats.slice(at, at + WORDS));
  }

  get selectiveCount(): number {
    return this.selective.size;
  }

  /** The bits of the selective lights that reach the mesh. */
  bitsOf(mesh: AbstractMesh): number[] {
    return mesh.lightSources.flatMap((light) => this.selective.get(light) ?? []);
  }

  /** Returns whether anything has changed. */
  update(anchor: readonly number[]): boolean {
    const { list, hemispheres, scene, selective, section, active } = this;
    list.length = hemispheres.length = 0;
    selective.clear();
    for (const light of scene.lights) {
      if (scene.lightsEnabled && light.isEnabled() && isSelective(light)) selective.set(light, selective.size);
      this.add(light, scene.lightsEnabled, (selective.get(light) ?? -1) + 1, anchor);
    }
    this.ids.sweep((id) => section.clear(id * WORDS, WORDS));
    active.reserve(this.ids.limit);
    [...list, ...hemispheres].forEach((light, i) => active.setWord(i, this.ids.get(light)));
    return [section.upload(), active.upload()].includes(true);
  }

  private add(light: Light, isAllowed: boolean, receiverSet: number, anchor: readonly number[]): void {
    const isOn = isAllowed && light.isEnabled();
    const kind = light.getTypeID();
    if (kind > LightKind.Rectangle) {
      // A clustered container holds lights that the scene does not list.
      for (const member of (light as { lights?: Light[] }).lights ?? []) this.add(member, isOn, receiverSet, anchor);
      return;
    }
    const id = this.ids.use(light);
    this.section.reserve((id + 1) * WORDS);
    if (!isOn) return this.section.clear(id * WORDS, WORDS);
    if (kind === LightKind.Hemispheric) {
      this.hemispheres.push(light as HemisphericLight);
      this.writeHemisphere(id * WORDS, light as HemisphericLight, receiverSet);
    } else {
      this.list.push(light);
      this.write(id * WORDS, light as SpotLight & RectAreaLight, receiverSet, anchor);
    }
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
    light: Omit<SpotLight, never> & Pick<RectAreaLight, "width" | "height">,
    receiverSet: number,
    anchor: readonly number[],
  ): void {
    const kind = light.getTypeID();
    const world = light.parent?.computeWorldMatrix() ?? (Matrix.IdentityReadOnly as Matrix);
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
    this.section.set(at, fields.position, position.asArray());
    this.section.set(at, fields.kind, kind);
    this.section.set(at, fields.direction, direction.asArray());
    this.section.set(at, fields.radius, light.radius);
    this.section.set(at, fields.color, light.diffuse.scale(light.getScaledIntensity()).asArray());
    this.section.set(at, fields.range, Math.min(light.range, 1e18));
    this.section.set(at, fields.halfWidth, width.asArray());
    this.section.set(at, fields.falloff, light.falloffType);
    this.section.set(at, fields.halfHeight, height.asArray());
    this.section.set(at, fields.receiverSet, receiverSet);
    this.section.set(at, fields.coneCosine, coneCosine);
    this.section.set(at, fields.coneExponent, isSpot ? light.exponent : 0);
    this.section.set(at, fields.coneEdgeScale, coneEdgeScale);
  }
}
