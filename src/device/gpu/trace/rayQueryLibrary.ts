import { MAX_DEPTH } from "../../../bvh/layout.js";
import { CapacityError, checkInteger, fail } from "../../../dxr/errors.js";
import type { AccelerationStructure } from "../../../dxr/rayTracingDevice.js";
import type { PagedBuffer } from "../memory/pagedBuffer.js";
import { layoutEntries, link, sourceOf, wgsl, type Shader } from "../../../shader/module.js";
import closestPoint from "./closestPoint.wgsl";
import rayQuery from "./rayQuery.wgsl";
import accessors from "./rayQueryAccessors.wgsl";
import traceRay from "./traceRay.wgsl";
import { acceptAnyHit, traversalExterns } from "./traversalExterns.js";
import walk from "./walk.wgsl";

/** The loop again, on the stack inside a `RayQuery`: not every WGSL compiler can pass a pointer to a member. */
function queryWalk(): string {
  const names = [...walk.code.matchAll(/^fn (\w+)/gm)].map((match) => match[1]);
  return walk.code
    .replace(new RegExp(`\\b(${names.join("|")})\\(`, "g"), "$1InQuery(")
    .replaceAll("RtStack", "RayQuery")
    .replaceAll("(*stack)", "(*stack).stack");
}

/** Where a shader has room for the library's bindings. */
export interface RayQueryLibraryOptions {
  /** Without it the declarations carry no attributes, for an engine that assigns them. */
  group?: number;
  /** The uniform buffer's binding; the heap's pages follow. Default 0. */
  firstBinding?: number;
  /**
   * Storage bindings for the heap. The default covers all that the device can hold. Fewer are faster and leave
   * bindings free, but only work while `device.heapPages` is no higher.
   */
  pages?: number;
}

/** `RayQuery`, `traceRay` and `traceClosestPoint` in WGSL, for your own compute, vertex and fragment shaders. */
export class RayQueryLibrary {
  /** Put it before your own code. */
  readonly code: string;
  /** The names of the bindings, in order: `rtScene`, then `rtHeap0`... */
  readonly bindingNames: readonly string[];
  private readonly shader: Shader;
  private readonly firstBinding: number;

  /** @param sceneBuffer Brings the heap up to date, and gives the uniform buffer that names a TLAS. */
  constructor(
    private readonly heap: PagedBuffer,
    private readonly sceneBuffer: (tlas: AccelerationStructure | null) => GPUBuffer,
    { group, firstBinding = 0, pages = heap.pages.length }: RayQueryLibraryOptions,
  ) {
    if (checkInteger("pages", pages) === 0) fail("pages", "must be at least 1");
    if (group !== undefined) checkInteger("group", group);
    const view = heap.view("vec4u", Math.min(pages, heap.pages.length));
    this.firstBinding = checkInteger("firstBinding", firstBinding);
    const stages = ["Candidate", "Committed"].map((stage) => ({
      ...accessors,
      code: accessors.code.replaceAll("STAGE", stage).replaceAll("FOUND", `(*q).search.${stage.toLowerCase()}`),
    }));
    const externs = [traversalExterns(view, 2 * MAX_DEPTH), acceptAnyHit, wgsl(queryWalk())];
    this.shader = link(rayQuery, traceRay, closestPoint, ...stages, ...externs);
    this.bindingNames = this.shader.bindings.map(({ name }) => name);
    this.code = sourceOf(this.shader, group, firstBinding);
  }

  /** For a bind group layout of your own; `layout: "auto"` needs none. */
  getLayoutEntries(visibility: number): GPUBindGroupLayoutEntry[] {
    return layoutEntries(this.shader, visibility, this.firstBinding);
  }

  /** Submits pending builds and binds `tlas`. Call it each time you record: the heap's buffers change as it grows and shrinks. */
  getBindGroupEntries(tlas: AccelerationStructure | null): { binding: number; resource: GPUBufferBinding }[] {
    const scene = this.sceneBuffer(tlas);
    const pageCount = this.bindingNames.length - 1;
    if (this.heap.pagesInUse > pageCount) {
      throw new CapacityError(
        `pages: the heap has grown to ${this.heap.pagesInUse}, but this library binds ${pageCount}`,
      );
    }
    const buffers = [scene, ...this.heap.pages.slice(0, pageCount)];
    return buffers.map((buffer, i) => ({ binding: this.firstBinding + i, resource: { buffer } }));
  }
}
