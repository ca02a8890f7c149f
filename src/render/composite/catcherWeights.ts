// The arguments of catcher.wgsl, from the scene's lights and its environment.
import type { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.pure.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { RectAreaLight } from "@babylonjs/core/Lights/rectAreaLight.pure.js";
import type { SpotLight } from "@babylonjs/core/Lights/spotLight.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { IColor3Like } from "@babylonjs/core/Maths/math.like.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { catcherLightsOf, hasPhysicalLights } from "../../babylon/material/catcher.js";
import { Falloff } from "../../babylon/material/materialDesc.js";
import { luminance } from "../scene/materialTable.js";
import { environmentOf, Sky } from "../scene/sky.js";
import { LightKind } from "../scene/tableLayout.js";

/** For the environment, and for the hemispheric lights. */
export const SKY_VECTORS = ["Environment", "Hemispheres"].map((sky) => [`rt${sky}Along`, `rt${sky}Against`]);
/** In the order of those vectors' lanes. */
const FACINGS = [1, -1].flatMap((sign) => [new Vector3(sign, 0, 0), new Vector3(0, sign, 0), new Vector3(0, 0, sign)]);
/** As in lights.wgsl: a physical cone has a hundredth of its light at its edge. */
const CONE_FADE = Math.log2(100);
const NO_CONE = [0, 0, 0, -2];
const NO_LIGHT = [[0, 1, 0, 0], NO_CONE, [0, 0, 0, 0]];

export function lightVectors(slot: number): string[] {
  return ["Place", "Cone", "Power"].map((part) => `rtLight${part}${slot}`);
}

export function catcherVectors(lightCount: number): string[] {
  return [...SKY_VECTORS.flat(), ...Array.from({ length: lightCount }, (_, slot) => lightVectors(slot)).flat()];
}

function brightnessOf({ r, g, b }: IColor3Like): number {
  return Math.max(luminance(r, g, b), 0);
}

function weighEnvironment(scene: Scene, sky: Sky): number[] {
  sky.update(scene, []);
  const { level, toCube } = sky.uniforms;
  const terms = level > 0 && environmentOf(scene)!.sphericalPolynomial;
  // Until Babylon has worked the polynomial out, the environment counts as white.
  if (!terms) return FACINGS.map(() => level);
  return FACINGS.map(({ x: i, y: j, z: k }) => {
    const [x, y, z] = [0, 1, 2].map((row) => toCube[row] * i + toCube[4 + row] * j + toCube[8 + row] * k);
    const factors = { x, y, z, xx: x * x, yy: y * y, zz: z * z, xy: x * y, yz: y * z, zx: z * x };
    const sum = new Vector3();
    for (const [name, factor] of Object.entries(factors)) terms[name as "x"].scaleAndAddToRef(factor, sum);
    return level * Math.max(luminance(sum.x, sum.y, sum.z), 0);
  });
}

function weighHemispheres({ lightSources }: Mesh): number[] {
  const lights = lightSources.filter((light) => light.getTypeID() === LightKind.Hemispheric) as HemisphericLight[];
  const weigh = (light: HemisphericLight, facing: Vector3): number => {
    const above = 0.5 + 0.5 * light.direction.normalizeToNew().dot(facing);
    const below = brightnessOf(light.groundColor) * light.intensity;
    return above * brightnessOf(light.diffuse) * light.getScaledIntensity() + (1 - above) * below;
  };
  return FACINGS.map((facing) => lights.reduce((sum, light) => sum + weigh(light, facing), 0));
}

/** With its position from `origin`. */
function describeLight(light: Light, isPhysical: boolean, origin: Vector3): number[][] {
  const kind = light.getTypeID();
  const { position, direction, angle, exponent } = light as SpotLight;
  const world = light.parent?.getWorldMatrix() ?? (Matrix.IdentityReadOnly as Matrix);
  const turn = (vector: Vector3): number[] => Vector3.TransformNormal(vector, world).normalize().asArray();
  const brightness = brightnessOf(light.diffuse) * light.getScaledIntensity();
  const power = isPhysical ? brightness / Math.PI : brightness;
  if (kind === LightKind.Directional) return [[...turn(direction.negate()), 0], NO_CONE, [power, 0, 0, 0]];
  const place = [...Vector3.TransformCoordinates(position, world).subtract(origin).asArray(), 1];
  if (kind === LightKind.Rectangle) {
    const { width, height } = light as RectAreaLight;
    return [place, [...turn(new Vector3(0, 0, -1)), 0], [(brightness * width * height) / Math.PI, 0, 1, 2]];
  }
  const falloff: Falloff = isPhysical ? light.falloffType || Falloff.Physical : Falloff.Standard;
  const fading = [power, falloff === Falloff.Physical ? 0 : 1 / light.range, +(falloff !== Falloff.Standard)];
  if (kind === LightKind.Point) return [place, NO_CONE, [...fading, 0]];
  const edge = Math.cos(angle / 2);
  if (falloff === Falloff.Physical) return [place, [...turn(direction), -2], [...fading, CONE_FADE / (1 - edge)]];
  return [place, [...turn(direction), edge], [...fading, falloff === Falloff.Standard ? exponent * Math.LOG2E : 0]];
}

/** A clustered container counts as the one sun that gives as much light at the middle of the catcher. */
function describeCluster(lights: readonly Light[], isPhysical: boolean, middle: Vector3): number[][] {
  const sum = new Vector3();
  for (const light of lights.filter((one) => one.isEnabled())) {
    const [place, , [power, perRange, isSquared]] = describeLight(light, isPhysical, middle);
    const offset = Vector3.FromArray(place);
    const distance = Math.max(offset.length(), 1e-6);
    const falloff = isSquared ? distance ** -2 : Math.max(1 - distance * perRange, 0);
    offset.scaleAndAddToRef((power * falloff) / distance, sum);
  }
  return [[...sum.normalizeToNew().asArray(), 0], NO_CONE, [sum.length(), 0, 0, 0]];
}

/** Binds the weights for a scene's catchers. */
export class CatcherWeights {
  private readonly sky = new Sky();
  private weighed: { frameId: number; weights: number[] } | null = null;

  constructor(private readonly scene: Scene) {}

  /** It is the same for all catchers in a frame. */
  private get environment(): number[] {
    const frameId = this.scene.getFrameId();
    if (this.weighed?.frameId !== frameId) this.weighed = { frameId, weights: weighEnvironment(this.scene, this.sky) };
    return this.weighed.weights;
  }

  bind(effect: Effect, lightCount: number, material: Material, mesh: Mesh): void {
    const { scene } = this;
    const isPhysical = hasPhysicalLights(scene);
    const lights = scene.lightsEnabled ? catcherLightsOf(material, mesh) : [];
    const describe = (light?: Light & { lights?: Light[] }): number[][] => {
      if (!light || light.getTypeID() === LightKind.Hemispheric) return NO_LIGHT;
      if (!light.lights) return describeLight(light, isPhysical, scene.floatingOriginOffset);
      return describeCluster(light.lights, isPhysical, mesh.getBoundingInfo().boundingBox.centerWorld);
    };
    const skies = [this.environment, scene.lightsEnabled ? weighHemispheres(mesh) : FACINGS.map(() => 0)];
    const values = [
      ...skies.flatMap((sky) => [sky.slice(0, 3), sky.slice(3)]),
      ...Array.from({ length: lightCount }, (_, slot) => describe(lights[slot])).flat(),
    ];
    catcherVectors(lightCount).forEach((name, i) => {
      const [x, y, z, w = 0] = values[i];
      effect.setFloat4(name, x, y, z, w);
    });
  }
}
