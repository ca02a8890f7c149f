import { highWord, lowWord } from "../common/addresses.js";
import type { ArraySource } from "../common/arraySource.js";
import type { BufferRange } from "../common/baseBuffer.js";
import { BaseDevice, type StructureSize } from "../common/baseDevice.js";
import type { Structure } from "../common/baseStructure.js";
import { BUILD_THREADS, canBuildOn } from "../common/gpuLimits.js";
import type { BuildJob } from "../common/resolveInputs.js";
import type { StructureShape } from "../../bvh/shape.js";
import type { BuildInputs } from "../../dxr/descs.js";
import { BuildFlags } from "../../dxr/enums.js";
import { fail } from "../../dxr/errors.js";
import { RAY_BYTES, type TraceOptions } from "../../dxr/rays.js";
import type { AccelerationStructure } from "../../dxr/rayTracingDevice.js";
import { Builder, scratchBytes, type BuildMode } from "./build/builder.js";
import { levelsOf } from "./build/quality.js";
import { byteLengthOf, maxExtent, recordsOf, type Extent } from "./codec/layout.js";
import { fromStored, toStored } from "./codec/stored.js";
import { Commands } from "./commands.js";
import { ErrorWatch } from "./errorWatch.js";
import { Compactor } from "./memory/compactor.js";
import { copyBuffer, copyKernel } from "./memory/copyBuffer.js";
import { createUserBuffer, GpuBuffer } from "./memory/gpuBuffer.js";
import { Heap, type Allocation } from "./memory/heap.js";
import type { PagedBuffer } from "./memory/pagedBuffer.js";
import { Scratch } from "./memory/scratch.js";
import { RayQueryLibrary, type RayQueryLibraryOptions } from "./trace/rayQueryLibrary.js";
import { Tracer } from "./trace/tracer.js";
import { BINDING_ALIGNMENT, roundDown, roundUp, UNIFORM_USAGE, Usage } from "./webgpu.js";

/** Working memory that goes unused for this long is given back. */
const IDLE_MILLISECONDS = 1000;

type GpuStructure = Structure<Allocation>;
type Job = BuildJob<GpuBuffer, Allocation>;

/** GPU memory, in bytes. */
export interface MemoryUsage {
  heapBytes: number;
  /** The part of the heap that structures hold. */
  usedHeapBytes: number;
  /** Working memory and captured inputs. */
  scratchBytes: number;
}

/** The WebGPU back end: it builds and traces in compute, and never reads back during a build. */
export class GpuDevice extends BaseDevice<GpuBuffer, Allocation> {
  readonly backend = "gpu";
  /** For profiling: asked before each compute pass that builds or traces. */
  timestampWrites?: (label: "build" | "trace") => GPUComputePassTimestampWrites | undefined;

  /** @internal */
  readonly errors: ErrorWatch;
  /** @internal */
  readonly compactor: Compactor;
  private readonly commands: Commands;
  private readonly heap: Heap;
  private readonly scratch: Scratch;
  private readonly builder: Builder;
  private readonly tracer: Tracer;
  /** The uniform buffers that bind each TLAS to users' shaders. */
  private readonly sceneBuffers = new Map<GpuStructure | null, GPUBuffer>();
  private batchDepth: number = 0;
  private idleTimer: ReturnType<typeof setTimeout> | undefined;

  private constructor(
    readonly gpu: GPUDevice,
    arrays: ArraySource,
  ) {
    super();
    const pass = (label: "build" | "trace") => (): GPUComputePassDescriptor => ({
      label: `ray tracing ${label}`,
      timestampWrites: this.timestampWrites?.(label),
    });
    this.errors = new ErrorWatch(gpu);
    this.commands = new Commands(gpu, this.errors);
    this.heap = new Heap(this.commands, () => this.flush());
    this.scratch = new Scratch(this.commands, () => this.trimWhenIdle(), arrays);
    this.compactor = new Compactor(this.heap, this.scratch, this);
    this.builder = new Builder(this.commands, this.heap, this.scratch, this.space, pass("build"));
    this.tracer = new Tracer(this.commands, this.heap, this.scratch, pass("trace"));
  }

  /** Compiles what every build and a default batch need; other kernels are compiled when first used. */
  static async createAsync(gpu: GPUDevice, arrays: ArraySource): Promise<GpuDevice> {
    if (typeof gpu.createComputePipelineAsync !== "function") fail("gpu", "must be a GPUDevice");
    if (!canBuildOn(gpu)) {
      fail(
        "gpu",
        `must allow ${BUILD_THREADS} threads in a workgroup, which compatibility mode does not by default. Request higher maxComputeInvocationsPerWorkgroup and maxComputeWorkgroupSizeX, or use the CPU`,
      );
    }
    const device = new GpuDevice(gpu, arrays);
    const kernels = [device.builder, device.tracer.kernel(0, false), device.tracer.kernel(0, true), copyKernel(gpu)];
    try {
      await Promise.all(kernels.map((kernel) => kernel.prepareAsync()));
      await device.errors.confirmAsync(Promise.resolve());
    } catch (cause) {
      device.dispose();
      throw new Error(`The GPU back end could not start: ${(cause as Error).message || (cause as Error).name}`, {
        cause,
      });
    }
    return device;
  }

