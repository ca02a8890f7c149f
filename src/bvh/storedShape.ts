import { BuildFlags, Format } from "../dxr/enums.js";
import { indexSizes, vertexFormats } from "../dxr/formats.js";
import { MAX_GEOMETRIES, MAX_INSTANCES, MAX_PRIMITIVES, PrimitiveKind } from "./layout.js";
import type { GeometryShape, StructureShape } from "./shape.js";
import { failDamaged } from "./storedHeader.js";

const COUNT_WORDS = 4;
const GEOMETRY_WORDS = 7;

export function shapeWords(geometryCount: number): number {
  return COUNT_WORDS + geometryCount * GEOMETRY_WORDS;
}

export function writeShape(to: Uint32Array, shape: StructureShape): void {
  to.set([shape.kind, shape.flags, shape.primitiveCount, shape.geometries.length]);
  shape.geometries.forEach((geometry, i) => {
    const { flags, primitiveCount, vertexFormat, vertexCount, indexFormat, indexCount, hasTransform } = geometry;
    to.set([flags, primitiveCount, vertexFormat, vertexCount, indexFormat, indexCount, +hasTransform], shapeWords(i));
  });
}

/** Accepts only a shape that a build could have had. */
export function readShape(from: Uint32Array): StructureShape {
  if (from.length < COUNT_WORDS) failDamaged("it ends before its counts");
  const [kind, flags, primitiveCount, geometryCount] = from;
  if (!(kind in PrimitiveKind)) failDamaged(`${kind} is not a kind of structure`);
  const preferences = BuildFlags.PreferFastTrace | BuildFlags.PreferFastBuild;
  if (flags >= BuildFlags.PerformUpdate || (flags & preferences) === preferences) failDamaged("bad build flags");
  const isTopLevel = kind === PrimitiveKind.Instances;
  const [maxPrimitives, maxGeometries] = isTopLevel ? [MAX_INSTANCES, 0] : [MAX_PRIMITIVES, MAX_GEOMETRIES];
  if (primitiveCount > maxPrimitives || geometryCount > maxGeometries || shapeWords(geometryCount) > from.length) {
    failDamaged("its counts are out of range");
  }
  const geometries = Array.from({ length: geometryCount }, (_, i) => readGeometry(from.subarray(shapeWords(i)), kind));
  if (!isTopLevel && geometries.reduce((sum, geometry) => sum + geometry.primitiveCount, 0) !== primitiveCount) {
    failDamaged("its geometries do not add up to its primitive count");
  }
  return { kind, flags, primitiveCount, geometries };
}

function readGeometry(from: Uint32Array, kind: PrimitiveKind): GeometryShape {
  const [flags, primitiveCount, vertexFormat, vertexCount, indexFormat, indexCount, hasTransform] = from;
  const cornerCount = indexFormat === Format.UNKNOWN ? vertexCount : indexCount;
  const fitsKind =
    kind === PrimitiveKind.Triangles
      ? vertexFormats.has(vertexFormat) && indexSizes.has(indexFormat) && primitiveCount === Math.floor(cornerCount / 3)
      : (vertexFormat | vertexCount | indexFormat | indexCount | hasTransform) === 0;
  if (!fitsKind || flags > 0x3 || hasTransform > 1) failDamaged("one of its geometries cannot have been built");
  return { flags, primitiveCount, vertexFormat, vertexCount, indexFormat, indexCount, hasTransform: !!hasTransform };
}
