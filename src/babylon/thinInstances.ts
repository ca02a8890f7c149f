import type { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { patches } from "./patches.js";

/** The matrices as drawn, where a partial update has gone to the GPU and past Babylon's own array. */
let overlays = new WeakMap<Float32Array, Float32Array>();
/** Meshes whose matrices some clone draws with. */
const lenders = new WeakSet<Mesh>();

/** For when edits are no longer heard, and the overlays would go stale. */
export function forgetThinWrites(): void {
  overlays = new WeakMap();
}

export function storedMatrices(mesh: AbstractMesh): Float32Array | null {
  const { _thinInstanceDataStorage: storage, source } = mesh as Mesh;
  if (!storage) return null;
  if (storage.matrixData || !storage.instancesCount || !source) return storage.matrixData;
  // A clone that is given a count draws with its source's buffer.
  lenders.add(source);
  return source._thinInstanceDataStorage.matrixData;
}

/** Sixteen floats for each thin instance, or null if the mesh is drawn without any. */
export function thinMatricesOf(mesh: AbstractMesh): Float32Array | null {
  const stored = mesh.hasThinInstances ? storedMatrices(mesh) : null;
  if (!stored) return null;
  const count = Math.min((mesh as Mesh).forcedInstanceCount || (mesh as Mesh).thinInstanceCount, stored.length >> 4);
  return (overlays.get(stored) ?? stored).subarray(0, Math.floor(count) * 16);
}

/** `listener` gets the range of instances whose matrices were written; it is empty if only the count changed. */
export function listenToThinInstances(listener: (mesh: Mesh, first: number, end: number) => void): void {
  const onChange: typeof listener = (mesh, first, end) => {
    listener(mesh, first, end);
    if (!lenders.has(mesh)) return;
    for (const other of mesh.geometry?.meshes ?? []) if (other.source === mesh) listener(other, first, end);
  };
  patches.wrap<Mesh, [number, Matrix, boolean?]>(
    Mesh.prototype,
    "thinInstanceSetMatrixAt",
    (original) =>
      function (index, matrix, refresh) {
        const overlay = overlays.get(this._thinInstanceDataStorage.matrixData!);
        if (overlay && index < this.thinInstanceCount) matrix.copyToArray(overlay, index * 16);
        onChange(this, index, index + 1);
        return original.call(this, index, matrix, refresh);
      },
  );
  for (const name of ["thinInstanceSetBuffer", "thinInstanceBufferUpdated"]) {
    patches.wrap<Mesh, [string, ...unknown[]]>(
      Mesh.prototype,
      name,
      (original) =>
        function (kind, ...rest) {
          if (kind === "matrix") {
            overlays.delete(this._thinInstanceDataStorage.matrixData!);
            onChange(this, 0, Infinity);
          }
          return original.call(this, kind, ...rest);
        },
    );
  }
  patches.wrap<Mesh, [string, Float32Array | number, number]>(
    Mesh.prototype,
    "thinInstancePartialBufferUpdate",
    (original) =>
      function (kind, dataOrCount, offset) {
        const { matrixData, matrixBuffer } = this._thinInstanceDataStorage;
        if (kind === "matrix" && matrixData) {
          // With a count the offset is in instances; with an array it is in floats.
          const isCount = typeof dataOrCount === "number";
          const start = isCount ? offset * 16 : offset;
          const data = isCount ? matrixData.subarray(start, start + dataOrCount * 16) : dataOrCount;
          const isOwnRange = data.buffer === matrixData.buffer && data.byteOffset === matrixData.byteOffset + start * 4;
          if (matrixBuffer?.isUpdatable() && start + data.length <= matrixData.length) {
            if (!isOwnRange && !overlays.has(matrixData)) overlays.set(matrixData, matrixData.slice());
            overlays.get(matrixData)?.set(data, start);
          }
          onChange(this, start >> 4, Math.ceil((start + data.length) / 16));
        }
        return original.call(this, kind, dataOrCount, offset);
      },
  );
  for (const name of ["thinInstanceCount", "forcedInstanceCount"]) {
    patches.wrap<Mesh, [number]>(
      Mesh.prototype,
      name,
      (original) =>
        function (count) {
          onChange(this, 0, 0);
          return original.call(this, count);
        },
    );
  }
}
