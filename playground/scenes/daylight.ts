// One sun and one sky, for the rasteriser and for the tracers. Colours are linear.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { ShadowGenerator } from "@babylonjs/core/Lights/Shadows/shadowGenerator.js";
import "@babylonjs/core/Lights/Shadows/shadowGeneratorSceneComponent.js";
import { RawCubeTexture } from "@babylonjs/core/Materials/Textures/rawCubeTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { SphericalHarmonics, SphericalPolynomial } from "@babylonjs/core/Maths/sphericalPolynomial.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { HORIZON, skyColor, SUN_COLOR, toDisplay, TO_SUN } from "../tracing/lighting.js";

const FACE_SIZE = 16;

/** The direction through a point of each cube face, in the order +X, -X, +Y, -Y, +Z, -Z. */
const faceDirections: ((u: number, v: number) => Vector3)[] = [
  (u, v) => new Vector3(1, -v, -u),
  (u, v) => new Vector3(-1, -v, u),
  (u, v) => new Vector3(u, 1, v),
  (u, v) => new Vector3(u, -1, -v),
  (u, v) => new Vector3(u, -v, 1),
  (u, v) => new Vector3(-u, -v, -1),
];

function createSkyTexture(scene: Scene): RawCubeTexture {
  const harmonics = new SphericalHarmonics();
  const centre = (texel: number): number => ((texel + 0.5) / FACE_SIZE) * 2 - 1;
  const faces = faceDirections.map((directionAt) => {
    const texels = new Uint8Array(FACE_SIZE * FACE_SIZE * 4);
    for (let i = 0; i < FACE_SIZE * FACE_SIZE; i++) {
      const direction = directionAt(centre(i % FACE_SIZE), centre(Math.floor(i / FACE_SIZE)));
      const solidAngle = (2 / FACE_SIZE) ** 2 / direction.length() ** 3;
      const color = skyColor(direction.normalize().y);
      harmonics.addLight(direction, color, solidAngle);
      texels.set([...color.toGammaSpace().scale(255).asArray(), 255], i * 4);
    }
    return texels;
  });
  harmonics.convertIncidentRadianceToIrradiance();
  harmonics.convertIrradianceToLambertianRadiance();
  const texture = new RawCubeTexture(scene, faces, FACE_SIZE, undefined, undefined, true);
  texture.sphericalPolynomial = SphericalPolynomial.FromHarmonics(harmonics);
  return texture;
}

/** Lights a scene for the rasteriser. Add the meshes that cast shadows to the result. */
export function createDaylight(scene: Scene): ShadowGenerator {
  scene.environmentTexture = createSkyTexture(scene);
  scene.clearColor = Color3.FromArray(HORIZON.asArray().map(toDisplay)).toColor4();
  scene.imageProcessingConfiguration.toneMappingEnabled = true;
  scene.imageProcessingConfiguration.contrast = 2;
  const sun = new DirectionalLight("sun", TO_SUN.negate(), scene);
  // Babylon's PBR lights give irradiance; SUN_COLOR is what a white surface facing the sun reflects.
  sun.diffuse = SUN_COLOR.scale(Math.PI);
  sun.autoCalcShadowZBounds = true;
  const shadows = new ShadowGenerator(2048, sun);
  shadows.usePercentageCloserFiltering = true;
  shadows.bias = 0.002;
  shadows.normalBias = 0.02;
  return shadows;
}
