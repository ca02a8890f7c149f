import { PrimitiveKind } from "../../bvh/layout.js";
import { isTopLevel, type GeometryShape, type StructureShape } from "../../bvh/shape.js";
import type { AabbsDesc, AddressAndStride, BuildInputs, TrianglesDesc } from "../../dxr/descs.js";
import { ElementsLayout, Format, StructureType } from "../../dxr/enums.js";
import { checkAligned, checkInteger, fail } from "../../dxr/errors.js";
import { AABB_BYTES, indexSizes, TRANSFORM_BYTES, vertexFormats } from "../../dxr/formats.js";
import {
  checkInstanceFlags,
  INSTANCE_DESC_BYTES,
  INSTANCE_DESC_WORDS,
  InstanceWord,
  readAddress,
} from "../../dxr/instanceDescs.js";
import { findOutOfRange } from "../../math/indices.js";
import type { AddressSpace } from "./addressSpace.js";
import { viewRange, type BaseBuffer, type BufferRange } from "./baseBuffer.js";
import type { Structure } from "./baseStructure.js";

/** Where a geometry's data is. All three ranges are null if it has no primitives. */
export interface GeometrySource<B extends BaseBuffer> {
  shape: GeometryShape;
  /** Vertices or boxes. */
  elements: BufferRange<B> | null;
  stride: number;
  indices: BufferRange<B> | null;
  transform: BufferRange<B> | null;
}

/** Build inputs that passed every check the CPU can make. */
export interface BuildJob<B extends BaseBuffer, C> {
  shape: StructureShape;
  geometries: GeometrySource<B>[];
  /** Instance descs, or pointers to them; null if there are none. */
  instances: BufferRange<B> | null;
  instancesArePointers: boolean;
  /** The BLASes named by the descs that the CPU can see. */
  references: Structure<C>[];
}

export const POINTER_BYTES = 8;

export function resolveInputs<B extends BaseBuffer, C>(
  inputs: BuildInputs,
  shape: StructureShape,
  space: AddressSpace<B, C>,
): BuildJob<B, C> {
  const geometries = shape.geometries.map((geometry, i): GeometrySource<B> => {
    const desc = inputs.geometryDescs![i];
    if (geometry.primitiveCount === 0) {
      return { shape: geometry, elements: null, stride: 0, indices: null, transform: null };
    }
    return shape.kind === PrimitiveKind.Triangles
      ? resolveTriangles(`geometryDescs[${i}].triangles`, desc.triangles!, geometry, space)
      : resolveAabbs(`geometryDescs[${i}].aabbs`, desc.aabbs!, geometry, space);
  });
  if (!isTopLevel(shape) || shape.primitiveCount === 0) {
    return { shape, geometries, instances: null, instancesArePointers: false, references: [] };
  }
  const instancesArePointers = inputs.descsLayout === ElementsLayout.ArrayOfPointers;
  const [size, alignment] = instancesArePointers ? [POINTER_BYTES, POINTER_BYTES] : [INSTANCE_DESC_BYTES, 16];
  const instances = space.resolve("instanceDescs", inputs.instanceDescs ?? 0, shape.primitiveCount * size, alignment);
  const references = instances.buffer.bytes ? checkInstances(instances, instancesArePointers, space) : [];
  return { shape, geometries, instances, instancesArePointers, references };
}

function resolveElements<B extends BaseBuffer, C>(
  field: string,
  { startAddress = 0, strideInBytes = 0 }: AddressAndStride = {},
  count: number,
  element: { byteLength: number; alignment: number },
  space: AddressSpace<B, C>,
): { elements: BufferRange<B>; stride: number } {
  const stride = checkInteger(`${field}.strideInBytes`, strideInBytes) >>> 0;
  checkAligned(`${field}.strideInBytes`, stride, element.alignment);
  const byteLength = (count - 1) * stride + element.byteLength;
  return { elements: space.resolve(`${field}.startAddress`, startAddress, byteLength, element.alignment), stride };
}

