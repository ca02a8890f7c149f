import { GetEnvInfo } from "@babylonjs/core/Misc/environmentTextureTools.js";
import { RGBE_ReadHeader, RGBE_ReadPixels } from "@babylonjs/core/Misc/HighDynamicRange/hdr.js";
import { extensionOf } from "./fileSet.js";

const ENV_MAGIC = [0x86, 0x16, 0x87, 0x96, 0xf6, 0xd6, 0x96, 0x36];

function checkEnv(bytes: Uint8Array): void {
  if (ENV_MAGIC.some((byte, i) => bytes[i] !== byte)) throw new Error();
  const { binaryDataPosition = 0, specular } = GetEnvInfo(bytes)!;
  const ends = specular.mipmaps.map(({ position, length }) => binaryDataPosition + position + length);
  if (Math.max(...ends) > bytes.length) throw new Error();
}

function checkHdr(bytes: Uint8Array): void {
  const header = RGBE_ReadHeader(bytes);
  // Run-length coding packs at most 127 bytes into two.
  if (!(header.height > 0 && header.width * header.height < 16 * bytes.length)) throw new Error();
  RGBE_ReadPixels(bytes, header);
}

/** Throws if the file is no sky. Babylon would throw where nobody can catch it, and never finish loading. */
export async function checkSkyAsync(file: File): Promise<void> {
  const isEnv = extensionOf(file.name) === ".env";
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    (isEnv ? checkEnv : checkHdr)(bytes);
  } catch (cause) {
    const kind = isEnv ? "one of Babylon's environment files" : "a Radiance HDR panorama";
    throw new Error(`it is damaged, or is not ${kind}. Download or export it again.`, { cause });
  }
}
