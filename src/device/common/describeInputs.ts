import { MAX_GEOMETRIES, MAX_INSTANCES, MAX_PRIMITIVES, PrimitiveKind } from "../../bvh/layout.js";
import type { GeometryShape, StructureShape } from "../../bvh/shape.js";
import type { BuildInputs, GeometryDesc, TrianglesDesc } from "../../dxr/descs.js";
import { BuildFlags, ElementsLayout, Format, GeometryType, StructureType } from "../../dxr/enums.js";
import { CapacityError, checkFlags, checkInteger, fail } from "../../dxr/errors.js";
import { indexSizes, vertexFormats } from "../../dxr/formats.js";

const MAX_COUNT = 0xffffffff;

/** Checks all that can be checked without following an address. */
export function describeInputs(inputs: BuildInputs): StructureShape {
  const flags = checkFlags("flags", inputs.flags ?? 0, 0x3f) & ~BuildFlags.PerformUpdate;
  if (flags & BuildFlags.PreferFastTrace && flags & BuildFlags.PreferFastBuild) {
    fail("flags", "PreferFastTrace and PreferFastBuild exclude each other");
  }
  checkInteger("descsLayout", inputs.descsLayout ?? 0, ElementsLayout.ArrayOfPointers);
  if (checkInteger("type", inputs.type ?? 0, StructureType.BottomLevel) === StructureType.TopLevel) {
    if (inputs.geometryDescs) fail("geometryDescs", "needs type StructureType.BottomLevel");
    const primitiveCount = checkLimit("numDescs", inputs.numDescs ?? 0, MAX_INSTANCES, "instances");
    return { kind: PrimitiveKind.Instances, flags, primitiveCount, geometries: [] };
  }

  if (inputs.instanceDescs) fail("instanceDescs", "needs type StructureType.TopLevel");
  const descs = inputs.geometryDescs ?? [];
  const count = checkLimit("numDescs", inputs.numDescs ?? descs.length, MAX_GEOMETRIES, "geometries");
  if (count > descs.length) fail("numDescs", `is ${count}, but geometryDescs has ${descs.length}`);
  const type = (count > 0 && descs[0]?.type) || GeometryType.Triangles;
  const geometries: GeometryShape[] = [];
  let primitiveCount = 0;
  for (let i = 0; i < count; i++) {
    geometries.push(describeGeometry(`geometryDescs[${i}]`, descs[i], type));
    primitiveCount += geometries[i].primitiveCount;
  }
  checkLimit("geometryDescs", primitiveCount, MAX_PRIMITIVES, "primitives");
  const kind = type === GeometryType.Triangles ? PrimitiveKind.Triangles : PrimitiveKind.Aabbs;
  return { kind, flags, primitiveCount, geometries };
}

function checkLimit(field: string, count: number, limit: number, what: string): number {
  if (checkInteger(field, count) > limit) {
    throw new CapacityError(`${field}: ${count} ${what}, but a structure holds at most ${limit}; split it up`);
  }
  return count;
}

function describeGeometry(field: string, desc: GeometryDesc | undefined, type: GeometryType): GeometryShape {
  if (!desc) fail(field, "is null");
  if (checkInteger(`${field}.type`, desc.type ?? 0, GeometryType.ProceduralPrimitiveAabbs) !== type) {
    fail(`${field}.type`, "a BLAS holds either triangles or AABBs, not both");
  }
  const flags = checkFlags(`${field}.flags`, desc.flags ?? 0, 0x3);
  if (type === GeometryType.Triangles) {
    return describeTriangles(`${field}.triangles`, desc.triangles ?? fail(`${field}.triangles`, "is missing"), flags);
  }
  if (!desc.aabbs) fail(`${field}.aabbs`, "is missing");
  return {
    flags,
    primitiveCount: checkInteger(`${field}.aabbs.aabbCount`, desc.aabbs.aabbCount ?? 0),
    vertexFormat: Format.UNKNOWN,
    vertexCount: 0,
    indexFormat: Format.UNKNOWN,
    indexCount: 0,
    hasTransform: false,
  };
}

function describeTriangles(field: string, desc: TrianglesDesc, flags: number): GeometryShape {
  const { vertexFormat, indexFormat = Format.UNKNOWN } = desc;
  if (!vertexFormats.has(vertexFormat)) fail(`${field}.vertexFormat`, `${vertexFormat} is not a DXR vertex format`);
  if (!indexSizes.has(indexFormat)) fail(`${field}.indexFormat`, "must be UNKNOWN, R16_UINT or R32_UINT");
  const vertexCount = checkInteger(`${field}.vertexCount`, desc.vertexCount ?? 0, MAX_COUNT);
  const indexCount = checkInteger(`${field}.indexCount`, desc.indexCount ?? 0, MAX_COUNT);
  const indexed = indexFormat !== Format.UNKNOWN;
  if (desc.indexBuffer) {
    if (!indexed) fail(`${field}.indexFormat`, "must be R16_UINT or R32_UINT when there is an indexBuffer");
  } else {
    if (indexCount > 0) fail(`${field}.indexCount`, "must be 0 when indexBuffer is null");
    if (indexed) fail(`${field}.indexFormat`, "must be UNKNOWN when indexBuffer is null");
  }
  const primitiveCount = Math.floor((indexed ? indexCount : vertexCount) / 3);
  return {
    flags,
    primitiveCount,
    vertexFormat,
    vertexCount,
    indexFormat,
    indexCount,
    hasTransform: !!desc.transform3x4,
  };
}

/** Throws unless a structure of shape `source` can be refitted to `next`. */
export function checkUpdate(source: StructureShape, next: StructureShape): void {
  const unchanged = (field: string, before: number | boolean, after: number | boolean): void => {
    if (before !== after) fail(field, `an update cannot change it from ${before} to ${after}; build instead`);
  };
  if (!(source.flags & BuildFlags.AllowUpdate)) fail("source", "was not made with BuildFlags.AllowUpdate");
  unchanged("flags", source.flags, next.flags | BuildFlags.AllowUpdate);
  if (source.kind !== next.kind) fail("type", "an update cannot change the type of a structure or of its geometry");
  unchanged("numDescs", source.geometries.length, next.geometries.length);
  source.geometries.forEach((before, i) => {
    const after = next.geometries[i];
    unchanged(`geometryDescs[${i}].flags`, before.flags, after.flags);
    for (const key of ["vertexFormat", "vertexCount", "indexFormat", "indexCount"] as const) {
      unchanged(`geometryDescs[${i}].triangles.${key}`, before[key], after[key]);
    }
    if (before.hasTransform !== after.hasTransform) {
      fail(`geometryDescs[${i}].triangles.transform3x4`, "an update cannot switch it between null and non-null");
    }
    unchanged(`geometryDescs[${i}].aabbs.aabbCount`, before.primitiveCount, after.primitiveCount);
  });
  unchanged("numDescs", source.primitiveCount, next.primitiveCount);
}
