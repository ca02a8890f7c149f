import { gpuTextureOf } from "../../babylon/gpuTextures.js";
import { UNIFORM_USAGE } from "../../device/gpu/webgpu.js";
import type { Sky } from "./sky.js";
import { IRRADIANCE_SIDE, irradianceSource, radianceSource } from "./skySource.js";
import { beginDrawing, DRAWN_TEXTURE_USAGE, retireTexture, TextureCopier } from "../backend/webgpu/textureCopier.js";

const FORMAT = "rgba16float";
const MIN_SIZE = 64;
const MAX_SIZE = 1024;

/** The environment as one square texture. Its mipmaps blur it for noisy rays, and guide samples to its bright parts. */
export class SkyMap {
  texture: GPUTexture;
  readonly irradiance: GPUTexture;
  private readonly noCube: GPUTexture;
  private readonly uniforms: GPUBuffer;
  private readonly painter: TextureCopier;
  private readonly shrinker: TextureCopier;
  private readonly convolver: TextureCopier;
  private revision: number = 0;

  constructor(
    private readonly gpu: GPUDevice,
    private readonly sky: Sky,
  ) {
    this.texture = this.create(MIN_SIZE);
    this.noCube = gpu.createTexture({ size: [1, 1, 6], format: FORMAT, usage: DRAWN_TEXTURE_USAGE });
    this.uniforms = gpu.createBuffer({ size: sky.values.byteLength, usage: UNIFORM_USAGE });
    this.painter = new TextureCopier(gpu, FORMAT, radianceSource, this.uniforms);
    this.shrinker = new TextureCopier(gpu, FORMAT);
    this.convolver = new TextureCopier(gpu, FORMAT, irradianceSource);
    const size = [IRRADIANCE_SIDE, IRRADIANCE_SIDE];
    this.irradiance = gpu.createTexture({ label: "ray tracing sky", size, format: FORMAT, usage: DRAWN_TEXTURE_USAGE });
  }

  /** @param begin Gives an encoder, if there is anything to draw. */
  update(begin: () => GPUCommandEncoder): void {
    const { sky } = this;
    if (sky.revision === this.revision) return;
    this.revision = sky.revision;
    const cube = (sky.cube && gpuTextureOf(sky.cube)) ?? this.noCube;
    const size = Math.min(MAX_SIZE, Math.max(MIN_SIZE, 2 ** Math.ceil(Math.log2(4 * cube.width))));
    if (size !== this.texture.width) {
      retireTexture(this.texture);
      this.texture = this.create(size);
    }
    const { texture } = this;
    const encoder = begin();
    this.gpu.queue.writeBuffer(this.uniforms, 0, sky.values);
    for (let level = 0; level < texture.mipLevelCount; level++) {
      const pass = beginDrawing(encoder, texture, level, 0);
      if (level === 0) this.painter.draw(pass, cube, { dimension: "cube" });
      else this.shrinker.draw(pass, texture, { dimension: "2d", baseMipLevel: level - 1, mipLevelCount: 1 });
      pass.end();
    }
    const pass = beginDrawing(encoder, this.irradiance, 0, 0);
    this.convolver.draw(pass, texture, { dimension: "2d" });
    pass.end();
  }

  dispose(): void {
    retireTexture(this.texture);
    retireTexture(this.irradiance);
    this.noCube.destroy();
    this.uniforms.destroy();
  }

  private create(size: number): GPUTexture {
    const mipLevelCount = Math.log2(size) + 1;
    return this.gpu.createTexture({
      label: "ray tracing sky",
      size: [size, size],
      mipLevelCount,
      format: FORMAT,
      usage: DRAWN_TEXTURE_USAGE,
    });
  }
}
