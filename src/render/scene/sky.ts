import type { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { drawCountOf, editCountOf, readyInternalOf } from "../../babylon/gpuTextures.js";
import { kindOf } from "../../babylon/material/kind.js";
import { luminance } from "./materialTable.js";

/** Babylon clamps an environment to this as it makes spherical harmonics, which takes most of a sun's light. */
const MAX_IN_HARMONICS = 4096;
/** `Texture.INVCUBIC_MODE`. */
const INVERTED_CUBE = 6;
const NO_ENVIRONMENT = { toCube: Array<number>(12).fill(0), level: 0, isGamma: 0, isRgbd: 0, diffuseLimit: 0 };

/** Without an environment of the scene's own, that of a PBR material serves. */
export function environmentOf(scene: Scene): BaseTexture | null {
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
  uniforms = NO_ENVIRONMENT;
  /** A rough measure of its light, for telling how much that has changed. Zero if there is none. */
  brightness: number = 0;
  version: number = 0;
  /** Changes with the environment, and whenever a render target is drawn. Its map must then be redrawn. */
  revision: number = 0;
  private drawCount: number = 0;
  private state: number[] = [];
  private hemisphereValues: string = "";

  /** The environment's. Zero if there is none. */
  get level(): number {
    return this.uniforms.level;
  }

  /** Returns whether anything has changed. */
  update(scene: Scene, hemispheres: readonly HemisphericLight[]): boolean {
    const texture = scene.texturesEnabled ? environmentOf(scene) : null;
    const cube = texture?.isCube ? readyInternalOf(texture) : null;
    const { currentRefreshId = 0 } = (texture ?? {}) as Partial<RenderTargetTexture>;
    const drawCount = cube ? drawCountOf(cube) : 0;
    let contents = 0;
    this.uniforms = NO_ENVIRONMENT;
    if (texture && cube) {
      const { m } = texture.getReflectionTextureMatrix();
      const signs = [
        1,
        texture.coordinatesMode === INVERTED_CUBE ? -1 : 1,
        scene.useRightHandedSystem !== texture.invertZ ? -1 : 1,
      ];
      const toCube = NO_ENVIRONMENT.toCube.map((_, i) => m[i] * (signs[i % 4] ?? 0));
      const level = texture.level * scene.iblIntensity * scene.environmentIntensity;
      // A render target that is due to be drawn has -1, so the frame after it sees a change.
      contents = currentRefreshId < 0 ? -1 : editCountOf(texture, cube);
      const diffuseLimit = texture.irradianceTexture ? 1e30 : MAX_IN_HARMONICS;
      this.uniforms = {
        toCube,
        level: level || 0,
        isGamma: +texture.gammaSpace,
        isRgbd: +texture.isRGBD,
        diffuseLimit,
      };
    }
    this.brightness = this.level;
    let hemisphereValues = "";
    for (const light of hemispheres) {
      const above = light.diffuse.scale(light.getScaledIntensity());
      const below = light.groundColor.scale(light.intensity);
      hemisphereValues += `${light.direction}${above}${below}`;
      this.brightness += luminance(above.r + below.r, above.g + below.g, above.b + below.b) || 0;
    }
    const state = [...Object.values(this.uniforms).flat(), contents];
    const isChanged = cube !== this.cube || state.some((value, i) => !Object.is(value, this.state[i]));
    if (isChanged || drawCount !== this.drawCount) this.revision++;
    this.drawCount = drawCount;
    if (!isChanged && hemisphereValues === this.hemisphereValues) return false;
    this.cube = cube;
    this.hemisphereValues = hemisphereValues;
    this.state = state;
    this.version++;
    return true;
  }
}
