import type { TreeWalk } from "../../bvh/treeWalk.js";
import type { AlphaMap, HitFilter } from "../../dxr/hitFilters.js";
import { sampleAlpha, type AlphaSampler } from "../../math/alphaSampler.js";
import type { Candidate } from "./traversal.js";

const samplers = new WeakMap<AlphaMap, AlphaSampler>();

function samplerOf(map: AlphaMap): AlphaSampler {
  let sampler = samplers.get(map);
  if (!sampler) samplers.set(map, (sampler = { ...map, read: (x, y) => map.texels[y * map.width + x] }));
  return sampler;
}

/** One of `size` values that each corner has. */
function interpolate(corners: Float32Array, size: number, lane: number, { primitiveIndex, u, v }: Candidate): number {
  const at = 3 * size * primitiveIndex + lane;
  return corners[at] + u * (corners[at + size] - corners[at]) + v * (corners[at + 2 * size] - corners[at]);
}

/** Whether a hit counts. `anyHit.wgsl` is the same for the GPU. */
export function acceptsHit(filter: HitFilter, hit: Candidate, ray: TreeWalk): boolean {
  const { planes, cornerAlphas, instanceAlphas } = filter;
  const x = ray.originX + hit.t * ray.directionX;
  const y = ray.originY + hit.t * ray.directionY;
  const z = ray.originZ + hit.t * ray.directionZ;
  for (let at = 0; at < planes.length; at += 4) {
    if (planes[at] * x + planes[at + 1] * y + planes[at + 2] * z + planes[at + 3] > 0) return false;
  }
  let { alpha } = filter;
  if (cornerAlphas) alpha *= interpolate(cornerAlphas, 1, 0, hit);
  if (instanceAlphas) alpha *= instanceAlphas[hit.instanceID];
  for (const map of filter.maps) {
    const { uvs, transform: m } = map;
    const s = uvs ? interpolate(uvs, 2, 0, hit) : 0;
    const t = uvs ? interpolate(uvs, 2, 1, hit) : 0;
    alpha *= sampleAlpha(samplerOf(map), m[0] * s + m[1] * t + m[2], m[3] * s + m[4] * t + m[5]);
  }
  return !(alpha < filter.cutOff);
}