function resolveAabbs<B extends BaseBuffer, C>(
  field: string,
  desc: AabbsDesc,
  shape: GeometryShape,
  space: AddressSpace<B, C>,
): GeometrySource<B> {
  const box = { byteLength: AABB_BYTES, alignment: 8 };
  const { elements, stride } = resolveElements(`${field}.aabbs`, desc.aabbs, shape.primitiveCount, box, space);
  return { shape, elements, stride, indices: null, transform: null };
}

function resolveTriangles<B extends BaseBuffer, C>(
  field: string,
  desc: TrianglesDesc,
  shape: GeometryShape,
  space: AddressSpace<B, C>,
): GeometrySource<B> {
  if (shape.vertexCount === 0) fail(`${field}.vertexCount`, "is 0, but there are indices");
  const format = vertexFormats.get(shape.vertexFormat)!;
  const vertexField = `${field}.vertexBuffer`;
  const { elements, stride } = resolveElements(vertexField, desc.vertexBuffer, shape.vertexCount, format, space);
  if (shape.vertexFormat === Format.R10G10B10A2_UNORM && stride !== 4) {
    fail(`${vertexField}.strideInBytes`, "must be 4 for R10G10B10A2_UNORM");
  }
  const indexSize = indexSizes.get(shape.indexFormat)!;
  const indices = desc.indexBuffer
    ? space.resolve(`${field}.indexBuffer`, desc.indexBuffer, shape.indexCount * indexSize, indexSize)
    : null;
  if (indices?.buffer.bytes && indices.buffer.checksIndices) {
    const values = indexSize === 2 ? viewRange(indices, Uint16Array) : viewRange(indices, Uint32Array);
    const bad = findOutOfRange(values, 3 * shape.primitiveCount, shape.vertexCount);
    if (bad >= 0)
      fail(`${field}.indexBuffer`, `index ${bad} is ${values[bad]}, but vertexCount is ${shape.vertexCount}`);
  }
  const transform = desc.transform3x4
    ? space.resolve(`${field}.transform3x4`, desc.transform3x4, TRANSFORM_BYTES, 16)
    : null;
  return { shape, elements, stride, indices, transform };
}

/** The desc that a pointer names, or null for a null pointer. */
export function resolveInstancePointer<B extends BaseBuffer, C>(
  pointers: Uint32Array,
  index: number,
  space: AddressSpace<B, C>,
): BufferRange<B> | null {
  const pointer = readAddress(pointers, index * 2);
  return pointer === 0 ? null : space.resolve(`instanceDescs[${index}]`, pointer, INSTANCE_DESC_BYTES, 16);
}

function checkInstances<B extends BaseBuffer, C>(
  range: BufferRange<B>,
  arePointers: boolean,
  space: AddressSpace<B, C>,
): Structure<C>[] {
  const references = new Set<Structure<C>>();
  let lastFlags = 0;
  let lastAddress = 0;
  const check = (words: Uint32Array, at: number, index: number): void => {
    const flags = words[at + InstanceWord.ContributionAndFlags] >>> 24;
    if (flags !== lastFlags) lastFlags = checkInstanceFlags(`instanceDescs[${index}].flags`, flags);
    const address = readAddress(words, at + InstanceWord.AddressLow);
    if (address === lastAddress || address === 0) return;
    const blas = space.findStructure(address);
    if (blas?.type !== StructureType.BottomLevel) {
      const cause = blas ? "names a TLAS, not a BLAS" : "is not a structure of this device; it may have been disposed";
      fail(`instanceDescs[${index}].accelerationStructure`, cause);
    }
    references.add(blas);
    lastAddress = address;
  };

  const words = viewRange(range, Uint32Array);
  if (arePointers) {
    for (let i = 0; i < words.length / 2; i++) {
      const desc = resolveInstancePointer(words, i, space);
      if (desc?.buffer.bytes) check(viewRange(desc, Uint32Array), 0, i);
    }
  } else {
    for (let i = 0; i < words.length / INSTANCE_DESC_WORDS; i++) check(words, i * INSTANCE_DESC_WORDS, i);
  }
  return [...references];
}
