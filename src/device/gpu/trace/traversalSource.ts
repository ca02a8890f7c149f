import { NODE_WORDS, PRIMITIVE_WORDS } from "../../../bvh/layout.js";
import { RayFlags } from "../../../dxr/enums.js";
import { HitKind } from "../../../dxr/hits.js";
import { layoutSource } from "../layoutSource.js";
import { declareConstants, declareGather, declareLoad, type Pages } from "../../../shader/declarations.js";
import intersect from "./intersect.wgsl";
import search from "./search.wgsl";
import traceRay from "./traceRay.wgsl";
import walk from "./walk.wgsl";

const ACCEPT_ALL = "fn rtAnyHit(found: RtFound) -> bool { return true; }";

/**
 * `traceRay` and all below it. The shader adds the heap's bindings and `rtTlas()`.
 * @param anyHit Defines `rtAnyHit`, which may refuse a triangle without leaving the traversal's loop.
 */
export function traversalSource(heap: Pages, stackSize: number, anyHit: string = ACCEPT_ALL): string {
  return [
    declareConstants("RAY_FLAG_", RayFlags),
    declareConstants("HIT_KIND_", HitKind),
    declareConstants("RT_", { stackSize }),
    declareLoad(heap),
    declareGather(heap, PRIMITIVE_WORDS / 4),
    declareGather(heap, NODE_WORDS / 4),
    layoutSource,
    intersect,
    anyHit,
    search,
    walk,
    traceRay,
  ].join("\n");
}
