import { RayFlags } from "../../dxr/enums.js";
import { HitKind } from "../../dxr/hits.js";
import { layoutSource } from "../layoutSource.js";
import type { PagedBuffer } from "../memory/pagedBuffer.js";
import { QUAD_BYTES } from "../webgpu.js";
import { declareConstants, declarePagedAccess } from "../wgsl.js";
import intersect from "./intersect.wgsl";
import search from "./search.wgsl";
import traceRay from "./traceRay.wgsl";

/** `traceRay` and all below it. The shader adds the heap's bindings and `rtTlas()`. */
export function traversalSource(heap: PagedBuffer, pageCount: number): string {
  return [
    declareConstants("RAY_FLAG_", RayFlags),
    declareConstants("HIT_KIND_", HitKind),
    declarePagedAccess(heap.name, "vec4u", pageCount, heap.pageBytes / QUAD_BYTES, false),
    layoutSource,
    intersect,
    search,
    traceRay,
  ].join("\n");
}
