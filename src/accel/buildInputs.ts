import type { Address, GeometryDesc, TrianglesDesc } from "../dxr/descs.js";
import { Format, GeometryFlags, GeometryType } from "../dxr/enums.js";
import type { Bytes, DeviceBuffer, RayTracingDevice } from "../dxr/rayTracingDevice.js";
import type { Shape } from "../scene/shape.js";

export interface VertexInput {
  format: Format;
  address: Address;
  stride: number;
  count: number;
}

export type IndexInput = Pick<TrianglesDesc, "indexFormat" | "indexCount" | "indexBuffer">;

/** A part's triangle list, wherever `locate` says that it is. */
export function describeIndices(
  shape: Shape,
  partIndex: number,
  locate: (indices: Bytes) => Address,
): IndexInput | null {
  const { indices } = shape.triangles(partIndex);
  if (!indices?.length) return null;
  const indexFormat = indices instanceof Uint16Array ? Format.R16_UINT : Format.R32_UINT;
  return { indexFormat, indexCount: indices.length, indexBuffer: locate(indices) };
}

/** Describes shapes to a device from their CPU arrays. Its addresses last until `dispose`. */
export class InputDescriber {
  private readonly buffers = new Map<GPUBuffer | Bytes, DeviceBuffer>();

  constructor(private readonly device: RayTracingDevice) {}

  addressOf(memory: GPUBuffer | Bytes): Address {
    let buffer = this.buffers.get(memory);
    if (!buffer) this.buffers.set(memory, (buffer = this.import(memory)));
    return buffer.address;
  }

  /** One desc for each part. Cut-outs are marked on the instance, so all are opaque. */
  describe(shape: Shape, transform3x4?: Address): GeometryDesc[] {
    const { format, address, stride, count } = this.vertices(shape);
    return shape.parts.map((part, partIndex) => {
      const indices = this.indices(shape, partIndex);
      const triangles: TrianglesDesc = {
        vertexFormat: format,
        vertexCount: indices ? count : part.count,
        vertexBuffer: { startAddress: address + (indices ? 0 : part.start * stride), strideInBytes: stride },
        indexFormat: indices?.indexFormat,
        indexCount: indices?.indexCount,
        indexBuffer: indices?.indexBuffer,
        transform3x4,
      };
      return { type: GeometryType.Triangles, flags: GeometryFlags.Opaque, triangles };
    });
  }

  dispose(): void {
    for (const buffer of this.buffers.values()) buffer.dispose();
    this.buffers.clear();
  }

  protected import(memory: GPUBuffer | Bytes): DeviceBuffer {
    return this.device.importBuffer(memory);
  }

  protected vertices(shape: Shape): VertexInput {
    const { positions, stride } = shape.vertices;
    return {
      format: Format.R32G32B32_FLOAT,
      address: this.addressOf(positions),
      stride: 4 * stride,
      count: Math.ceil(positions.length / stride),
    };
  }

  protected indices(shape: Shape, partIndex: number): IndexInput | null {
    return describeIndices(shape, partIndex, (indices) => this.addressOf(indices));
  }
}
