import { transformTriangle } from "../../bvh/primitives.js";
import type { SceneWalk } from "../sceneWalk.js";

/**
 * Whether `test` holds for some two pieces of the triangles in two walks' `leafSlot`, which both honour clip planes.
 * It finds them in each walk's `corners`, both in the second walk's space.
 */
export function somePieces(a: SceneWalk, b: SceneWalk, test: () => boolean): boolean {
  const [countA, countB] = [cut(a), cut(b)];
  for (let pieceA = 0; pieceA < countA; pieceA++) {
    a.clipper!.readPiece(pieceA, a.corners);
    for (let i = 0; i < 9; i++) a.corners[i] += a.world.inverse[12 + (i % 3)] - b.world.inverse[12 + (i % 3)];
    for (let pieceB = 0; pieceB < countB; pieceB++) {
      b.clipper!.readPiece(pieceB, b.corners);
      if (test()) return true;
    }
  }
  return false;
}

function cut({ tree, leafSlot, frame, corners, clipper }: SceneWalk): number {
  transformTriangle(tree!, leafSlot, frame.matrix, corners);
  return clipper!.cut(corners);
}
