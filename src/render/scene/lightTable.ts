import type { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.pure.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { RectAreaLight } from "@babylonjs/core/Lights/rectAreaLight.pure.js";
import type { SpotLight } from "@babylonjs/core/Lights/spotLight.pure.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { LIGHT_QUADS, LightKind } from "./tableLayout.js";
import { Section, type TableMemory } from "./tableMemory.js";

const WORDS = 4 * LIGHT_QUADS;
const [position, direction, width, height] = [0, 1, 2, 3].map(() => new Vector3());

function isSelective(light: Light): boolean {
  const { includedOnlyMeshes, excludedMeshes, includeOnlyWithLayerMask, excludeWithLayerMask } = light;
  return (
    includedOnlyMeshes.length + excludedMeshes.length > 0 || (includeOnlyWithLayerMask | excludeWithLayerMask) !== 0
  );
}

/** The lights that are on, read every frame. */
export class LightTable {
  readonly section: Section;
  /** In the order of their records. */
  readonly list: Light[] = [];
  /** These belong to the sky. Their records follow those of `list`. */
  readonly hemispheres: HemisphericLight[] = [];
  /** The bit of each light that does not reach every mesh. Those in a clustered container have the container's. */
  private readonly selective = new Map<Light, number>();
  private readonly bits = new Map<Light, number>();
  private counts: string = "";

  constructor(
    private readonly scene: Scene,
    memory: TableMemory,
  ) {
    this.section = new Section(memory);
  }

  /** The index for `rtLight`, or -1. */
  indexOf(light: Light): number {
    return this.list.indexOf(light);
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
    const { list, hemispheres, scene, selective } = this;
    list.length = hemispheres.length = 0;
    selective.clear();
    this.bits.clear();
    for (const light of scene.lightsEnabled ? scene.lights : []) {
      if (light.isEnabled() && isSelective(light)) selective.set(light, selective.size);
      this.add(light, selective.get(light));
    }
    this.section.reserve((list.length + hemispheres.length) * WORDS);
    list.forEach((light, index) => this.write(index * WORDS, light as SpotLight & RectAreaLight, anchor));
    hemispheres.forEach((light, index) => this.writeHemisphere((list.length + index) * WORDS, light));
    const counts = `${list.length} ${hemispheres.length}`;
    const isChanged = this.section.upload() || counts !== this.counts;
    this.counts = counts;
    return isChanged;
  }

  private add(light: Light, bit: number | undefined): void {
    if (!light.isEnabled()) return;
    if (bit !== undefined) this.bits.set(light, bit);
    const kind = light.getTypeID();
    if (kind === LightKind.Hemispheric) this.hemispheres.push(light as HemisphericLight);
    else if (kind <= LightKind.Rectangle) this.list.push(light);
    // A clustered container holds lights that the scene does not list.
    else for (const member of (light as { lights?: Light[] }).lights ?? []) this.add(member, bit);
  }

  private bitOf(light: object): number {
    return this.bits.get(light as Light) ?? -1;
  }

  /** As an `RtLight` whose direction is up, and whose half width is the colour of the ground. */
  private writeHemisphere(at: number, light: HemisphericLight): void {
    const { section } = this;
    const { diffuse: above, groundColor: below, intensity } = light;
    const scaled = light.getScaledIntensity();
    light.direction.normalizeToRef(direction);
    section.setQuad(at + 4, direction.x, direction.y, direction.z, 0);
    section.setQuad(at + 8, above.r * scaled, above.g * scaled, above.b * scaled, 0);
    section.setQuad(at + 12, below.r * intensity, below.g * intensity, below.b * intensity, 0);
    section.setQuad(at + 16, 0, 0, 0, this.bitOf(light));
  }

  /** The shader's `RtLight`. */
  private write(
    at: number,
    light: Omit<SpotLight, never> & Pick<RectAreaLight, "width" | "height">,
    anchor: readonly number[],
  ): void {
    const { section } = this;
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
    const { r, g, b } = light.diffuse;
    const intensity = light.getScaledIntensity();
    const isSpot = kind === LightKind.Spot;
    const cosine = isSpot ? Math.cos(light.angle / 2) : 0;
    const edgeScale = isSpot ? 1 / Math.max(0.001, Math.cos(light.innerAngle / 2) - cosine) : 0;
    section.setQuad(at, position.x, position.y, position.z, kind);
    section.setQuad(at + 4, direction.x, direction.y, direction.z, light.radius);
    section.setQuad(at + 8, r * intensity, g * intensity, b * intensity, Math.min(light.range, 1e18));
    section.setQuad(at + 12, width.x, width.y, width.z, light.falloffType);
    section.setQuad(at + 16, height.x, height.y, height.z, this.bitOf(light));
    section.setQuad(at + 20, cosine, isSpot ? light.exponent : 0, edgeScale, 0);
  }
}
