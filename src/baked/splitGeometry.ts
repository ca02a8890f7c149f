// Charts split vertices, so a receiver draws a copy of its geometry. The user's own is kept as it is.
import { Buffer, VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import type { InstancedMesh } from "@babylonjs/core/Meshes/instancedMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { swapGeometry } from "../babylon/geometrySwap.js";
import { toBytes } from "../dxr/bytes.js";
import type { BakedGeometry } from "./bakeData.js";

const originals = new WeakMap<Geometry, Geometry>();

/** The mesh that draws this one. */
export function sourceOf(mesh: AbstractMesh): Mesh {
  return (mesh as InstancedMesh).sourceMesh ?? mesh;
}

/** The user's own geometry, even while a bake has given the mesh another. */
export function originalGeometryOf(mesh: AbstractMesh): Geometry | null {
  const { geometry } = sourceOf(mesh);
  return originals.get(geometry!) ?? geometry;
}

/** Copies whole rows, so that attributes keep their types, and those that are interleaved still take one buffer. */
function copyAttributes(from: Geometry, to: Geometry, sourceVertices: Uint32Array): void {
  const engine = to.getEngine();
  const buffers: Record<string, Buffer> = {};
  for (const [kind, attribute] of Object.entries(from.getVertexBuffers()!)) {
    const data = attribute.getData();
    if (!data || attribute.getIsInstanced()) continue;
    const { byteOffset, byteStride: stride, type, normalized } = attribute;
    const offset = (byteOffset % stride) + attribute.getSize(true) > stride ? 0 : byteOffset % stride;
    const start = byteOffset - offset;
    const key = `${[attribute.getBuffer()?.uniqueId ?? kind, stride, start]}`;
    if (!buffers[key]) {
      const source = (Array.isArray(data) ? new Float32Array(data) : data) as ArrayBufferView;
      const bytes = toBytes(kind, source);
      const rows = new Uint8Array(sourceVertices.length * stride);
      for (let vertex = 0, at = 0; at < rows.length; vertex++) {
        for (let i = start + sourceVertices[vertex] * stride, end = at + stride; at < end;) rows[at++] = bytes[i++];
      }
      const copy = source instanceof Float32Array ? new Float32Array(rows.buffer) : rows;
      buffers[key] = new Buffer(engine, copy, attribute.isUpdatable(), stride, false, false, true);
    }
    const layout = { stride, offset, size: attribute.getSize(), type, normalized };
    const copy = new VertexBuffer(engine, buffers[key], kind, { ...layout, useBytes: true, takeBufferOwnership: true });
    to.setVerticesBuffer(copy, sourceVertices.length);
  }
}

/** Gives `meshes`, which share one geometry, its split copy. Returns what undoes that, for their later clones too. */
export function splitGeometry(meshes: Mesh[], { sourceVertices, indices }: BakedGeometry): () => void {
  const original = meshes[0].geometry!;
  const scene = original.getScene();
  const split = new Geometry(`${original.id} (baked)`, scene);
  const count = sourceVertices!.length;
  const ranges: Record<string, number[]> = {};
  const keyOf = ({ indexStart, indexCount }: SubMesh): string => `${[indexStart, indexCount]}`;
  copyAttributes(original, split, sourceVertices!);
  split.setIndices(count > 0xffff ? indices! : new Uint16Array(indices!));
  originals.set(split, original);
  scene.pushGeometry(split, true);
  for (const mesh of meshes) {
    swapGeometry(mesh, split, (subMesh) => {
      ranges[keyOf(subMesh)] ??= [subMesh.verticesStart, subMesh.verticesCount];
      return [0, count];
    });
  }
  // A geometry goes with its last mesh, and the user's own must last as long as these.
  const { releaseForMesh } = original;
  original.releaseForMesh = (mesh, shouldDispose) =>
    releaseForMesh.call(original, mesh, shouldDispose && split.isDisposed());
  return () => {
    Reflect.deleteProperty(original, "releaseForMesh");
    if (split.isDisposed()) return void (original.meshes.length || original.dispose());
    for (const mesh of [...split.meshes]) {
      swapGeometry(mesh, original, (subMesh) => ranges[keyOf(subMesh)] ?? [0, original.getTotalVertices()]);
    }
    const buffers = split.getVertexBuffers()!;
    for (const kind in buffers) if (buffers[kind].getIsInstanced()) delete buffers[kind];
    split.dispose();
  };
}
