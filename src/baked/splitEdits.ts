// The app's edits reach the split copy of a geometry, and must outlast the bake.
import type { VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import { countVertices } from "../babylon/geometrySwap.js";
import { splits } from "./splitGeometry.js";

const WRITES = [
  "setVerticesBuffer",
  "updateVerticesData",
  "updateVerticesDataDirectly",
  "removeVerticesData",
  "setIndices",
  "updateIndices",
] as const;

/**
 * An edit of the copy's own vertices makes the copy the user's. Data for any other number of vertices was not read from
 * the copy, so the meshes get their geometry back first, and it takes the edit.
 * @param undos The bake's, which lose the copy's once that has run.
 */
export function keepEdits(copy: Geometry, undos: (() => void)[]): void {
  const [original, undo] = splits.get(copy)!;
  const count = copy.getTotalVertices();
  const noteEdit = (vertexCount: number): void => {
    if (copy.isDisposed()) return;
    if (vertexCount === count) splits.delete(copy);
    if (!splits.has(copy)) return;
    undos.splice(undos.indexOf(undo), 1);
    undo();
    // A caller may still hold the copy, whose new buffers would wait for a mesh.
    copy.setVerticesData = (...args) => original.setVerticesData(...args);
  };
  for (const name of WRITES) {
    copy[name] = (...args: unknown[]): void => {
      const isBuffer = name === "setVerticesBuffer";
      const attribute = isBuffer
        ? (args[0] as VertexBuffer)
        : typeof args[0] === "string" && copy.getVertexBuffer(args[0]);
      // Babylon keeps the buffers of thin instances in the geometry.
      if (attribute && !attribute.getIsInstanced()) {
        const isWhole = name === "updateVerticesData";
        const given = isWhole ? (args[1] as number[]).length / attribute.getSize() : count;
        noteEdit(isBuffer ? countVertices(attribute) : given);
      } else if (name.endsWith("Indices")) noteEdit(count);
      Reflect.apply(Geometry.prototype[name], copy.isDisposed() ? original : copy, args);
    };
  }
}
