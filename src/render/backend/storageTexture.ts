import { Constants } from "@babylonjs/core/Engines/constants.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { forgetBindings } from "../../babylon/materialShaders.js";

/** Half floats that compute passes write and Babylon's shaders sample. The scene does not list it. */
export function createStorageTexture(scene: Scene, name: string, width: number, height: number): RawTexture {
  const { TEXTURE_BILINEAR_SAMPLINGMODE: mode, TEXTURETYPE_HALF_FLOAT: type } = Constants;
  const texture = RawTexture.CreateRGBAStorageTexture(null, width, height, scene, false, false, mode, type);
  texture.name = `ray tracing ${name}`;
  // Some drivers filter anisotropically even at a given level, and would smear tiles where a quad spans two.
  texture.anisotropicFilteringLevel = 1;
  scene.removeTexture(texture);
  forgetBindings(scene);
  return texture;
}
