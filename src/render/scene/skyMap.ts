import { declareConstants } from "../../shader/declarations.js";
import { wgsl, type ShaderModule } from "../../shader/module.js";
import type { Backend, Image, Resources, Stroke } from "../backend/backend.js";
import type { Sky } from "./sky.js";
import skyIrradiance from "./skyIrradiance.wgsl";
import skyMap from "./skyMap.wgsl";

const FORMAT = "rgba16float";
const MIN_SIZE = 64;
const MAX_SIZE = 1024;
const IRRADIANCE_SIDE = 32;

const convolve = { ...wgsl(declareConstants("", { IRRADIANCE_SIDE })), imports: [skyIrradiance] };

/** A sky's radiance as one square texture, and its irradiance. Mipmaps blur it for noisy rays, and guide samples. */
export class SkyImages {
  radiance: Image;
  readonly irradiance: Image;

  constructor(private readonly backend: Backend) {
    this.radiance = this.create(MIN_SIZE);
    this.irradiance = this.create(IRRADIANCE_SIDE, 1);
  }

  paint(shader: ShaderModule, source: Stroke["source"], size: number, uniforms?: Resources): void {
    if (size !== this.radiance.desc.width) {
      this.radiance.dispose();
      this.radiance = this.create(size);
    }
    this.radiance.paint(shader, [{ source, x: 0, y: 0, size }], uniforms);
    this.radiance.generateMipmaps();
    this.irradiance.paint(convolve, [{ source: this.radiance.view, x: 0, y: 0, size: IRRADIANCE_SIDE }]);
  }

  dispose(): void {
    this.radiance.dispose();
    this.irradiance.dispose();
  }

  private create(width: number, levels: number = Math.log2(width) + 1): Image {
    return this.backend.createImage("sky", { width, height: width, levels, format: FORMAT });
  }
}

/** The scene's environment. */
export class SkyMap extends SkyImages {
  private revision: number = 0;

  /** Paints the maps if the sky has changed, and returns what shaders bind. */
  update({ revision, cube, uniforms }: Sky): Resources {
    if (revision !== this.revision) {
      this.revision = revision;
      const size = Math.min(MAX_SIZE, Math.max(MIN_SIZE, 2 ** Math.ceil(Math.log2(4 * (cube?.width ?? 1)))));
      this.paint(skyMap, cube, size, { sky: uniforms });
    }
    return { rtSkyMap: this.radiance.view, rtSkyIrradianceMap: this.irradiance.view };
  }
}
