interface Resource {
  uri?: string;
  name?: string;
  byteLength?: number;
}

/** What the playground reads of a glTF's JSON. */
export interface Gltf {
  asset?: { version?: string };
  accessors?: { bufferView?: number; byteOffset?: number; componentType: number; count: number; type: string }[];
  bufferViews?: { buffer: number; byteOffset?: number; byteLength: number; byteStride?: number }[];
  buffers?: Resource[];
  images?: Resource[];
  textures?: { source?: number; extensions?: Record<string, unknown> }[];
  materials?: object[];
  extensionsUsed?: string[];
  extensionsRequired?: string[];
}

/** A .glb's own, and its first chunk's. */
const HEADER_BYTES = 20;
const COMPONENT_BYTES: Record<number, number> = { 5120: 1, 5121: 1, 5122: 2, 5123: 2, 5125: 4, 5126: 4 };
const COMPONENTS: Record<string, number> = { SCALAR: 1, VEC2: 2, VEC3: 3, VEC4: 4, MAT2: 4, MAT3: 9, MAT4: 16 };

/** Tells .glb from .gltf by the contents, since they are often misnamed. */
export async function readJsonAsync(file: File): Promise<{ json: Gltf; isBinary: boolean }> {
  const isBinary = (await file.slice(0, 4).text()) === "glTF";
  let text: Blob = file;
  if (isBinary) {
    const header = new DataView(await file.slice(0, HEADER_BYTES).arrayBuffer());
    if (file.size < HEADER_BYTES || header.getUint32(8, true) > file.size) {
      throw new Error("the file is cut short. Copy or download it again.");
    }
    text = file.slice(HEADER_BYTES, HEADER_BYTES + header.getUint32(12, true));
  }
  const json: Gltf | null = await new Response(text).json().catch(() => null);
  if (!json?.asset) throw new Error("it is not a glTF file, or is damaged.");
  if (!String(json.asset.version).startsWith("2.")) throw new Error("it is not glTF 2.0. Export it as that.");
  return { json, isBinary };
}

/** Throws if an accessor reaches outside its data. Babylon would draw nothing, or fail with no word of why. */
export function checkAccessors({ accessors = [], bufferViews = [], buffers = [] }: Gltf): void {
  for (const [index, { bufferView, byteOffset = 0, componentType, count, type }] of accessors.entries()) {
    if (bufferView === undefined) continue;
    const view = bufferViews[bufferView];
    const size = COMPONENT_BYTES[componentType] * COMPONENTS[type];
    const fitsView =
      view && count >= 0 && byteOffset + (count - 1) * (view.byteStride || size) + size <= view.byteLength;
    if (!fitsView || !((view.byteOffset ?? 0) + view.byteLength <= (buffers[view.buffer]?.byteLength ?? 0))) {
      throw new Error(`its geometry is damaged: accessor ${index} asks for data that is not there. Export it again.`);
    }
  }
}
