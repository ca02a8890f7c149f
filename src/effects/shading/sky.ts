import type { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { readyInternalOf, uploadCountOf } from "../../engine/gpuTextures.js";
import { luminance } from "./materialTable.js";

const MAX_HEMISPHERES = 8;
/** `Texture.INVCUBIC_MODE`. */
const INVERTED_CUBE = 6;

/** Without an environment of the scene's own, that of a PBR material serves. */
function environmentOf(scene: Scene): BaseTexture | null {
  if (scene.environmentTexture) return scene.environmentTexture;
  for (const material of scene.materials) {
    const { reflectionTexture } = material as { reflectionTexture?: BaseTexture | null };
    if (reflectionTexture?.isCube && !reflectionTexture.isRenderTarget && "albedoColor" in material)
      return reflectionTexture;
  }
  return null;
}

/** The light from far away: the environment texture, and each hemispheric light as two even halves. */
export class Sky {
  cube: InternalTexture | null = null;
  /** The `Sky` struct of skyMap.wgsl. */
  readonly values = new Float32Array(16 + 12 * MAX_HEMISPHERES);
  /** A rough measure of its light, for telling how much that has changed. Zero if there is none. */
  brightness: number = 0;
  version: number = 0;
  /** Changes with `version`, and in every frame for a render target that keeps drawing. Its map must then be redrawn. */
  revision: number = 0;
  private readonly previous = this.values.slice();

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
      values.set([level || 0, +texture.gammaSpace, +texture.isRGBD, contents], 12);
    }
    this.brightness = values[12];
    hemispheres.slice(0, MAX_HEMISPHERES).forEach((light, i) => {
      const above = light.diffuse.scale(light.getScaledIntensity());
      const below = light.groundColor.scale(light.intensity);
      const record = [light.direction.normalizeToNew(), above, below].flatMap((part) => [...part.asArray(), 0]);
      values.set(
        record.map((value) => value || 0),
        16 + 12 * i,
      );
      this.brightness += luminance(above.r + below.r, above.g + below.g, above.b + below.b) || 0;
    });
    const isChanged = cube !== this.cube || values.some((value, i) => value !== previous[i]);
    if (isChanged || refreshRate > 0) this.revision++;
    if (!isChanged) return false;
    this.cube = cube;
    previous.set(values);
    this.version++;
    return true;
  }
}