  /** Each is called before the device writes or submits, so that an engine can first submit what it has recorded. */
  get beforeChange(): Set<() => void> {
    return this.commands.beforeChange;
  }

  /** What the device holds on the GPU now, apart from buffers made with `createBuffer`. */
  get memoryUsage(): MemoryUsage {
    return {
      heapBytes: this.heap.memory.byteLength,
      usedHeapBytes: this.heap.usedBytes,
      scratchBytes: this.scratch.byteLength + this.builder.arena.memory.byteLength,
    };
  }

  /** How many storage bindings the structures take now, pending builds included. */
  get heapPages(): number {
    return this.heapMemory.pagesInUse;
  }

  /** @internal The structures as shaders bind them, pending builds included. */
  get heapMemory(): PagedBuffer {
    this.flush();
    return this.heap.memory;
  }

  /** WGSL for ray queries in your own shaders, and the bindings it needs. */
  createRayQueryLibrary(options: RayQueryLibraryOptions = {}): RayQueryLibrary {
    this.checkAlive();
    return new RayQueryLibrary(this.heap.memory, (tlas) => this.sceneBuffer(tlas), options);
  }

  /** @internal As `build`, for geometries that updates will only move whole, or take out. Their coinciding corners are shared. */
  buildRigid(inputs: BuildInputs, destination: AccelerationStructure): void {
    const job = this.resolveBuild(inputs);
    this.fill(destination, job.shape, this.maxBytes(job.shape), [], (to) => this.buildInto(to, job, false));
  }

  override batch<T>(record: () => T): T {
    this.batchDepth++;
    try {
      return record();
    } finally {
      if (--this.batchDepth === 0) this.commands.submit();
    }
  }

  flush(): void {
    if (this.errors.failure) this.builder.discard();
    else if (!this.isDisposed) this.builder.flush();
  }

  /** Gives back working memory and unused heap now. The device also does so by itself after a second of rest. */
  trim(): void {
    this.flush();
    this.scratch.release();
    if (this.isDisposed || this.errors.failure) return;
    this.builder.arena.memory.resize(0);
    this.heap.trim();
  }

  override dispose(): void {
    if (this.isDisposed) return;
    this.builder.discard();
    super.dispose();
    clearTimeout(this.idleTimer);
    this.compactor.dispose();
    for (const buffer of this.sceneBuffers.values()) this.commands.retire(buffer);
    this.sceneBuffers.clear();
    this.scratch.release();
    this.builder.arena.memory.dispose();
    this.heap.memory.dispose();
  }

  protected override checkAlive(): void {
    super.checkAlive();
    if (this.errors.failure) throw this.errors.failure;
  }

  protected newBuffer(source: Uint8Array | number): GpuBuffer {
    return typeof source === "number"
      ? new GpuBuffer(this.commands, createUserBuffer(this.commands, source), source, false)
      : new GpuBuffer(this.commands, source, source.byteLength, false);
  }

  protected wrapBuffer(source: Uint8Array | GPUBuffer): GpuBuffer {
    if (source instanceof Uint8Array) return new GpuBuffer(this.commands, source, source.byteLength, true);
    if (!(source.usage & Usage.Storage)) fail("source", "must have STORAGE usage");
    return new GpuBuffer(this.commands, source, roundDown(Math.min(source.size, 2 ** 32 - 1), 4), true);
  }

  protected writeRange({ buffer, offset }: BufferRange<GpuBuffer>, data: Uint8Array): void {
    if (buffer.bytes) return buffer.bytes.set(data, offset);
    if (!(buffer.gpuBuffer.usage & Usage.CopyDestination)) fail("address", "is in a buffer without COPY_DST usage");
    this.commands.submit();
    this.commands.write(buffer.gpuBuffer, offset, data);
  }

  protected async readRangeAsync({ buffer, offset, byteLength }: BufferRange<GpuBuffer>): Promise<ArrayBuffer> {
    if (buffer.bytes) return buffer.bytes.slice(offset, offset + byteLength).buffer;
    const start = roundDown(offset, BINDING_ALIGNMENT);
    const data = await this.scratch.readAsync(roundUp(offset + byteLength, 4) - start, (destination, done, size) => {
      // The source may only be readable by a shader, which cannot write to a mappable buffer.
      const between = this.scratch.get("read", size);
      copyBuffer(this.commands, buffer.gpuBuffer, start + done, between, 0, size);
      this.commands.encoder.copyBufferToBuffer(between, 0, destination, 0, size);
    });
    return data.byteLength === byteLength ? data : data.slice(offset - start, offset - start + byteLength);
  }

  protected maxBytes(shape: StructureShape): number {
    return byteLengthOf(maxExtent(shape));
  }

  protected scratchBytes(shape: StructureShape, isUpdate: boolean): number {
    return scratchBytes(shape, isUpdate);
  }

