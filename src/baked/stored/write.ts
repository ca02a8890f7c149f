import type { BakeData } from "../bakeData.js";
import { MAGIC, UV_UNITS, VERSION, type StoredArray, type StoredBake } from "./format.js";
import { identifyLight, identifyMesh } from "./identity.js";

/** The elements of a record, by the name of the array. Records are alike, so each is stored as its change from the last. */
const RECORD_SIZES: Record<string, number> = { light: 4, directions: 4, uvs: 2, places: 5, reach: 6 };

/** The bake with the meshes and lights as they are now. It shares the large arrays. */
export function toStored({ receivers, lights, ...data }: BakeData): StoredBake {
  const geometries = [...new Set(receivers.map(({ geometry }) => geometry))];
  const numbers = new Map(geometries.map((geometry, number) => [geometry, number]));
  const shapes = new Map();
  const { isOcclusionOnly, isPerVertex, width, height, pageCount, light, scale, directions, probes } = data;
  return {
    ...{ isOcclusionOnly, isPerVertex, width, height, pageCount, light, scale, directions, probes },
    geometries: geometries.map(({ sourceVertices, indices, uvs }) => ({
      sourceVertices,
      indices,
      uvs: new Uint16Array(uvs.map((uv) => Math.round(uv * UV_UNITS))),
    })),
    receivers: receivers.map(({ mesh, geometry, isTwoSided, places }) => ({
      mesh: identifyMesh(mesh, shapes),
      geometry: numbers.get(geometry)!,
      isTwoSided,
      places,
    })),
    lights: lights.map(identifyLight),
  };
}

/** The last three bits of a half are noise that would double the file. Without them it is within 0.4%. */
function roundHalves(halves: Uint16Array): Uint16Array {
  // Subnormal numbers have no bits to spare, and the largest must not become infinite.
  return halves.map((half) => (half < 0x400 || half >= 0x7bf8 ? half : (half + 4) & ~7));
}

/** One byte of each record, less the same byte of the record before. */
function toPlane(bytes: Uint8Array, lane: number, stride: number): Uint8Array<ArrayBuffer> {
  const plane = new Uint8Array(bytes.length / stride);
  for (let i = 0, last = 0; i < plane.length; i++) {
    plane[i] = bytes[i * stride + lane] - last;
    last = bytes[i * stride + lane];
  }
  return plane;
}

export async function writeBakeAsync(stored: StoredBake): Promise<Uint8Array<ArrayBuffer>> {
  const planes: BlobPart[] = [];
  const json = JSON.stringify(stored, (key, value: Uint16Array): unknown => {
    if (!ArrayBuffer.isView(value)) return value;
    const { buffer, byteOffset, byteLength, BYTES_PER_ELEMENT } = key === "light" ? roundHalves(value) : value;
    const stride = BYTES_PER_ELEMENT * (RECORD_SIZES[key] ?? 1);
    const bytes = new Uint8Array(buffer, byteOffset, byteLength);
    for (let lane = 0; lane < stride; lane++) planes.push(toPlane(bytes, lane, stride));
    return { bytes: BYTES_PER_ELEMENT, stride, count: byteLength / stride } satisfies StoredArray;
  });
  const body = new Blob([json, "\0", ...planes]).stream().pipeThrough(new CompressionStream("gzip"));
  const file = new Blob([MAGIC, Uint8Array.of(VERSION), await new Response(body).blob()]);
  return new Uint8Array(await file.arrayBuffer());
}
