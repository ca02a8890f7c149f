import type { MeshPredicate } from "@babylonjs/core/Culling/ray.core.js";
import { fail } from "../dxr/errors.js";
import { checkMask, checkRayFlags } from "../dxr/rays.js";

/** What casts and spatial queries see. A query that cannot honour an option refuses it by name. */
export interface QueryOptions {
  /** A mesh is seen if its own mask shares a bit with the low eight of this. Default 0xff. */
  mask?: number;
  /** Return false to leave a mesh out. It is asked with -1, and then with the index of each thin instance. */
  predicate?: MeshPredicate;
  /** Also sees disabled and invisible meshes. */
  includeHidden?: boolean;
  /** In world units. Rays and sweeps start this far along; `closestPoint` leaves out nearer triangles. */
  minDistance?: number;
  /** `RayFlags`. For rays. */
  flags?: number;
  /** Passes through texels that the material's alpha test cuts out. For rays. */
  alphaTest?: boolean;
  /** Leaves out what the clip planes of the scene and of the material remove. */
  clipPlanes?: boolean;
}

/** What a query takes that is given its meshes, and so filters none. */
export type ClipOptions = Pick<QueryOptions, "clipPlanes">;

/** The names of the options that a query honours, each with the type of its value. */
export type OptionTypes = Readonly<Record<string, string | undefined>>;

export const FILTER_OPTIONS = {
  mask: "number",
  predicate: "function",
  includeHidden: "boolean",
  clipPlanes: "boolean",
};
export const CLIP_OPTIONS = { clipPlanes: "boolean" };
export const CAST_OPTIONS = {
  mask: "number",
  predicate: "function",
  includeHidden: "boolean",
  minDistance: "number",
  flags: "number",
  alphaTest: "boolean",
  clipPlanes: "boolean",
};

/** Refuses, by name, an option that is not among `types` or has a bad value. One that is switched off is no request. */
export function checkOptions(options: object | null | undefined, types: OptionTypes): void {
  if (options === undefined || options === null) return;
  if (typeof options !== "object") fail("options", "must be an object");
  for (const name in options) {
    const value = (options as Record<string, unknown>)[name];
    const type = types[name];
    if (typeof value === type || value === undefined || value === null) continue;
    if (type) fail(name, `must be a ${type}`);
    if (value || name === "mask" || !(name in CAST_OPTIONS)) {
      fail(name, `is not an option of this call, which takes ${Object.keys(types).join(", ")}`);
    }
  }
  const { mask, flags, minDistance } = options as QueryOptions;
  if (mask !== undefined) checkMask(mask);
  checkRayFlags(flags ?? 0);
  if (!((minDistance ?? 0) >= 0)) fail("minDistance", `must be zero or more, not ${minDistance}`);
}
