import { emptyShape, type StructureShape } from "../../bvh/shape.js";
import { PrimitiveKind } from "../../bvh/layout.js";
import type { Address } from "../../dxr/descs.js";
import { StructureType } from "../../dxr/enums.js";
import type { AccelerationStructure, RayTracingDevice } from "../../dxr/rayTracingDevice.js";

/** A structure's handle and bookkeeping; `C` is what its back end stores. */
export class Structure<C = unknown> implements AccelerationStructure {
  address: Address = 0;
  shape: StructureShape;
  /** Null until it is first built or copied to, and once it is disposed. */
  contents: C | null = null;
  byteLength: number = 0;
  /** The device's change count when its geometry last changed. */
  changedAt: number = 0;
  /** The BLASes that a TLAS names, as far as the CPU saw them. */
  references: readonly Structure<C>[] = [];
  /** The change count up to which `references` are known to be fresh. */
  checkedAt: number = 0;
  onDispose: (() => void) | null = null;

  constructor(
    readonly device: RayTracingDevice,
    readonly type: StructureType,
  ) {
    this.shape = emptyShape(type === StructureType.TopLevel ? PrimitiveKind.Instances : PrimitiveKind.Triangles);
  }

  get isDisposed(): boolean {
    return this.onDispose === null;
  }

  dispose(): void {
    this.onDispose?.();
    this.onDispose = null;
  }
}
