import type { Address, BuildInputs, DecodedStructure, PostbuildInfo, PrebuildInfo } from "./descs.js";
import type { StructureType } from "./enums.js";
import type { Hits } from "./hits.js";
import type { TraceOptions } from "./rays.js";

export type Bytes = ArrayBufferView | ArrayBuffer;

/** Memory that descs can point into. */
export interface DeviceBuffer {
  readonly address: Address;
  readonly byteLength: number;
  /** For binding in your own shaders. Throws on the CPU back end. */
  readonly gpuBuffer: GPUBuffer;
  /** Builds that were already called keep what they read. An imported buffer is only let go, not destroyed. */
  dispose(): void;
}

/** A BLAS or a TLAS. */
export interface AccelerationStructure {
  /** Stays the same through rebuilds, updates and compaction in place. */
  readonly address: Address;
  readonly type: StructureType;
  readonly device: RayTracingDevice;
  /** The memory it holds now. */
  readonly byteLength: number;
  /** Frees its memory. Every TLAS that names it must be rebuilt or updated before it is traced. */
  dispose(): void;
}

/** DXR's acceleration structures and ray queries. Calls take effect in the order they are made. */
export interface RayTracingDevice {
  readonly backend: "gpu" | "cpu";

  /** A buffer holding a copy of `source`, or that many zero bytes. */
  createBuffer(source: Bytes | number): DeviceBuffer;
  /** Gives an address to memory that stays yours, with no copy. A `GPUBuffer` needs `STORAGE` usage. */
  importBuffer(source: GPUBuffer | Bytes): DeviceBuffer;
  /** `address` is a multiple of 4, and so is the length of `data` unless it reaches the end of the buffer. */
  writeBuffer(address: Address, data: Bytes): void;
  /** A copy of the bytes as they are at this call. */
  readBufferAsync(address: Address, byteLength: number): Promise<ArrayBuffer>;

  /** Upper bounds from counts and flags alone: no address is followed. */
  getPrebuildInfo(inputs: BuildInputs): PrebuildInfo;
  /** An empty structure, whose address can be used before it is the destination of a build or a copy. */
  createStructure(type: StructureType): AccelerationStructure;
  /** Reads the inputs as they are now and returns at once. A `destination` is rebuilt and keeps its address. */
  build(inputs: BuildInputs, destination?: AccelerationStructure): AccelerationStructure;
  /** Refits `source`, in place unless a `destination` is given. Returns the result. */
  update(
    source: AccelerationStructure,
    inputs: BuildInputs,
    destination?: AccelerationStructure,
  ): AccelerationStructure;
  /**
   * Runs `record`, in which you do not write to GPU buffers behind the device's back. In return its builds capture
   * their GPU inputs with one submission instead of one each.
   */
  batch<T>(record: () => T): T;

  /** What the structure takes now, and would take compacted, decoded or serialised. */
  getPostbuildInfoAsync(structure: AccelerationStructure): Promise<PostbuildInfo>;
  /** An independent copy. A TLAS's copy names the same BLASes. */
  clone(source: AccelerationStructure, destination?: AccelerationStructure): AccelerationStructure;
  /** Needs `BuildFlags.AllowCompaction`. Pass `source` as the destination to shrink it in place. */
  compactAsync(source: AccelerationStructure, destination?: AccelerationStructure): Promise<AccelerationStructure>;
  /** The primitives or instance descs that a structure holds, in input order. */
  decodeAsync(structure: AccelerationStructure): Promise<DecodedStructure>;
  /** Bytes that either back end, and every later release, can deserialise. */
  serializeAsync(structure: AccelerationStructure): Promise<Uint8Array<ArrayBuffer>>;
  /** Opens what `serializeAsync` gave. Damaged data is refused. */
  deserialize(data: Bytes, destination?: AccelerationStructure): AccelerationStructure;

  /** Traces `count` 32-byte rays into 32-byte hit records, buffer to buffer. Both addresses are 16-byte aligned. */
  traceRays(
    tlas: AccelerationStructure | null,
    rayAddress: Address,
    hitAddress: Address,
    count: number,
    options?: TraceOptions,
  ): void;
  /** Traces 8 floats per ray: origin, tMin, direction, tMax. Non-opaque triangles are hit; procedural boxes are not. */
  traceRaysAsync(tlas: AccelerationStructure | null, rays: Float32Array, options?: TraceOptions): Promise<Hits>;

  /** Submits pending builds. Tracing, binding and reading do so by themselves. */
  flush(): void;
  /** Frees every buffer and structure of this device. */
  dispose(): void;
}