  protected buildInto(
    destination: GpuStructure,
    job: Job,
    mayDeform = (job.shape.flags & BuildFlags.AllowUpdate) !== 0,
  ): void {
    const { shape } = job;
    this.enqueue(job, { isUpdate: false, mayDeform }, () =>
      this.allocate(destination, shape, levelsOf(shape), maxExtent(shape)),
    );
    this.compactor.add(destination.contents!);
  }

  protected updateInto(destination: GpuStructure, source: GpuStructure, job: Job): void {
    this.enqueue(job, { isUpdate: true, mayDeform: true }, () => {
      this.copyInto(destination, source);
      return destination.contents!;
    });
  }

  /** Measuring a structure frees the room that it does not use, so a compacting copy is like any other. */
  protected copyInto(destination: GpuStructure, source: GpuStructure): void {
    const from = source.contents!;
    this.settle(source);
    if (destination !== source) {
      const to = this.allocate(destination, from.shape, from.levels, from.extent);
      this.heap.commit();
      this.heap.memory.gather([{ offset: from.offset, byteLength: byteLengthOf(from.extent) }], to.offset);
      this.commands.submit();
      this.compactor.add(to);
    }
    this.trimWhenIdle();
  }

  protected loadInto(destination: GpuStructure, shape: StructureShape, stored: Uint32Array<ArrayBuffer>): number {
    const { words, extent, levels } = fromStored(shape, stored);
    const { offset } = this.allocate(destination, shape, levels, extent);
    this.heap.commit();
    this.heap.memory.write(offset, words);
    return words.byteLength;
  }

  protected releaseContents(structure: GpuStructure): void {
    this.settle(structure);
    this.compactor.forget(structure.contents!);
    this.heap.free(structure.contents!);
    const scene = this.sceneBuffers.get(structure);
    if (scene) this.commands.retire(scene);
    this.sceneBuffers.delete(structure);
    this.trimWhenIdle();
  }

  protected async measureAsync(structure: GpuStructure): Promise<StructureSize> {
    const [used] = await this.compactor.compactAsync([structure.contents!]);
    return { usedBytes: byteLengthOf(used), nodeCount: used.nodeCount };
  }

  protected async readWordsAsync(structure: GpuStructure): Promise<Uint32Array<ArrayBuffer>> {
    this.flush();
    const { shape, offset, extent } = structure.contents!;
    const copy = (destination: GPUBuffer, done: number, size: number): void =>
      this.heap.memory.copyTo(destination, offset + done, size);
    const words = new Uint32Array(await this.scratch.readAsync(byteLengthOf(extent), copy));
    return toStored(shape, words, 4 * recordsOf(0, extent));
  }

  protected traceRange(
    tlas: GpuStructure | null,
    rays: BufferRange<GpuBuffer>,
    hits: BufferRange<GpuBuffer>,
    options: Required<TraceOptions>,
  ): void {
    if (hits.buffer.isImported && hits.buffer.bytes)
      fail("hitAddress", "is in an imported array, which the GPU cannot write");
    const output = { buffer: hits.buffer.gpuBuffer, offset: hits.offset };
    const input = { buffer: rays.buffer.readable, offset: rays.offset };
    if (input.buffer === output.buffer) fail("hitAddress", "must be in another GPUBuffer than the rays");
    this.flush();
    this.tracer.trace(tlas?.contents ?? null, input, output, rays.byteLength / RAY_BYTES, options);
  }

  protected traceArrayAsync(
    tlas: GpuStructure | null,
    rays: Float32Array,
    options: Required<TraceOptions>,
  ): Promise<ArrayBuffer> {
    this.flush();
    return this.tracer.traceArrayAsync(tlas?.contents ?? null, rays, options);
  }

  private enqueue(job: Job, mode: BuildMode, place: () => Allocation): void {
    this.batch(() => this.builder.add(job, mode, place));
  }

  /** Runs a structure's pending build, before something else happens to it. */
  private settle(structure: GpuStructure): void {
    if (this.builder.isPending(structure.contents)) this.flush();
  }

  private allocate(structure: GpuStructure, shape: StructureShape, levels: number, extent: Extent): Allocation {
    this.settle(structure);
    const { address, contents } = structure;
    structure.contents = this.heap.allocate({ address, shape, levels, extent }, contents);
    if (contents) this.compactor.forget(contents);
    return structure.contents;
  }

  private sceneBuffer(tlas: AccelerationStructure | null): GPUBuffer {
    const top = this.traceable(tlas);
    this.flush();
    let buffer = this.sceneBuffers.get(top);
    if (!buffer) {
      this.sceneBuffers.set(top, (buffer = this.commands.createBuffer("scene", 16, UNIFORM_USAGE)));
      if (top) this.commands.write(buffer, 0, Uint32Array.of(lowWord(top.address), highWord(top.address)));
    }
    return buffer;
  }

  private trimWhenIdle(): void {
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => this.trim(), IDLE_MILLISECONDS);
  }
}
