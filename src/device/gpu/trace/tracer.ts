import { MAX_DEPTH } from "../../../bvh/layout.js";
import { HIT_BYTES } from "../../../dxr/hits.js";
import { RAY_BYTES, type TraceOptions } from "../../../dxr/rays.js";
import { recordsOf } from "../codec/layout.js";
import type { Commands } from "../commands.js";
import { getKernel, type Kernel } from "../kernels.js";
import type { Allocation, Heap } from "../memory/heap.js";
import type { Scratch } from "../memory/scratch.js";
import { BINDING_ALIGNMENT, QUAD_BYTES, UNIFORM_USAGE } from "../webgpu.js";
import { declareConstants } from "../../../shader/declarations.js";
import { link, wgsl } from "../../../shader/module.js";
import { pack, recordOf } from "../../../shader/records.js";
import anyHit from "./anyHit.wgsl";
import { FilterTable, type BoundFilters } from "./filterTable.js";
import traceBatch from "./traceBatch.wgsl";
import { acceptAnyHit, traversalExterns } from "./traversalExterns.js";

const WORKGROUP_SIZE = 128;
/** In one submission: short enough for a laptop's watchdog. Each waits for its slowest ray, so there are few. */
const MAX_RAYS = 2 ** 22;

/** A place in a GPU buffer. */
export interface Place {
  buffer: GPUBuffer;
  offset: number;
}

/** Traces batches of rays. */
export class Tracer {
  private readonly filterTable: FilterTable;

  constructor(
    private readonly commands: Commands,
    private readonly heap: Heap,
    private readonly scratch: Scratch,
    private readonly describePass: () => GPUComputePassDescriptor,
  ) {
    this.filterTable = new FilterTable(commands, scratch);
  }

  /** The kernel for some ray flags and the pages in use. A flat one is for a TLAS of one instance. */
  kernel(flags: number, isFlat: boolean, isFiltered: boolean = false): Kernel {
    const { memory } = this.heap;
    const heap = memory.view("vec4u", memory.pagesInUse);
    return getKernel(this.commands.gpu, `trace ${flags} ${heap.count} ${+isFlat} ${+isFiltered}`, () =>
      link(
        traceBatch,
        traversalExterns(heap, 2 * MAX_DEPTH),
        isFiltered ? anyHit : acceptAnyHit,
        wgsl(declareConstants("", { flags, isFlat: +isFlat, WORKGROUP_SIZE })),
      ),
    );
  }

  trace(
    tlas: Allocation | null,
    rays: Place,
    hits: Place,
    count: number,
    { mask, flags }: Required<TraceOptions>,
    filters: BoundFilters | null = null,
  ): void {
    const { commands } = this;
    const root = {
      records: tlas ? recordsOf(tlas.offset, tlas.extent) : 0,
      primitiveCount: tlas?.shape.primitiveCount ?? 0,
      firstGroupWord: filters?.firstGroupWord ?? 0,
    };
    const kernel = this.kernel(flags, root.primitiveCount === 1, filters !== null);
    const step = Math.min(MAX_RAYS, (commands.bindingLimit - BINDING_ALIGNMENT) / RAY_BYTES);
    for (let done = 0; done < count; done += step) {
      const part = Math.min(step, count - done);
      const [rayBinding, firstRay] = bindPart(rays, done * RAY_BYTES, part * RAY_BYTES);
      const [hitBinding, firstHit] = bindPart(hits, done * HIT_BYTES, part * HIT_BYTES);
      const values = pack(recordOf(traceBatch, "Batch"), { ...root, mask, count: part, firstRay, firstHit });
      const batch = this.scratch.get("batch", values.byteLength, UNIFORM_USAGE);
      commands.write(batch, 0, values);
      const resources = { ...this.heap.memory.resources, batch: { buffer: batch }, rays: rayBinding, hits: hitBinding };
      if (filters) Object.assign(resources, { filters: { buffer: filters.buffer } });
      const pass = this.describePass();
      commands.guard(() => kernel.run(commands.encoder, resources, Math.ceil(part / WORKGROUP_SIZE), pass));
      commands.submit();
    }
  }

  traceArrayAsync(tlas: Allocation | null, rays: Float32Array, options: Required<TraceOptions>): Promise<ArrayBuffer> {
    const { commands, scratch } = this;
    const filters = options.filters && this.filterTable.write(options.filters);
    // A ray and a hit record are the same size.
    return scratch.readAsync(rays.byteLength, (destination, done, size) => {
      const [input, output] = ["rays", "hits"].map((name) => ({ buffer: scratch.get(name, size), offset: 0 }));
      commands.write(input.buffer, 0, rays.subarray(done / 4, (done + size) / 4));
      this.trace(tlas, input, output, size / RAY_BYTES, options, filters);
      commands.encoder.copyBufferToBuffer(output.buffer, 0, destination, 0, size);
    });
  }
}

/** A binding that covers the part, and the quad at which the part starts in it. */
function bindPart({ buffer, offset }: Place, start: number, size: number): [GPUBufferBinding, number] {
  const lead = (offset + start) % BINDING_ALIGNMENT;
  return [{ buffer, offset: offset + start - lead, size: lead + size }, lead / QUAD_BYTES];
}
