import { BOX_SIZE, emptyBoxes, transformBox } from "../../math/bounds.js";
import type { PlaneEquation } from "../clipping/polygons.js";
import { boxCell, clipCell, type Cell } from "./cells.js";
import type { PartWalk } from "./partWalk.js";

/** Times the slack. It gives the box of a flat part some thickness. */
const MARGIN = 2;

const boxes = /* @__PURE__ */ emptyBoxes(2);

/** In the part's own space. Those of a posed mesh may be far too large without its BVH. */
function boundsOf(walk: PartWalk): ArrayLike<number> {
  if (!walk.shape.pose) return walk.shape.bounds;
  walk.loadTree();
  return [0, 1, 2, 3, 4, 5].map((i) => (i < 3 ? walk.tree!.boundsMin(i) : walk.tree!.boundsMax(i - 3)));
}

/** The least and the greatest dot product of a vector with a point of a part's box. */
function spanOf({ frame }: PartWalk, bounds: ArrayLike<number>, x: number, y: number, z: number): [number, number] {
  const m = frame.matrix;
  let low = x * m[12] + y * m[13] + z * m[14];
  let high = low;
  for (let i = 0; i < 3; i++) {
    const along = x * m[4 * i] + y * m[4 * i + 1] + z * m[4 * i + 2];
    low += along * bounds[along > 0 ? i : 3 + i];
    high += along * bounds[along > 0 ? 3 + i : i];
  }
  return [low, high];
}

/**
 * What the boxes of two parts share, with a margin. Both walks must rest at one origin. Null if moving one by
 * `tolerance` would part the boxes, as it does those of most neighbours.
 */
export function findOverlapCell(walks: readonly PartWalk[], tolerance: number, slack: number): Cell | null {
  const bounds = walks.map(boundsOf);
  const planes: PlaneEquation[] = [];
  for (const { frame } of walks) {
    const n = frame.inverse;
    for (let i = 0; i < 3; i++) {
      const length = Math.sqrt(n[i] ** 2 + n[4 + i] ** 2 + n[8 + i] ** 2);
      const x = n[i] / length, y = n[4 + i] / length, z = n[8 + i] / length; // prettier-ignore
      const [lowA, highA] = spanOf(walks[0], bounds[0], x, y, z);
      const [lowB, highB] = spanOf(walks[1], bounds[1], x, y, z);
      if (!(Math.min(highA - lowB, highB - lowA) > tolerance)) return null;
      planes.push(
        { x, y, z, d: -Math.min(highA, highB) - MARGIN * slack },
        { x: -x, y: -y, z: -z, d: Math.max(lowA, lowB) - MARGIN * slack },
      );
    }
  }
  walks.forEach(({ shape, frame }, i) => transformBox(shape.bounds, 0, frame.matrix, 0, boxes, i * BOX_SIZE));
  const box = [0, 1, 2, 3, 4, 5].map((i) =>
    i < 3
      ? Math.max(boxes[i], boxes[BOX_SIZE + i]) - MARGIN * slack
      : Math.min(boxes[i], boxes[BOX_SIZE + i]) + MARGIN * slack,
  );
  if (!(box[0] < box[3] && box[1] < box[4] && box[2] < box[5])) return null;
  return planes.reduce<Cell | null>((cell, plane) => cell && clipCell(cell, plane, slack), boxCell(box));
}
