import { decodedSize, decodeStructure } from "../../bvh/decode.js";
import { deserializeStructure, serializedSize, serializeStructure } from "../../bvh/serialization.js";
import { isTopLevel, type StructureShape } from "../../bvh/shape.js";
import { isBytes, toBytes } from "../../dxr/bytes.js";
import type { Address, BuildInputs, DecodedStructure, PostbuildInfo, PrebuildInfo } from "../../dxr/descs.js";
import { BuildFlags, StructureType } from "../../dxr/enums.js";
import { CapacityError, checkAligned, checkInteger, fail } from "../../dxr/errors.js";
import { HIT_BYTES, Hits } from "../../dxr/hits.js";
import { countRays, RAY_BYTES, resolveTraceOptions, type TraceOptions } from "../../dxr/rays.js";
import type { AccelerationStructure, Bytes, DeviceBuffer, RayTracingDevice } from "../../dxr/rayTracingDevice.js";
import { MAX_BUFFER_BYTES } from "./addresses.js";
import { AddressSpace } from "./addressSpace.js";
import type { BaseBuffer, BufferRange } from "./baseBuffer.js";
import { Structure } from "./baseStructure.js";
import { checkUpdate, describeInputs } from "./describeInputs.js";
import { resolveInputs, type BuildJob } from "./resolveInputs.js";

/** What a built structure uses of its memory. */
export interface StructureSize {
  usedBytes: number;
  nodeCount: number;
}

/**
 * The rules that both back ends follow. Each public call checks its arguments, and only then calls a hook that does
 * the work. A hook that throws must leave everything as it was.
 */
export abstract class BaseDevice<B extends BaseBuffer, C> implements RayTracingDevice {
  abstract readonly backend: "gpu" | "cpu";
  protected readonly space = new AddressSpace<B, C>();
  protected isDisposed: boolean = false;
  private changeCount: number = 0;

  /** @param source Bytes that the buffer now owns, or a number of zero bytes. */
  protected abstract newBuffer(source: Uint8Array | number): B;
  protected abstract wrapBuffer(source: Uint8Array | GPUBuffer): B;
  protected abstract writeRange(range: BufferRange<B>, data: Uint8Array): void;
  protected abstract readRangeAsync(range: BufferRange<B>): Promise<ArrayBuffer>;
  /** The size that no build of this shape exceeds. */
  protected abstract maxBytes(shape: StructureShape): number;
  protected abstract scratchBytes(shape: StructureShape, isUpdate: boolean): number;
  // These four replace the destination's contents, and release what it held.
  protected abstract buildInto(destination: Structure<C>, job: BuildJob<B, C>): void;
  protected abstract updateInto(destination: Structure<C>, source: Structure<C>, job: BuildJob<B, C>): void;
  /** Copies into `byteLength` bytes: the source's own size, or its used size. The two may be the same structure. */
  protected abstract copyInto(destination: Structure<C>, source: Structure<C>, byteLength: number): void;
  /** Takes over a validated tree in the stored layout. Returns its size on this device. */
  protected abstract loadInto(
    destination: Structure<C>,
    shape: StructureShape,
    words: Uint32Array<ArrayBuffer>,
  ): number;
  protected abstract releaseContents(structure: Structure<C>): void;
  /** As of this call. */
  protected abstract measureAsync(structure: Structure<C>): Promise<StructureSize>;
  /** A copy in the stored layout, as of this call. */
  protected abstract readWordsAsync(structure: Structure<C>): Promise<Uint32Array<ArrayBuffer>>;
  protected abstract traceRange(
    tlas: Structure<C> | null,
    rays: BufferRange<B>,
    hits: BufferRange<B>,
    options: Required<TraceOptions>,
  ): void;
  /** Hit records for the rays and structures as they are at this call. */
  protected abstract traceArrayAsync(
    tlas: Structure<C> | null,
    rays: Float32Array,
    options: Required<TraceOptions>,
  ): Promise<ArrayBuffer>;
  abstract flush(): void;

  createBuffer(source: Bytes | number): DeviceBuffer {
    this.checkAlive();
    if (typeof source === "number") return this.addBuffer(this.newBuffer(checkBufferSize(source)));
    const bytes = toBytes("source", source);
    checkBufferSize(bytes.byteLength);
    return this.addBuffer(this.newBuffer(bytes.slice()));
  }

  importBuffer(source: GPUBuffer | Bytes): DeviceBuffer {
    this.checkAlive();
    if (isBytes(source)) checkBufferSize(source.byteLength);
    else if (typeof source?.usage !== "number") fail("source", "must be a GPUBuffer, a typed array or an ArrayBuffer");
    return this.addBuffer(this.wrapBuffer(isBytes(source) ? toBytes("source", source) : source));
  }

