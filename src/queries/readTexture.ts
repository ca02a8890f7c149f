import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import { GetTextureDataAsync } from "@babylonjs/core/Misc/textureTools.js";

/** Four bytes for each texel, whatever the format. In a file of its own because it brings in Babylon's post-processes. */
export async function readTextureAsync(texture: BaseTexture): Promise<Uint8Array> {
  const { width, height } = texture.getSize();
  return GetTextureDataAsync(texture, width, height);
}
