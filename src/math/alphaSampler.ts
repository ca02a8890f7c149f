/** Babylon's `Texture.CLAMP_ADDRESSMODE` and its kin. */
export enum WrapMode {
  Clamp,
  Repeat,
  Mirror,
}

/** How a texture is filtered when it is magnified. */
export interface SamplerModes {
  wrapU: WrapMode;
  wrapV: WrapMode;
  isNearest: boolean;
}

/** The largest level of a texture. */
export interface AlphaSampler extends SamplerModes {
  width: number;
  height: number;
  /** The alpha of a texel, from 0 to 255. Row 0 is at v = 0. */
  read(x: number, y: number): number;
}

function wrapTexel(coordinate: number, size: number, mode: WrapMode): number {
  if (mode === WrapMode.Clamp) return Math.min(Math.max(coordinate, 0), size - 1);
  const period = mode === WrapMode.Mirror ? 2 * size : size;
  const wrapped = ((coordinate % period) + period) % period;
  return wrapped < size ? wrapped : period - 1 - wrapped;
}

function texelAt(sampler: AlphaSampler, x: number, y: number): number {
  return sampler.read(wrapTexel(x, sampler.width, sampler.wrapU), wrapTexel(y, sampler.height, sampler.wrapV)) / 255;
}

export function sampleAlpha(sampler: AlphaSampler, u: number, v: number): number {
  const x = u * sampler.width;
  const y = v * sampler.height;
  if (sampler.isNearest) return texelAt(sampler, Math.floor(x), Math.floor(y));
  const left = Math.floor(x - 0.5);
  const top = Math.floor(y - 0.5);
  const across = x - 0.5 - left;
  const down = y - 0.5 - top;
  const upper = (1 - across) * texelAt(sampler, left, top) + across * texelAt(sampler, left + 1, top);
  const lower = (1 - across) * texelAt(sampler, left, top + 1) + across * texelAt(sampler, left + 1, top + 1);
  return upper + down * (lower - upper);
}
