import type { Address } from "../dxr/descs.js";
import { Format } from "../dxr/enums.js";
import type { Bytes, DeviceBuffer, RayTracingDevice } from "../dxr/rayTracingDevice.js";
import type { BaseBuffer } from "../device/common/baseBuffer.js";
import { hasUpdatableIndices } from "../babylon/internals.js";
import { bufferOf, ComponentType, storageBufferOf } from "../babylon/vertexData.js";
import { describeIndices, InputDescriber, type IndexInput, type VertexInput } from "./buildInputs.js";
import { markedGeometries, type GeometryData } from "../scene/geometryData.js";
import type { Shape } from "../scene/shape.js";
import type { PosedShapes } from "./gpuPoser.js";
import { ShapeCopy } from "./shapeCopies.js";
import { countTriangles, isPlainList } from "../scene/topology.js";

const floatFormats: Partial<Record<number, Format>> = {
  [ComponentType.Float]: Format.R32G32B32_FLOAT,
  [ComponentType.HalfFloat]: Format.R16G16B16A16_FLOAT,
};

const normalizedFormats: Partial<Record<number, Format>> = {
  [ComponentType.Byte]: Format.R8G8B8A8_SNORM,
  [ComponentType.UnsignedByte]: Format.R8G8B8A8_UNORM,
  [ComponentType.Short]: Format.R16G16B16A16_SNORM,
  [ComponentType.UnsignedShort]: Format.R16G16B16A16_UNORM,
};

/** Up to this many vertices, one upload for all meshes is quicker than two copy commands for each. */
const MAX_UPLOADED_VERTICES = 2048;

function isUploaded(shape: Shape): boolean {
  const { data } = shape;
  if (shape instanceof ShapeCopy) return true;
  return data.vertexCount <= MAX_UPLOADED_VERTICES && data.isReadable && !markedGeometries.has(data.geometry);
}

/** The buffer that Babylon draws from, if DXR has a format for it. */
function drawnVertices({ positionAttribute }: GeometryData): { buffer: GPUBuffer; format: Format } | null {
  const attribute = positionAttribute!;
  const format = floatFormats[attribute.type] ?? (attribute.normalized ? normalizedFormats[attribute.type] : undefined);
  const buffer = storageBufferOf(bufferOf(attribute).getBuffer());
  return buffer && format && attribute.getSize() >= 3 ? { buffer, format } : null;
}

function drawnIndices({ geometry, isReadable }: GeometryData): GPUBuffer | null {
  // Sorting facets by depth reorders the GPU's copy alone, and hits must name the CPU's faces.
  return hasUpdatableIndices(geometry) && isReadable ? null : storageBufferOf(geometry.getIndexBuffer());
}

/** Whether the shape needs nothing from the CPU's copy. */
export function isOnGpu({ data, parts }: Shape): boolean {
  return (
    drawnVertices(data) !== null && parts.every((part) => isPlainList(part) && (!part.isIndexed || drawnIndices(data)))
  );
}

/** Describes shapes by Babylon's own GPU buffers, and uploads small ones and what DXR could not read there. */
export class GpuInputDescriber extends InputDescriber {
  /** @param posed Where compute has put posed shapes. */
  constructor(
    device: RayTracingDevice,
    private readonly posed?: PosedShapes,
  ) {
    super(device);
  }

  private get posedAddress(): Address {
    return this.addressOf(this.posed!.buffer);
  }

  protected override import(memory: GPUBuffer | Bytes): DeviceBuffer {
    const buffer = super.import(memory) as BaseBuffer;
    buffer.checksIndices = false;
    return buffer;
  }

  protected override vertices(shape: Shape): VertexInput {
    const count = shape.data.vertexCount;
    const posed = this.posed?.shapes.get(shape);
    if (posed) return { format: Format.R32G32B32_FLOAT, address: this.posedAddress + posed.start, stride: 12, count };
    const drawn = shape.pose || isUploaded(shape) ? null : drawnVertices(shape.data);
    if (!drawn) return super.vertices(shape);
    const { byteOffset, byteStride } = shape.data.positionAttribute!;
    return { format: drawn.format, address: this.addressOf(drawn.buffer) + byteOffset, stride: byteStride, count };
  }

  protected override indices(shape: Shape, partIndex: number): IndexInput | null {
    const part = shape.parts[partIndex];
    if (isPlainList(part) && !part.isIndexed) return null;
    const posed = this.posed?.shapes.get(shape);
    if (posed) return describeIndices(shape, partIndex, () => this.posedAddress + posed.indices[partIndex]);
    if (!isPlainList(part) || shape instanceof ShapeCopy) return super.indices(shape, partIndex);
    const { data } = shape;
    const drawn = isUploaded(shape) ? null : drawnIndices(data);
    const is32Bits = drawn ? data.geometry.getIndexBuffer()!.is32Bits : data.indices instanceof Uint32Array;
    return {
      indexFormat: is32Bits ? Format.R32_UINT : Format.R16_UINT,
      indexCount: countTriangles(part) * 3,
      indexBuffer: this.addressOf(drawn ?? data.indices) + part.start * (is32Bits ? 4 : 2),
    };
  }
}
