import { Format } from "./enums.js";

/** How the bits of one component become a float. */
export enum Encoding {
  Float = 0,
  Unorm = 1,
  Snorm = 2,
}

export interface VertexFormatInfo {
  encoding: Encoding;
  /** Per component. Components follow each other with no gaps. */
  bits: number;
  /** Those that are read: with two, z is 0. */
  components: number;
  /** Address and stride are multiples of this. */
  alignment: number;
  /** Bytes that a position takes; a fourth component is never read. */
  byteLength: number;
}

function describe(encoding: Encoding, bits: number, components: number): VertexFormatInfo {
  const alignment = bits % 8 === 0 ? bits / 8 : 4;
  return { encoding, bits, components, alignment, byteLength: Math.ceil((bits * components) / 8) };
}

export const vertexFormats: ReadonlyMap<Format, VertexFormatInfo> = new Map([
  [Format.R32G32B32_FLOAT, describe(Encoding.Float, 32, 3)],
  [Format.R32G32_FLOAT, describe(Encoding.Float, 32, 2)],
  [Format.R16G16B16A16_FLOAT, describe(Encoding.Float, 16, 3)],
  [Format.R16G16_FLOAT, describe(Encoding.Float, 16, 2)],
  [Format.R16G16B16A16_SNORM, describe(Encoding.Snorm, 16, 3)],
  [Format.R16G16_SNORM, describe(Encoding.Snorm, 16, 2)],
  [Format.R16G16B16A16_UNORM, describe(Encoding.Unorm, 16, 3)],
  [Format.R16G16_UNORM, describe(Encoding.Unorm, 16, 2)],
  [Format.R10G10B10A2_UNORM, describe(Encoding.Unorm, 10, 3)],
  [Format.R8G8B8A8_UNORM, describe(Encoding.Unorm, 8, 3)],
  [Format.R8G8_UNORM, describe(Encoding.Unorm, 8, 2)],
  [Format.R8G8B8A8_SNORM, describe(Encoding.Snorm, 8, 3)],
  [Format.R8G8_SNORM, describe(Encoding.Snorm, 8, 2)],
]);

/** Bytes per index; 0 without indices. */
export const indexSizes: ReadonlyMap<Format, number> = new Map([
  [Format.UNKNOWN, 0],
  [Format.R16_UINT, 2],
  [Format.R32_UINT, 4],
]);

export const AABB_BYTES = 24;
export const TRANSFORM_BYTES = 48;
