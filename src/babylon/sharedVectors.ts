import type { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";

// The first node to compute its matrix clears the dirty flag of a vector that it shares, and the others would never
// learn of the edit. So such a vector is compared with a copy.

export type NodeVector = Vector3 | Quaternion;

export interface VectorHolder {
  outdate(): void;
}

const holders = new Map<NodeVector, VectorHolder | Set<VectorHolder>>();
const copies = new Map<NodeVector, NodeVector>();

export function holdVector(vector: NodeVector, holder: VectorHolder): void {
  let others = holders.get(vector) ?? holder;
  if (others !== holder) {
    if (!(others instanceof Set)) {
      others.outdate();
      others = new Set([others]);
      copies.set(vector, vector.clone());
    }
    others.add(holder);
    holder.outdate();
  }
  holders.set(vector, others);
}

export function releaseVector(vector: NodeVector, holder: VectorHolder): void {
  const others = holders.get(vector);
  if (others instanceof Set) {
    others.delete(holder);
    if (others.size > 0) return;
  }
  holders.delete(vector);
  copies.delete(vector);
}

/** Outdates all who share the vector, if it has been edited. */
export function checkSharedVector(vector: NodeVector): void {
  const copy = copies.get(vector) as Vector3 | undefined;
  if (!copy || copy.equals(vector as Vector3)) return;
  copy.copyFrom(vector as Vector3);
  for (const holder of holders.get(vector) as Set<VectorHolder>) holder.outdate();
}

export function checkSharedVectors(): void {
  if (copies.size > 0) for (const vector of copies.keys()) checkSharedVector(vector);
}
