import type { ElementsLayout, Format, GeometryType, StructureType } from "./enums.js";

// Fields are D3D12's in camelCase. One that D3D12 would have at zero or null may be left out.

/** A place in a buffer, or the handle of a structure. 0 is null, and `address + bytes` stays in the same buffer. */
export type Address = number;

/** `D3D12_GPU_VIRTUAL_ADDRESS_AND_STRIDE`. */
export interface AddressAndStride {
  startAddress?: Address;
  /** Only the low 32 bits count. */
  strideInBytes?: number;
}

/** `D3D12_RAYTRACING_GEOMETRY_TRIANGLES_DESC`: a triangle list. */
export interface TrianglesDesc {
  /** Twelve row-major floats, applied during the build. */
  transform3x4?: Address;
  indexFormat?: Format;
  vertexFormat: Format;
  indexCount?: number;
  vertexCount?: number;
  indexBuffer?: Address;
  vertexBuffer?: AddressAndStride;
}

/** `D3D12_RAYTRACING_GEOMETRY_AABBS_DESC`: boxes of six floats, minimum then maximum. */
export interface AabbsDesc {
  aabbCount?: number;
  aabbs?: AddressAndStride;
}

/** `D3D12_RAYTRACING_GEOMETRY_DESC`. `type` says which of `triangles` and `aabbs` is read. */
export interface GeometryDesc {
  type?: GeometryType;
  /** `GeometryFlags`. */
  flags?: number;
  triangles?: TrianglesDesc;
  aabbs?: AabbsDesc;
}

/** `D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_INPUTS`. */
export interface BuildInputs {
  type?: StructureType;
  /** `BuildFlags`. */
  flags?: number;
  /** Instances or geometries. A bottom level defaults to all of `geometryDescs`. */
  numDescs?: number;
  descsLayout?: ElementsLayout;
  /** Top level: 64-byte descs, or 64-bit pointers to them. */
  instanceDescs?: Address;
  /** Bottom level, in either layout: a JavaScript array is an array of pointers already. */
  geometryDescs?: readonly GeometryDesc[];
}

/** `D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO`. */
export interface PrebuildInfo {
  resultDataMaxSizeInBytes: number;
  scratchDataSizeInBytes: number;
  updateScratchDataSizeInBytes: number;
}

/** All four of D3D12's postbuild info records. */
export interface PostbuildInfo {
  currentSizeInBytes: number;
  compactedSizeInBytes: number;
  decodedSizeInBytes: number;
  serializedSizeInBytes: number;
  numBottomLevelAccelerationStructurePointers: number;
}

/** One geometry of a decoded BLAS, with its transform applied. Inactive primitives are NaN. */
export interface DecodedGeometry {
  type: GeometryType;
  flags: number;
  /** Nine floats for each triangle or six for each box, in input order. */
  data: Float32Array;
}

/** What a structure holds, in input order. */
export type DecodedStructure =
  | { type: StructureType.BottomLevel; numDescs: number; geometries: DecodedGeometry[] }
  | { type: StructureType.TopLevel; numDescs: number; instanceDescs: Uint8Array };