  writeBuffer(address: Address, data: Bytes): void {
    this.checkAlive();
    const bytes = toBytes("data", data);
    const range = this.space.resolve("address", address, bytes.byteLength, 4);
    // WebGPU writes whole words; past the end of a buffer there is nothing to disturb.
    if (range.offset + range.byteLength < range.buffer.byteLength) checkAligned("data", bytes.byteLength, 4);
    this.writeRange(range, bytes);
  }

  async readBufferAsync(address: Address, byteLength: number): Promise<ArrayBuffer> {
    this.checkAlive();
    return this.readRangeAsync(this.space.resolve("address", address, checkInteger("byteLength", byteLength), 1));
  }

  getPrebuildInfo(inputs: BuildInputs): PrebuildInfo {
    const shape = describeInputs(inputs);
    return {
      resultDataMaxSizeInBytes: this.maxBytes(shape),
      scratchDataSizeInBytes: this.scratchBytes(shape, false),
      updateScratchDataSizeInBytes: shape.flags & BuildFlags.AllowUpdate ? this.scratchBytes(shape, true) : 0,
    };
  }

  createStructure(type: StructureType): Structure<C> {
    this.checkAlive();
    const structure = new Structure<C>(this, checkInteger("type", type, StructureType.BottomLevel));
    this.space.addStructure(structure);
    structure.onDispose = (): void => {
      if (structure.contents !== null) this.releaseContents(structure);
      this.space.removeStructure(structure);
      Object.assign(structure, { contents: null, byteLength: 0, references: [], changedAt: ++this.changeCount });
    };
    return structure;
  }

  build(inputs: BuildInputs, destination?: AccelerationStructure): AccelerationStructure {
    const job = this.resolveBuild(inputs);
    return this.fill(destination, job.shape, this.maxBytes(job.shape), job.references, (structure) =>
      this.buildInto(structure, job),
    );
  }

  update(source: AccelerationStructure, inputs: BuildInputs, destination = source): AccelerationStructure {
    const from = this.built("source", source);
    const shape = describeInputs(inputs);
    checkUpdate(from.shape, shape);
    const job = resolveInputs(inputs, shape, this.space);
    return this.fill(destination, shape, from.byteLength, job.references, (to) => this.updateInto(to, from, job));
  }

  batch<T>(record: () => T): T {
    return record();
  }

  async getPostbuildInfoAsync(structure: AccelerationStructure): Promise<PostbuildInfo> {
    const source = this.built("structure", structure);
    const { shape, byteLength } = source;
    const { usedBytes, nodeCount } = await this.measureAsync(source);
    return {
      currentSizeInBytes: byteLength,
      compactedSizeInBytes: shape.flags & BuildFlags.AllowCompaction ? usedBytes : byteLength,
      decodedSizeInBytes: decodedSize(shape),
      serializedSizeInBytes: serializedSize(shape, nodeCount),
      numBottomLevelAccelerationStructurePointers: isTopLevel(shape) ? shape.primitiveCount : 0,
    };
  }

  clone(source: AccelerationStructure, destination?: AccelerationStructure): AccelerationStructure {
    const from = this.built("source", source);
    if (destination === source) fail("destination", "must not be the source");
    return this.copy(from, destination, from.byteLength);
  }

  async compactAsync(
    source: AccelerationStructure,
    destination?: AccelerationStructure,
  ): Promise<AccelerationStructure> {
    const from = this.built("source", source);
    if (!(from.shape.flags & BuildFlags.AllowCompaction))
      fail("source", "was not made with BuildFlags.AllowCompaction");
    const { changedAt } = from;
    const { usedBytes } = await this.measureAsync(from);
    // A rebuild in the meantime may have more nodes.
    if (from.changedAt !== changedAt) return this.compactAsync(source, destination);
    return this.copy(from, destination, usedBytes);
  }

  async decodeAsync(structure: AccelerationStructure): Promise<DecodedStructure> {
    const source = this.built("structure", structure);
    return decodeStructure(source.shape, await this.readWordsAsync(source));
  }

  async serializeAsync(structure: AccelerationStructure): Promise<Uint8Array<ArrayBuffer>> {
    const source = this.built("structure", structure);
    return serializeStructure(source.shape, await this.readWordsAsync(source));
  }

  deserialize(data: Bytes, destination?: AccelerationStructure): AccelerationStructure {
    this.checkAlive();
    const { shape, words } = deserializeStructure(toBytes("data", data));
    let byteLength = 0;
    const loaded = this.fill(destination, shape, 0, [], (to) => (byteLength = this.loadInto(to, shape, words)));
    return Object.assign(loaded, { byteLength });
  }

