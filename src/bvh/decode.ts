import type { DecodedGeometry, DecodedStructure } from "../dxr/descs.js";
import { GeometryType, StructureType } from "../dxr/enums.js";
import { INSTANCE_DESC_BYTES, INSTANCE_DESC_WORDS } from "../dxr/instanceDescs.js";
import { instanceAt } from "./instances.js";
import { PrimitiveFlags, PrimitiveKind } from "./layout.js";
import { cornerOf, flagsOf, geometryIndexOf, primitiveIndexOf, recordAt } from "./records.js";
import { isTopLevel, type StructureShape } from "./shape.js";
import { Tree } from "./tree.js";

// The sizes of D3D12's decoded header and geometry desc.
const DECODED_HEADER_BYTES = 8;
const GEOMETRY_DESC_BYTES = 56;

function floatsPerPrimitive(kind: PrimitiveKind): number {
  return kind === PrimitiveKind.Triangles ? 9 : 6;
}

/** The bytes that D3D12 would need for the decoded structure: a header, the descs and their data. */
export function decodedSize(shape: StructureShape): number {
  if (isTopLevel(shape)) return DECODED_HEADER_BYTES + shape.primitiveCount * INSTANCE_DESC_BYTES;
  const dataBytes = shape.primitiveCount * floatsPerPrimitive(shape.kind) * 4;
  return DECODED_HEADER_BYTES + shape.geometries.length * GEOMETRY_DESC_BYTES + dataBytes;
}

/** The instances or primitives of a structure, back in input order. */
export function decodeStructure(shape: StructureShape, words: Uint32Array<ArrayBuffer>): DecodedStructure {
  if (isTopLevel(shape)) {
    const numDescs = shape.primitiveCount;
    return { type: StructureType.TopLevel, numDescs, instanceDescs: decodeInstances(numDescs, words) };
  }
  const geometries = decodeGeometries(shape, words);
  return { type: StructureType.BottomLevel, numDescs: geometries.length, geometries };
}

function decodeInstances(count: number, words: Uint32Array): Uint8Array {
  const descs = new Uint32Array(count * INSTANCE_DESC_WORDS);
  for (let i = 0; i < count; i++) {
    const from = instanceAt(i);
    for (let word = 0; word < INSTANCE_DESC_WORDS; word++) descs[i * INSTANCE_DESC_WORDS + word] = words[from + word];
  }
  return new Uint8Array(descs.buffer);
}

function decodeGeometries(shape: StructureShape, words: Uint32Array<ArrayBuffer>): DecodedGeometry[] {
  const { floats, ints } = new Tree(shape.kind, shape.primitiveCount, words);
  const type = shape.kind === PrimitiveKind.Triangles ? GeometryType.Triangles : GeometryType.ProceduralPrimitiveAabbs;
  const size = floatsPerPrimitive(shape.kind);
  const geometries = shape.geometries.map(({ flags, primitiveCount }): DecodedGeometry => {
    return { type, flags, data: new Float32Array(primitiveCount * size).fill(NaN) };
  });
  for (let slot = 0; slot < shape.primitiveCount; slot++) {
    const record = recordAt(slot);
    if (flagsOf(ints, record) & PrimitiveFlags.Inactive) continue;
    const { data } = geometries[geometryIndexOf(ints, record)];
    for (let corner = 0, to = primitiveIndexOf(ints, record) * size; 3 * corner < size; corner++) {
      for (let axis = 0; axis < 3; axis++) data[to++] = cornerOf(floats, record, corner, axis);
    }
  }
  return geometries;
}
