// A fixed-function any-hit shader: plain data, so that it can go to workers and to the GPU. Its arrays never change.
import type { AlphaSampler } from "../math/alphaSampler.js";

/** A texture that is a factor of the alpha. */
export interface AlphaMap extends Omit<AlphaSampler, "read"> {
  /** A byte for each texel. */
  texels: Uint8Array;
  /** Two floats for each corner of each triangle. Null stands for zeros. */
  uvs: Float32Array | null;
  /** The rows of a 2 by 3 matrix, which takes `uvs` to the texture. */
  transform: readonly number[];
}

/** Which hits on one hit group are passed through. */
export interface HitFilter {
  /** Four numbers for each, in the TLAS's space. A hit on the positive side of any is passed. */
  planes: readonly number[];
  /** So is one where the product of `alpha` and of the factors below is less than this. */
  cutOff: number;
  alpha: number;
  /** For each corner of each triangle. */
  cornerAlphas: Float32Array | null;
  /** By instance ID. */
  instanceAlphas: Float32Array | null;
  maps: readonly AlphaMap[];
}

/** By a hit's instance contribution plus its geometry index. */
export type HitFilters = readonly (HitFilter | null | undefined)[];

/** The arrays that the filters name, each once. */
export function listArrays(filters: HitFilters): Set<Uint8Array | Float32Array> {
  const arrays = new Set<Uint8Array | Float32Array | null>();
  for (const filter of new Set(filters)) {
    if (!filter) continue;
    arrays.add(filter.cornerAlphas).add(filter.instanceAlphas);
    for (const { texels, uvs } of filter.maps) arrays.add(texels).add(uvs);
  }
  arrays.delete(null);
  return arrays as Set<Uint8Array | Float32Array>;
}
