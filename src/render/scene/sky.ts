import type { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { readyInternalOf, uploadCountOf } from "../../babylon/gpuTextures.js";
import { kindOf } from "../../babylon/material/kind.js";
import { luminance } from "./materialTable.js";

/** Babylon clamps an environment to this as it makes spherical harmonics, which takes most of a sun's light. */
const MAX_IN_HARMONICS = 4096;
/** `Texture.INVCUBIC_MODE`. */
const INVERTED_CUBE = 6;

/** Without an environment of the scene's own, that of a PBR material serves. */
function environmentOf(scene: Scene): BaseTexture | null {
  if (scene.environmentTexture) return scene.environmentTexture;
  for (const material of scene.materials) {
    const { reflectionTexture } = material as { reflectionTexture?: BaseTexture | null };
    if (reflectionTexture?.isCube && !reflectionTexture.isRenderTarget && kindOf(material) === "pbr")
      return reflectionTexture;
  }
  return null;
}

/** The light from far away: the environment texture and the hemispheric lights. */
export class Sky {
  cube: InternalTexture | null = null;
  /** The `Sky` struct of skyMap.wgsl. */
  readonly values = new Float32Array(20);
  /** A rough measure of its light, for telling how much that has changed. Zero if there is none. */
  brightness: number = 0;
  version: number = 0;
  /** Changes with the environment, and in every frame for a render target that keeps drawing. Its map must then be redrawn. */
  revision: number = 0;
  private readonly previous = this.values.slice();
  private hemisphereValues: string = "";

  /** The environment's. Zero if there is none. */
  get level(): number {
    return this.values[12];
  }

  /** Returns whether anything has changed. */
  update(scene: Scene, hemispheres: readonly HemisphericLight[]): boolean {
    const { values, previous } = this;
    const texture = scene.texturesEnabled ? environmentOf(scene) : null;
    const cube = texture?.isCube ? readyInternalOf(texture) : null;
    const { refreshRate = 0, currentRefreshId = 0 } = (texture ?? {}) as Partial<RenderTargetTexture>;
    values.fill(0);
    if (texture && cube) {
      const { m } = texture.getReflectionTextureMatrix();
      const signs = [
        1,
        texture.coordinatesMode === INVERTED_CUBE ? -1 : 1,
        scene.useRightHandedSystem !== texture.invertZ ? -1 : 1,
      ];
      for (let i = 0; i < 12; i++) values[i] = m[i] * (signs[i % 4] ?? 0);
      const level = texture.level * scene.iblIntensity * scene.environmentIntensity;
      // A render target that is due to be drawn has -1, so the frame after it sees a change.
      const contents = currentRefreshId < 0 ? -1 : uploadCountOf(cube);
      const limit = texture.irradianceTexture ? 1e30 : MAX_IN_HARMONICS;
      values.set([level || 0, +texture.gammaSpace, +texture.isRGBD, limit, contents], 12);
    }
    this.brightness = this.level;
    let hemisphereValues = "";
    for (const light of hemispheres) {
      const above = light.diffuse.scale(light.getScaledIntensity());
      const below = light.groundColor.scale(light.intensity);
      hemisphereValues += `${light.direction}${above}${below}`;
      this.brightness += luminance(above.r + below.r, above.g + below.g, above.b + below.b) || 0;
    }
    const isChanged = cube !== this.cube || values.some((value, i) => value !== previous[i]);
    if (isChanged || refreshRate > 0) this.revision++;
    if (!isChanged && hemisphereValues === this.hemisphereValues) return false;
    this.cube = cube;
    this.hemisphereValues = hemisphereValues;
    previous.set(values);
    this.version++;
    return true;
  }
}
