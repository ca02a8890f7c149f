// Files as users bring them, made in code. Each model is one upright square, a unit wide.
import { PNG } from "pngjs";

const CORNERS = [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0, 1, 0];
const bytesOf = (array) => Buffer.from(array.buffer);
const word = (value) => bytesOf(Uint32Array.of(value));

/** A picture of one colour. */
export function createPng(color, size = 2) {
  const data = Buffer.alloc(4 * size * size, Buffer.from([...color, 255]));
  return PNG.sync.write({ width: size, height: size, data });
}

export const GREEN_PNG = createPng([30, 230, 30]);

/** The JSON and the buffer of a square that faces a glTF viewer. Its colour comes from the image. */
export function createGltf(name, image, corners = CORNERS) {
  const buffer = bytesOf(Float32Array.from(corners));
  const json = {
    asset: { version: "2.0" },
    scenes: [{ nodes: [0] }],
    nodes: [{ name, mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0, TEXCOORD_0: 1 }, material: 0 }] }],
    materials: [{ pbrMetallicRoughness: { baseColorTexture: { index: 0 }, metallicFactor: 0 } }],
    textures: [{ source: 0 }],
    images: [{ uri: image }],
    accessors: [
      { bufferView: 0, componentType: 5126, count: 6, type: "VEC3", min: [0, 0, 0], max: [1, 1, 0] },
      { bufferView: 0, componentType: 5126, count: 6, type: "VEC2" },
    ],
    bufferViews: [{ buffer: 0, byteLength: buffer.length, byteStride: 12 }],
    buffers: [{ byteLength: buffer.length, uri: "square.bin" }],
  };
  return { json, buffer };
}

/** @param edit May change the JSON. */
export function createGlb(name, { image = GREEN_PNG, corners = CORNERS, edit = (_json) => {} } = {}) {
  const { json, buffer } = createGltf(name, `data:image/png;base64,${image.toString("base64")}`, corners);
  delete json.buffers[0].uri;
  edit(json);
  const text = JSON.stringify(json);
  const chunk = (type, data) => [word(data.length), Buffer.from(type), data];
  const padded = Buffer.from(text.padEnd(Math.ceil(text.length / 4) * 4));
  const body = Buffer.concat([...chunk("JSON", padded), ...chunk("BIN\0", buffer)]);
  return Buffer.concat([Buffer.from("glTF"), word(2), word(12 + body.length), body]);
}

export const OBJ =
  "mtllib my paint.mtl\no Sheet\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nusemtl Paint\nf 1/1 2/1 3/1 4/1\n";
export const MTL = "newmtl Paint\nKd 1 1 1\nmap_Kd -s 1 1 1 C:\\maps\\Green.png\n";

/** Binary, with z up. */
export function createStl() {
  const corners = CORNERS.map((_, i) => CORNERS[i - (i % 3) + [0, 2, 1][i % 3]]);
  const facet = (at) => [bytesOf(Float32Array.of(0, -1, 0, ...corners.slice(at, at + 9))), Buffer.alloc(2)];
  return Buffer.concat([Buffer.alloc(80), word(2), ...facet(0), ...facet(9)]);
}

/** A sky of one colour, whose channels are in 256ths. */
export function createHdr(color) {
  const pixels = Buffer.alloc(4 * 64 * 32, Buffer.from([...color, 128]));
  return Buffer.concat([Buffer.from("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 32 +X 64\n"), pixels]);
}

/** The same as Babylon's prefiltered file, two texels wide. */
export function createEnv(color) {
  const faces = [2, 1].flatMap((size) => Array(6).fill(createPng(color, size)));
  let position = 0;
  const mipmaps = faces.map(({ length }) => ({ length, position: (position += length) - length }));
  const [none, even] = [[0, 0, 0], color.map((value) => (value / 255) ** 2.2)];
  const irradiance = { x: none, y: none, z: none, xx: even, yy: even, zz: even, yz: none, zx: none, xy: none };
  const manifest = {
    version: 2,
    width: 2,
    imageType: "image/png",
    irradiance,
    specular: { mipmaps, lodGenerationScale: 0.8 },
  };
  return Buffer.concat([
    Buffer.from("86168796f6d69636", "hex"),
    Buffer.from(`${JSON.stringify(manifest)}\0`),
    ...faces,
  ]);
}
