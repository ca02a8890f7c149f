import type { AddressSpace } from "../../common/addressSpace.js";
import type { BufferRange } from "../../common/baseBuffer.js";
import type { BuildJob } from "../../common/resolveInputs.js";
import { PrimitiveFlags } from "../../../bvh/layout.js";
import type { StructureShape } from "../../../bvh/shape.js";
import { Format, GeometryFlags } from "../../../dxr/enums.js";
import { CapacityError } from "../../../dxr/errors.js";
import { indexSizes, vertexFormats } from "../../../dxr/formats.js";
import { INSTANCE_DESC_BYTES } from "../../../dxr/instanceDescs.js";
import type { Commands } from "../commands.js";
import type { Kernel, Resources } from "../kernels.js";
import type { GpuBuffer } from "../memory/gpuBuffer.js";
import type { Allocation, Heap } from "../memory/heap.js";
import type { Scratch } from "../memory/scratch.js";
import { BINDING_ALIGNMENT, mebibytes, RAISE_LIMITS, UNIFORM_USAGE } from "../webgpu.js";
import { DISPATCH_WIDTH, CHUNK_SIZE, geometryRecord, NONE } from "./records.js";
import { buildKernel, kernelNames, type KernelName } from "./buildKernels.js";
import { gatherInstances } from "./gatherInstances.js";
import { capturedBytes, InputArena } from "./inputArena.js";
import { Plan, scratchSizes, type GeometryInput, type PendingJob } from "./plan.js";

/** Pending builds are submitted when one scratch buffer would pass this; sharing dispatches gains nothing more. */
const BATCH_BYTES = 2 ** 25;

type Job = BuildJob<GpuBuffer, Allocation>;

export type BuildMode = Pick<PendingJob, "isUpdate" | "mayDeform">;

/** What a job adds to the input arena, and at most to any one scratch buffer. */
interface Demand {
  inputBytes: number;
  scratchBytes: number;
  /** Three for each geometry: of its elements, its indices and its transform. */
  copies: (Copy | null)[];
}

/** The longest range that starts at an address, since submeshes read the same vertices, and its place in the arena. */
interface Copy {
  range: BufferRange<GpuBuffer>;
  at: number | null;
}

function planBytes({ geometries, primitiveCount }: StructureShape): number {
  // Every kind of task together takes under 32 words for each chunk.
  return 4 * (geometries.length * geometryRecord.words + 32 * (Math.ceil(primitiveCount / CHUNK_SIZE) + 2));
}

/** What a job adds to each scratch buffer that it uses. */
function bufferSizes(shape: StructureShape, isUpdate: boolean): number[] {
  return [planBytes(shape), ...(isUpdate ? [] : Object.values(scratchSizes(shape)))];
}

/** Scratch memory for one job, apart from the copy of its inputs. */
export function scratchBytes(shape: StructureShape, isUpdate: boolean): number {
  return bufferSizes(shape, isUpdate).reduce((sum, size) => sum + size);
}

/** Collects builds and updates, and runs them in shared dispatches. */
export class Builder {
  readonly arena: InputArena;
  private readonly pending = new Map<Allocation, PendingJob>();
  private pendingScratch: number = 0;

  constructor(
    private readonly commands: Commands,
    private readonly heap: Heap,
    private readonly scratch: Scratch,
    private readonly space: AddressSpace<GpuBuffer, Allocation>,
    private readonly describePass: () => GPUComputePassDescriptor,
  ) {
    this.arena = new InputArena(commands);
  }

  async prepareAsync(): Promise<void> {
    await Promise.all(kernelNames.map((name) => this.kernel(name).prepareAsync()));
  }

  isPending(allocation: Allocation | null): boolean {
    return allocation !== null && this.pending.has(allocation);
  }

  /** Captures the job's inputs, after `place` has found its destination. Nothing changes if it is too large. */
  add(job: Job, mode: BuildMode, place: () => Allocation): void {
    const { isUpdate } = mode;
    const demand = this.measure(job, isUpdate);
    const limit = Math.min(BATCH_BYTES, this.commands.bindingLimit);
    if (this.pendingScratch + demand.scratchBytes > limit || this.arena.usedBytes + demand.inputBytes > limit) {
      this.flush();
    }
    const allocation = place();
    this.arena.expect(demand.inputBytes);
    let instances = 0;
    if (job.instances) {
      instances = job.instancesArePointers
        ? gatherInstances(this.commands, this.arena, job.instances, this.space)
        : this.arena.capture(job.instances);
    }
    this.pending.set(allocation, { allocation, ...mode, instances, geometries: this.captureGeometries(job, demand) });
    this.pendingScratch += demand.scratchBytes;
  }

  flush(): void {
    this.heap.commit();
    if (this.pending.size > 0) {
      this.arena.upload();
      const plan = new Plan([...this.pending.values()]);
      const resources = this.upload(plan);
      this.commands.guard(() => this.record(plan, resources));
    }
    this.commands.submit();
    this.discard();
  }

  discard(): void {
    this.pending.clear();
    this.pendingScratch = 0;
    this.arena.reset();
  }

