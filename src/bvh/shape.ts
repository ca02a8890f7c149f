import { BuildFlags, type Format } from "../dxr/enums.js";
import { PrimitiveKind } from "./layout.js";

/** What an update may not change about a geometry. Boxes have zero in the fields that only triangles have. */
export interface GeometryShape {
  flags: number;
  primitiveCount: number;
  vertexFormat: Format;
  vertexCount: number;
  indexFormat: Format;
  indexCount: number;
  hasTransform: boolean;
}

/** A structure's build inputs without their addresses. */
export interface StructureShape {
  kind: PrimitiveKind;
  /** `BuildFlags`, without `PerformUpdate`. */
  flags: number;
  /** Triangles, boxes or instances, inactive ones included. */
  primitiveCount: number;
  /** Empty for a TLAS. */
  geometries: readonly GeometryShape[];
}

export function emptyShape(kind: PrimitiveKind): StructureShape {
  return { kind, flags: BuildFlags.None, primitiveCount: 0, geometries: [] };
}

export function isTopLevel(shape: StructureShape): boolean {
  return shape.kind === PrimitiveKind.Instances;
}
