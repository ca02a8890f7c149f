import type { SpotLight } from "@babylonjs/core/Lights/spotLight.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";

const NO_EFFECT = { setMatrix() {}, setTexture() {} } as unknown as Effect;

/** From the world to a spot's projection texture. Babylon brings it up to date only as it binds the light. */
export function projectionOf(light: SpotLight): Matrix {
  light.computeTransformedInformation();
  light.transferTexturesToEffect(NO_EFFECT, "");
  return light.projectionTextureMatrix;
}
