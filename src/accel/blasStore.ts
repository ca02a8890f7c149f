import type { Address, GeometryDesc } from "../dxr/descs.js";
import type { AccelerationStructure, RayTracingDevice } from "../dxr/rayTracingDevice.js";
import type { Shape } from "../scene/shape.js";

/** A BLAS and the descs it was last built from, whose buffer addresses have expired. */
export interface Blas {
  readonly structure: AccelerationStructure;
  descs: readonly GeometryDesc[];
}

/** The BLASes of a scene's shapes on one device. */
export interface BlasStore {
  readonly device: RayTracingDevice;
  /** Counts builds and refits, each of which makes a TLAS stale. */
  readonly revision: number;
  readonly blases: ReadonlyMap<Shape, Blas>;
  canBuild(shape: Shape): boolean;
  /** Builds or refits whichever of the shapes need it. */
  prepare(shapes: ReadonlySet<Shape>): void;
  /** Stays the same for as long as the shape is kept. */
  addressOf(shape: Shape): Address;
  /** The TLAS names no other shapes. */
  keepOnly(shapes: ReadonlySet<Shape>): void;
  /** Updates a TLAS in which only these descs, or their BLASes, have changed. */
  updateInstances?(tlas: AccelerationStructure, descs: Uint32Array, indices: number[]): void;
}
