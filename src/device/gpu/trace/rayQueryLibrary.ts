import { MAX_DEPTH } from "../../../bvh/layout.js";
import { CandidateType, CommittedStatus } from "../../../dxr/enums.js";
import { CapacityError, checkInteger, fail } from "../../../dxr/errors.js";
import type { AccelerationStructure } from "../../../dxr/rayTracingDevice.js";
import { declareBinding, layoutEntry, pageBindings, type Binding } from "../kernels.js";
import type { PagedBuffer } from "../memory/pagedBuffer.js";
import { declareConstants } from "../../../shader/declarations.js";
import closestPoint from "./closestPoint.wgsl";
import rayQuery from "./rayQuery.wgsl";
import accessors from "./rayQueryAccessors.wgsl";
import { traversalSource } from "./traversalSource.js";
import walk from "./walk.wgsl";

/** The loop again, on the stack inside a `RayQuery`: not every WGSL compiler can pass a pointer to a member. */
function queryWalk(): string {
  const names = [...walk.matchAll(/^fn (\w+)/gm)].map((match) => match[1]);
  return walk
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
  /** @internal WGSL that defines `rtAnyHit`. */
  anyHit?: string;
}

/** `RayQuery`, `traceRay` and `traceClosestPoint` in WGSL, for your own compute, vertex and fragment shaders. */
export class RayQueryLibrary {
  /** Put it before your own code. */
  readonly code: string;
  /** The names of the bindings, in order: `rtScene`, then `rtHeap0`... */
  readonly bindingNames: readonly string[];
  private readonly bindings: readonly Binding[];
  private readonly firstBinding: number;

  /** @param sceneBuffer Brings the heap up to date, and gives the uniform buffer that names a TLAS. */
  constructor(
    private readonly heap: PagedBuffer,
    private readonly sceneBuffer: (tlas: AccelerationStructure | null) => GPUBuffer,
    { group, firstBinding = 0, pages = heap.pages.length, anyHit }: RayQueryLibraryOptions,
  ) {
    if (checkInteger("pages", pages) === 0) fail("pages", "must be at least 1");
    if (group !== undefined) checkInteger("group", group);
    const view = heap.view("vec4u", Math.min(pages, heap.pages.length));
    this.firstBinding = checkInteger("firstBinding", firstBinding);
    this.bindings = [{ name: "rtScene", type: "RtScene", access: "uniform" }, ...pageBindings(view, "read")];
    this.bindingNames = this.bindings.map(({ name }) => name);
    this.code = [
      declareConstants("COMMITTED_", CommittedStatus),
      declareConstants("CANDIDATE_", CandidateType),
      traversalSource(view, 2 * MAX_DEPTH, anyHit),
      queryWalk(),
      rayQuery,
      closestPoint,
      ...["Candidate", "Committed"].map((stage) =>
        accessors.replaceAll("STAGE", stage).replaceAll("FOUND", `(*q).search.${stage.toLowerCase()}`),
      ),
      ...this.bindings.map((binding, i) => declareBinding(binding, group, firstBinding + i)),
    ].join("\n");
  }

  /** For a bind group layout of your own; `layout: "auto"` needs none. */
  getLayoutEntries(visibility: number): GPUBindGroupLayoutEntry[] {
    return this.bindings.map((binding, i) => layoutEntry(binding, this.firstBinding + i, visibility));
  }

  /** Submits pending builds and binds `tlas`. Call it each time you record: the heap's buffers change as it grows and shrinks. */
  getBindGroupEntries(tlas: AccelerationStructure | null): { binding: number; resource: GPUBufferBinding }[] {
    const scene = this.sceneBuffer(tlas);
    const pageCount = this.bindings.length - 1;
    if (this.heap.pagesInUse > pageCount) {
      throw new CapacityError(
        `pages: the heap has grown to ${this.heap.pagesInUse}, but this library binds ${pageCount}`,
      );
    }
    const buffers = [scene, ...this.heap.pages.slice(0, pageCount)];
    return buffers.map((buffer, i) => ({ binding: this.firstBinding + i, resource: { buffer } }));
  }
}
