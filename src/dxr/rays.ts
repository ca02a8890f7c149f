import { RayFlags } from "./enums.js";
import { checkFlags, fail } from "./errors.js";
import type { HitFilters } from "./hitFilters.js";

/** A ray is origin, tMin, direction, tMax. */
export const RAY_FLOATS = 8;
export const RAY_BYTES = 32;

/** What applies to every ray of a batch. */
export interface TraceOptions {
  /** An instance takes part if its mask shares a bit with the low 8 bits of this. Default 0xff. */
  mask?: number;
  /** `RayFlags`. */
  flags?: number;
  /** @internal */
  filters?: HitFilters | null;
}

const exclusiveFlags: readonly (readonly RayFlags[])[] = [
  [RayFlags.ForceOpaque, RayFlags.ForceNonOpaque, RayFlags.CullOpaque, RayFlags.CullNonOpaque],
  [RayFlags.CullBackFacingTriangles, RayFlags.CullFrontFacingTriangles, RayFlags.SkipTriangles],
  [RayFlags.SkipTriangles, RayFlags.SkipProceduralPrimitives],
];

/** Returns `flags` if DXR allows the combination. */
export function checkRayFlags(flags: number): number {
  // No flags, or just one, is the common case and always fine.
  if ((checkFlags("flags", flags, 0x3ff) & (flags - 1)) === 0) return flags;
  for (const group of exclusiveFlags) {
    let found = RayFlags.None;
    for (const flag of group) {
      if (!(flags & flag)) continue;
      if (found) fail("flags", `${RayFlags[found]} and ${RayFlags[flag]} exclude each other`);
      found = flag;
    }
  }
  return flags;
}

/** The low eight bits of a mask, which may be written as `~2`. */
export function checkMask(mask: number): number {
  if (!Number.isInteger(mask) || mask < -(2 ** 31) || mask >= 2 ** 32) {
    fail("mask", `must be a whole number of at most 32 bits, not ${String(mask)}`);
  }
  return mask & 0xff;
}

export function resolveTraceOptions(options: TraceOptions = {}): Required<TraceOptions> {
  const { mask = 0xff, flags = RayFlags.None, filters = null } = options;
  return { mask: checkMask(mask), flags: checkRayFlags(flags), filters };
}

export function countRays(rays: Float32Array): number {
  if (!(rays instanceof Float32Array)) fail("rays", "must be a Float32Array");
  if (rays.length % RAY_FLOATS !== 0) {
    fail("rays", `has ${rays.length} floats, but a ray takes 8: origin, tMin, direction, tMax`);
  }
  return rays.length / RAY_FLOATS;
}

/** The hit group that `TraceRay` would run, for callers who keep a shader table of their own. */
export function hitGroupIndex(
  rayContribution: number,
  geometryMultiplier: number,
  geometryIndex: number,
  instanceContribution: number,
): number {
  return (rayContribution & 0xf) + (geometryMultiplier & 0xf) * geometryIndex + instanceContribution;
}
