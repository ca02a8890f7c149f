/** A .glb of one green square, upright and facing a glTF viewer. */
export function createSquareGlb(name) {
  const positions = Buffer.from(Float32Array.of(0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0, 1, 0).buffer);
  const json = JSON.stringify({
    asset: { version: "2.0" },
    scenes: [{ nodes: [0] }],
    nodes: [{ name, mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, material: 0 }] }],
    materials: [{ pbrMetallicRoughness: { baseColorFactor: [0.02, 0.8, 0.02, 1], metallicFactor: 0 } }],
    accessors: [{ bufferView: 0, componentType: 5126, count: 6, type: "VEC3", min: [0, 0, 0], max: [1, 1, 0] }],
    bufferViews: [{ buffer: 0, byteLength: positions.length }],
    buffers: [{ byteLength: positions.length }],
  });
  const word = (value) => Buffer.from(Uint32Array.of(value).buffer);
  const chunk = (type, data) => [word(data.length), Buffer.from(type), data];
  const text = Buffer.from(json.padEnd(Math.ceil(json.length / 4) * 4));
  const body = Buffer.concat([...chunk("JSON", text), ...chunk("BIN\0", positions)]);
  return Buffer.concat([Buffer.from("glTF"), word(2), word(12 + body.length), body]);
}
