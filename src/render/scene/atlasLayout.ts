// The atlas is a run of small square pages. A texture takes a range of them, level after level, so textures of any
// size pack with no gaps. Each page repeats the edge of the next, so one filtered tap never reads another texture.
import { declareConstants } from "../../shader/declarations.js";
import { wgsl, type ShaderModule } from "../../shader/module.js";

/** In texels. */
export const PAGE_SIDE = 32;
const PAGE_STEP = PAGE_SIDE - 1;
/** A layer is 2048 texels a side, which WebGL2 promises. */
export const ROW_PAGES = 64;
export const LAYER_PAGES = ROW_PAGES ** 2;
/** A map holds a page's number in so many bits, and a side in the rest of a word. */
export const PAGE_BITS = 18;
export const MAX_SIDE = 2 ** (32 - PAGE_BITS);

/** How a texture's values are written into the atlas. */
export enum Encoding {
  AsRead,
  /** The GPU has decoded the texture's bytes. This gives them back. */
  Srgb,
  /** One value from 0 to 1, spread over two channels. */
  Profile,
}

/** What turns the atlas's values into those that Babylon shades with. */
export enum Decoding {
  None,
  /** Babylon's materials apply these two after filtering. */
  Gamma,
  ExactGamma,
  /** The GPU applies this one before filtering. */
  Srgb,
}

export const atlasConstants: ShaderModule = wgsl(
  declareConstants("RT_", { PAGE_SIDE, PAGE_STEP, ROW_PAGES, LAYER_PAGES, PAGE_BITS }) +
    declareConstants("RT_ENCODING_", Encoding) +
    declareConstants("RT_DECODING_", Decoding),
);

/** The pages of a texture, up to the end of its last level. It follows `rtLevelStart`. */
export function pageCountOf(width: number, height: number, lastLevel: number): number {
  const [a, b] = [Math.floor(width / PAGE_STEP), Math.floor(height / PAGE_STEP)];
  const [x, y] = [a >> lastLevel, b >> lastLevel];
  const tail = (x: number, y: number): number => Math.floor((4 * x * y) / 3) + 2 * (x + y);
  return tail(a, b) - tail(x, y) + lastLevel + (x + 1) * (y + 1);
}
