import { declareConstants } from "../../shader/declarations.js";
import { wgsl } from "../../shader/module.js";
import type { Backend, Image, Resources } from "../backend/backend.js";
import type { Sky } from "./sky.js";
import skyIrradiance from "./skyIrradiance.wgsl";
import skyMap from "./skyMap.wgsl";

const FORMAT = "rgba16float";
const MIN_SIZE = 64;
const MAX_SIZE = 1024;
const IRRADIANCE_SIDE = 32;

const convolve = { ...wgsl(declareConstants("", { IRRADIANCE_SIDE })), imports: [skyIrradiance] };

/** The environment as one square texture. Its mipmaps blur it for noisy rays, and guide samples to its bright parts. */
export class SkyMap {
  private radiance: Image;
  private readonly irradiance: Image;
  private revision: number = 0;

  constructor(private readonly backend: Backend) {
    this.radiance = this.create(MIN_SIZE);
    this.irradiance = this.create(IRRADIANCE_SIDE, 1);
  }

  /** Paints the maps if the sky has changed, and returns what shaders bind. */
  update({ revision, cube, uniforms }: Sky): Resources {
    if (revision !== this.revision) {
      this.revision = revision;
      const size = Math.min(MAX_SIZE, Math.max(MIN_SIZE, 2 ** Math.ceil(Math.log2(4 * (cube?.width ?? 1)))));
      if (size !== this.radiance.desc.width) {
        this.radiance.dispose();
        this.radiance = this.create(size);
      }
      this.radiance.paint(skyMap, [{ source: cube, x: 0, y: 0, size }], { sky: uniforms });
      this.radiance.generateMipmaps();
      this.irradiance.paint(convolve, [{ source: this.radiance.view, x: 0, y: 0, size: IRRADIANCE_SIDE }]);
    }
    return { rtSkyMap: this.radiance.view, rtSkyIrradianceMap: this.irradiance.view };
  }

  dispose(): void {
    this.radiance.dispose();
    this.irradiance.dispose();
  }

  private create(width: number, levels: number = Math.log2(width) + 1): Image {
    return this.backend.createImage("sky", { width, height: width, levels, format: FORMAT });
  }
}
