import { gpuTextureOf } from "../../babylon/gpuTextures.js";
import { beginDrawing, DRAWN_TEXTURE_USAGE, retireTexture, TextureCopier } from "../backend/webgpu/textureCopier.js";
import type { TextureTiles } from "./textureTiles.js";

/** Linear values, with eight bits spread as the eye needs them. */
const FORMAT = "rgba8unorm-srgb";

/** The array texture that holds the materials' tiles. */
export class Atlas {
  texture: GPUTexture;
  private readonly copier: TextureCopier;

  constructor(
    private readonly gpu: GPUDevice,
    private readonly tiles: TextureTiles,
  ) {
    this.copier = new TextureCopier(gpu, FORMAT);
    this.texture = this.create();
  }

  /** @param begin Gives an encoder, if there is anything to copy. */
  update(begin: () => GPUCommandEncoder): void {
    const { stale, layerSize, layerCount } = this.tiles;
    if (layerSize !== this.texture.width || layerCount !== this.texture.depthOrArrayLayers) {
      retireTexture(this.texture);
      this.texture = this.create();
      for (const tile of this.tiles.all) stale.add(tile);
    }
    if (stale.size === 0) return;
    const encoder = begin();
    for (const layer of new Set([...stale].map((tile) => tile.layer))) {
      const pass = beginDrawing(encoder, this.texture, 0, layer);
      for (const { source, x, y, size, isGamma, layer: own } of stale) {
        const texture = gpuTextureOf(source);
        if (own !== layer || !texture || /int$|^depth/.test(texture.format)) continue;
        // Only a picture that shrinks needs its mipmaps, which a texture that is not sampled so may lack.
        const mipLevelCount = size < Math.max(texture.width, texture.height) ? undefined : 1;
        const isDecoded = isGamma && !texture.format.endsWith("srgb");
        pass.setViewport(x, y, size, size, 0, 1);
        this.copier.draw(pass, texture, { dimension: "2d", mipLevelCount }, +isDecoded, source.samplingMode !== 1);
      }
      pass.end();
    }
    stale.clear();
  }

  dispose(): void {
    retireTexture(this.texture);
  }

  private create(): GPUTexture {
    const { layerSize, layerCount } = this.tiles;
    const size = [layerSize, layerSize, layerCount];
    return this.gpu.createTexture({ label: "ray tracing atlas", size, format: FORMAT, usage: DRAWN_TEXTURE_USAGE });
  }
}
