import type { OpenPBRMaterial } from "@babylonjs/core/Materials/PBR/openpbrMaterial.pure.js";
import type { PBRBaseMaterial } from "@babylonjs/core/Materials/PBR/pbrBaseMaterial.pure.js";
import type { IColor3Like } from "@babylonjs/core/Maths/math.like.js";

const CHANNELS = ["r", "g", "b"] as const;

/** What gets through a translucent material, by Babylon's own profile (Burley 2015). */
export function translucentColorOf({ subSurface }: PBRBaseMaterial): number[] {
  const color = subSurface.translucencyColor ?? subSurface.tintColor;
  return CHANNELS.map((channel) => {
    const left = Math.exp(-subSurface.maximumThickness / (3 * Math.max(subSurface.diffusionDistance[channel], 1e-7)));
    return (color[channel] * (left ** 3 + 3 * left)) / 4;
  });
}

/** What one face does to the colour of a light that passes it. A solid is crossed twice, so each face does half. */
export class Transmittance {
  readonly tint = [1, 1, 1];
  /** The tint is times the base colour to this power. */
  basePower: number = 0;
  /** The share of the light that a diffusing sheet, such as a lamp's shade, lets through. */
  translucency: number = 0;

  reset(): void {
    this.tint.fill(1);
    this.basePower = this.translucency = 0;
  }

  readPbr(material: PBRBaseMaterial): void {
    const { subSurface } = material;
    const { maximumThickness: thickness, tintColor } = subSurface;
    if (subSurface.isRefractionEnabled && subSurface.refractionIntensity > 0) {
      this.setTint(tintColor, thickness / Math.max(subSurface.tintColorAtDistance, 1e-9) / 2);
      const usesBase = subSurface.useAlbedoToTintRefraction || subSurface.linkRefractionWithTransparency;
      this.basePower = !usesBase ? 0 : thickness > 0 ? 0.5 : 1;
    } else if (subSurface.isTranslucencyEnabled) {
      translucentColorOf(material).forEach((value, i) => (this.tint[i] = value));
      this.basePower = +subSurface.useAlbedoToTintTranslucency;
      this.translucency = subSurface.translucencyIntensity;
    }
  }

  readOpenPbr(material: OpenPBRMaterial): void {
    const { transmissionDepth, geometryThickness, geometryThinWalled } = material;
    if (material.transmissionWeight > 0) {
      const depths = transmissionDepth > 0 ? geometryThickness / transmissionDepth : 1;
      this.setTint(material.transmissionColor, geometryThinWalled ? 1 : depths / 2);
    } else if (material.subsurfaceWeight > 0 && geometryThinWalled) {
      this.setTint(material.subsurfaceColor, 1);
      this.translucency = (material.subsurfaceWeight * (1 + material.subsurfaceScatterAnisotropy)) / 2;
    }
  }

  private setTint(color: IColor3Like, power: number): void {
    CHANNELS.forEach((channel, i) => (this.tint[i] = Math.min(Math.max(color[channel], 0), 1) ** power));
  }
}
