import { Constants } from "@babylonjs/core/Engines/constants.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import { gpuTextureOf, readyInternalOf, uploadCountOf } from "../../babylon/gpuTextures.js";
import { cullsFronts, isLitOnBothSides } from "../../babylon/material/faces.js";
import { kindOf } from "../../babylon/material/kind.js";
import { SurfaceDesc, SurfaceMap } from "../../babylon/material/surfaceDesc.js";
import { pack, recordOf } from "../../shader/records.js";
import { Feature } from "./plainShader.js";
import plainSurface from "./plainSurface.wgsl";
import { Trail } from "./trail.js";

const LOOK = recordOf(plainSurface, "Look");
const FILTERED_TYPES: number[] = [Constants.TEXTURETYPE_UNSIGNED_BYTE, Constants.TEXTURETYPE_HALF_FLOAT];
/** As in surface.wgsl. */
const PRESENT = 1;
const TRANSLUCENT = 2;

export enum Culling {
  None,
  Back,
  Front,
}

/** Whether it is a loaded picture that any sampler can filter. */
function isPicture(texture: BaseTexture): boolean {
  const internal = readyInternalOf(texture);
  if (!internal || texture.isRenderTarget || "video" in texture) return false;
  return !(internal.isCube || internal.is3D || internal.is2DArray) && FILTERED_TYPES.includes(internal.type);
}

/** A material, as plainSurface.wgsl draws it. */
export class Look {
  readonly desc = new SurfaceDesc();
  readonly isCatcher: boolean;
  /** If not, only its own shader can draw it. */
  isPlain: boolean = false;
  /** `Feature`s. */
  features: number = 0;
  culling: Culling = Culling.None;
  /** The set of texture coordinates that all of its maps use. */
  uvIndex: number = 0;
  uniforms = new Uint32Array();
  /** Two looks with no map and the same number have the same uniforms. NaN is like no other. */
  likeness: number = NaN;
  /** Changes when its draws must be recorded again. */
  version: number = 0;
  /** The list in which it was last read. */
  round: number = -1;
  private readonly structure = new Trail();
  private readonly values = new Trail();

  constructor(readonly material: Material) {
    this.isCatcher = kindOf(material) === "catcher";
  }

  /**
   * Returns whether it has changed.
   * @param takesEffects Whether its shader is one that effects can edit.
   */
  read(takesEffects: boolean, isDetailed: boolean): boolean {
    const { material, desc, structure } = this;
    this.isPlain = takesEffects && desc.read(material, isDetailed) && this.readMaps();
    structure.add(this.isPlain);
    if (this.isPlain) {
      this.culling = !material.backFaceCulling ? Culling.None : cullsFronts(material) ? Culling.Front : Culling.Back;
      if (!material.backFaceCulling && isLitOnBothSides(material)) this.features |= Feature.TwoSided;
      if (material.useLogarithmicDepth) this.features |= Feature.LogDepth;
      structure.addNumber(this.features);
      structure.addNumber(this.culling);
      structure.addNumber(material.sideOrientation ?? -1);
      structure.add(desc.alpha < desc.cutOff);
      this.readValues();
    }
    const isRebuilt = structure.finish();
    if (isRebuilt) this.version++;
    const isChanged = this.values.finish() || isRebuilt;
    if (isChanged && this.isPlain) this.pack();
    return isChanged;
  }

  private readMaps(): boolean {
    const { structure, values } = this;
    this.features = 0;
    for (let slot = 0; slot < 3; slot++) {
      const texture = this.desc.maps[slot];
      if (!texture) continue;
      if (!isPicture(texture) || (this.features && texture.coordinatesIndex !== this.uvIndex)) return false;
      const internal = texture.getInternalTexture()!;
      this.features |= Feature.AlphaMap << slot;
      structure.add(texture);
      structure.add(gpuTextureOf(internal));
      structure.addNumber((this.uvIndex = texture.coordinatesIndex));
      structure.addNumber(texture.wrapU + 4 * texture.wrapV + 16 * texture.samplingMode + 256 * +internal.useMipMaps!);
      structure.addNumber(texture.anisotropicFilteringLevel);
      values.addNumber(uploadCountOf(internal));
      values.addNumbers(texture.getTextureMatrix().m);
    }
    return true;
  }

  private readValues(): void {
    const { desc, values } = this;
    values.addNumber(desc.cutOff);
    values.addNumber(desc.alpha);
    values.addNumber(desc.roughness);
    values.addNumber(desc.roughnessBias);
    values.addNumber(desc.coatRoughness);
    values.addNumber(desc.coatWeight);
    values.addNumber(desc.falloff);
    values.addNumber(desc.normalScale);
    values.addNumber(+desc.invertsX + 2 * +desc.invertsY + 4 * +desc.isTranslucent + 8 * desc.roughnessChannel);
  }

  private pack(): void {
    const { maps, normalScale, roughness, roughnessBias, ...desc } = this.desc;
    const isMapped = !!maps[SurfaceMap.Roughness];
    const flags = PRESENT | (desc.isTranslucent ? TRANSLUCENT : 0);
    const lobes = [roughnessBias + (isMapped ? 0 : roughness), desc.coatRoughness, desc.coatWeight];
    this.likeness = maps.some(Boolean) || desc.coatWeight || lobes[0] !== 1 ? NaN : flags + 4 * desc.falloff;
    this.uniforms = pack(LOOK, {
      toMaps: maps.flatMap((texture) => {
        const m = texture?.getTextureMatrix().m;
        return m ? [m[0], m[4], m[8], 0, m[1], m[5], m[9], 0] : Array<number>(8).fill(0);
      }),
      roughnessWeights: [0, 1, 2, 3].map((channel) => (channel === desc.roughnessChannel ? roughness : 0)),
      normalScale: [desc.invertsX, desc.invertsY].map((isInverted) => (isInverted ? -normalScale : normalScale)),
      tangentScale: desc.isStandard ? 1 : normalScale,
      cutOff: desc.cutOff && desc.cutOff / desc.alpha,
      lobes,
      flags,
      falloff: desc.falloff,
    });
  }
}