  traceRays(
    tlas: AccelerationStructure | null,
    rayAddress: Address,
    hitAddress: Address,
    count: number,
    options?: TraceOptions,
  ): void {
    const top = this.traceable(tlas);
    const resolved = resolveTraceOptions(options);
    if (checkInteger("count", count) === 0) return;
    const rays = this.space.resolve("rayAddress", rayAddress, count * RAY_BYTES, 16);
    const hits = this.space.resolve("hitAddress", hitAddress, count * HIT_BYTES, 16);
    if (rays.buffer === hits.buffer) fail("hitAddress", "must be in another buffer than the rays");
    this.traceRange(top, rays, hits, resolved);
  }

  async traceRaysAsync(tlas: AccelerationStructure | null, rays: Float32Array, options?: TraceOptions): Promise<Hits> {
    const top = this.traceable(tlas);
    const resolved = resolveTraceOptions(options);
    return new Hits(countRays(rays) === 0 ? new ArrayBuffer(0) : await this.traceArrayAsync(top, rays, resolved));
  }

  dispose(): void {
    this.isDisposed = true;
    for (const structure of this.space.structures) structure?.dispose();
    for (const buffer of this.space.buffers.values()) buffer.dispose();
  }

  /** The TLAS to trace, or null if every ray misses. Throws if one of its BLASes is known to have changed. */
  traceable(tlas: AccelerationStructure | null): Structure<C> | null {
    this.checkAlive();
    if (tlas === null) return null;
    const top = this.own("tlas", tlas);
    if (top.type !== StructureType.TopLevel) fail("tlas", "is a BLAS; rays are traced through a top-level structure");
    if (top.checkedAt !== this.changeCount) {
      const stale = top.references.find((blas) => blas.changedAt > top.checkedAt);
      if (stale) {
        const event = stale.isDisposed ? "disposed" : "rebuilt or updated";
        fail("tlas", `is stale: one of its BLASes was ${event} since; rebuild or update the TLAS`);
      }
      top.checkedAt = this.changeCount;
    }
    return top.contents === null ? null : top;
  }

  protected checkAlive(): void {
    if (this.isDisposed) throw new Error("The ray tracing device has been disposed");
  }

  protected resolveBuild(inputs: BuildInputs): BuildJob<B, C> {
    this.checkAlive();
    const shape = describeInputs(inputs);
    if ((inputs.flags ?? 0) & BuildFlags.PerformUpdate) fail("flags", "PerformUpdate needs a source; call update");
    return resolveInputs(inputs, shape, this.space);
  }

  protected checkDestination(destination: AccelerationStructure, shape: StructureShape): Structure<C> {
    const structure = this.own("destination", destination);
    if (structure.type !== typeOf(shape)) fail("destination", `is not a ${StructureType[typeOf(shape)]} structure`);
    return structure;
  }

  /** Has `write` give new contents to `destination`, or to a new structure, and records what they are. */
  protected fill(
    destination: AccelerationStructure | undefined,
    shape: StructureShape,
    byteLength: number,
    references: readonly Structure<C>[],
    write: (structure: Structure<C>) => void,
  ): Structure<C> {
    const structure = destination ? this.checkDestination(destination, shape) : this.createStructure(typeOf(shape));
    try {
      write(structure);
    } catch (error) {
      if (!destination) structure.dispose();
      throw error;
    }
    structure.shape = shape;
    structure.byteLength = byteLength;
    structure.references = references;
    structure.changedAt = structure.checkedAt = ++this.changeCount;
    return structure;
  }

  private copy(from: Structure<C>, destination: AccelerationStructure | undefined, byteLength: number): Structure<C> {
    const { changedAt, checkedAt } = from;
    const to = this.fill(destination, from.shape, byteLength, from.references, (structure) =>
      this.copyInto(structure, from, byteLength),
    );
    // A copy is as stale as its source, and shrinking in place changes no geometry.
    to.checkedAt = checkedAt;
    if (to === from) to.changedAt = changedAt;
    return to;
  }

  private addBuffer(buffer: B): B {
    this.space.addBuffer(buffer);
    buffer.onDispose = (): void => this.space.removeBuffer(buffer);
    return buffer;
  }

  private own(field: string, structure: AccelerationStructure): Structure<C> {
    this.checkAlive();
    if (structure?.device !== this) fail(field, "is not a structure of this device");
    if ((structure as Structure<C>).isDisposed) fail(field, "has been disposed");
    return structure as Structure<C>;
  }

  private built(field: string, structure: AccelerationStructure): Structure<C> {
    const own = this.own(field, structure);
    if (own.contents === null) fail(field, "has not been built yet");
    return own;
  }
}

function typeOf(shape: StructureShape): StructureType {
  return isTopLevel(shape) ? StructureType.TopLevel : StructureType.BottomLevel;
}

function checkBufferSize(byteLength: number): number {
  if (checkInteger("source", byteLength) > MAX_BUFFER_BYTES) {
    throw new CapacityError(`source: ${byteLength} bytes, but a buffer holds at most ${MAX_BUFFER_BYTES}`);
  }
  return byteLength;
}