  private measure({ shape, geometries, instances, instancesArePointers }: Job, isUpdate: boolean): Demand {
    const byStart = new Map<number, Copy>();
    const copyOf = (range: BufferRange<GpuBuffer> | null): Copy | null => {
      if (!range) return null;
      const start = range.buffer.address + range.offset;
      let copy = byStart.get(start);
      if (!copy) byStart.set(start, (copy = { range, at: null }));
      else if (range.byteLength > copy.range.byteLength) copy.range = range;
      return copy;
    };
    const copies: Demand["copies"] = [];
    for (const { elements, indices, transform } of geometries)
      copies.push(copyOf(elements), copyOf(indices), copyOf(transform));
    let inputBytes = instances ? capturedBytes(instances) : 0;
    if (instancesArePointers) inputBytes += shape.primitiveCount * INSTANCE_DESC_BYTES;
    for (const { range } of byStart.values()) inputBytes += capturedBytes(range);
    const scratchBytes = Math.max(...bufferSizes(shape, isUpdate));
    checkFits("inputs", inputBytes, this.arena.memory.capacity);
    checkFits("scratch memory", scratchBytes, this.commands.bindingLimit);
    return { inputBytes, scratchBytes, copies };
  }

  private captureGeometries({ geometries }: Job, { copies }: Demand): GeometryInput[] {
    const offsetOf = (copy: Copy | null): number => (copy ? (copy.at ??= this.arena.capture(copy.range)) : NONE);
    const inputs: GeometryInput[] = [];
    let firstOrdinal = 0;
    geometries.forEach(({ shape, stride }, index) => {
      // Boxes have no vertex format, and their corners are three floats.
      const { encoding, bits, components } = vertexFormats.get(shape.vertexFormat || Format.R32G32B32_FLOAT)!;
      inputs.push({
        firstOrdinal,
        primitiveCount: shape.primitiveCount,
        indexAndFlags: index | (shape.flags & GeometryFlags.Opaque ? PrimitiveFlags.Opaque : 0),
        elements: offsetOf(copies[3 * index]),
        stride,
        vertexCount: shape.vertexCount,
        encoding,
        bits,
        components,
        indices: offsetOf(copies[3 * index + 1]),
        indexBits: 8 * indexSizes.get(shape.indexFormat)!,
        transform: offsetOf(copies[3 * index + 2]),
      });
      firstOrdinal += shape.primitiveCount;
    });
    return inputs;
  }

  private kernel(name: KernelName): Kernel {
    return buildKernel(this.commands.gpu, name, this.heap.memory, this.arena.memory);
  }

  private upload(plan: Plan): Resources {
    const parameters = new Uint32Array((plan.dispatches.length * BINDING_ALIGNMENT) / 4);
    plan.dispatches.forEach((dispatch, i) =>
      parameters.set([dispatch.first, dispatch.count, ...dispatch.arguments], (i * BINDING_ALIGNMENT) / 4),
    );
    const resources: Record<string, GPUBufferBinding> = {
      ...this.heap.memory.resources,
      ...this.arena.memory.resources,
      plan: { buffer: this.scratch.get("plan", 4 * plan.words.length) },
      dispatch: { buffer: this.scratch.get("dispatch", parameters.byteLength, UNIFORM_USAGE), size: 16 },
    };
    for (const [name, size] of Object.entries(plan.scratchSizes)) {
      resources[name] = { buffer: this.scratch.get(name, Math.max(size, BINDING_ALIGNMENT)) };
    }
    this.commands.write(resources.plan.buffer, 0, new Uint32Array(plan.words));
    this.commands.write(resources.dispatch.buffer, 0, parameters);
    return resources;
  }

  private record(plan: Plan, resources: Resources): void {
    const swapped = { ...resources, keys: resources.otherKeys, otherKeys: resources.keys };
    const { encoder } = this.commands;
    encoder.clearBuffer(resources.counters.buffer, 0, plan.scratchSizes.counters);
    const pass = encoder.beginComputePass(this.describePass());
    const bound = new Map<string, [GPUComputePipeline, GPUBindGroup]>();
    let current: GPUComputePipeline | null = null;
    plan.dispatches.forEach(({ kernel: name, count, swapKeys }, i) => {
      const key = name + String(swapKeys);
      if (!bound.has(key)) {
        const kernel = this.kernel(name);
        bound.set(key, [kernel.pipeline, kernel.bind(swapKeys ? swapped : resources)]);
      }
      const [pipeline, group] = bound.get(key)!;
      if (pipeline !== current) pass.setPipeline((current = pipeline));
      pass.setBindGroup(0, group, [i * BINDING_ALIGNMENT]);
      pass.dispatchWorkgroups(Math.min(count, DISPATCH_WIDTH), Math.ceil(count / DISPATCH_WIDTH));
    });
    pass.end();
  }
}

function checkFits(what: string, needed: number, limit: number): void {
  if (needed <= limit) return;
  throw new CapacityError(
    `This build needs ${mebibytes(needed)} for its ${what}, but the device can bind ${mebibytes(limit)}. ` +
      `${RAISE_LIMITS}, or split the structure.`,
  );
}
