import type { Edge } from "./edges.js";

/** Triangles in a plane: a u and a v for each vertex, and three indices for each, which turn from u towards v. */
export interface Triangles {
  points: number[];
  indices: number[];
}

/** An edge that the sweep is in, and the trapezoid to its right that is still growing. */
interface Side {
  edge: Edge;
  u: number;
  right: Edge | null;
  bottom: number;
}

/**
 * Fills all that rings wind around more than zero times, and each point once, however they cross, touch or coincide.
 * Between two levels at which an edge ends or crosses another, the edges are in one order.
 * @param edges From the lowest up.
 * @param crossings The v of each place where two cross.
 */
export function fillByTrapezoids(edges: readonly Edge[], crossings: readonly number[], result: Triangles): void {
  const levels = Float64Array.from(
    new Set([...crossings, ...edges.flatMap(({ lowV, highV }) => [lowV, highV])]),
  ).sort();
  const setRight = (side: Side, right: Edge | null, level: number): void => {
    if (side.right === right) return;
    if (side.right) addTrapezoid(side.edge, side.right, side.bottom, level, result);
    side.right = right;
    side.bottom = level;
  };
  let sides: Side[] = [];
  for (let i = 0, next = 0; i < levels.length; i++) {
    const level = levels[i];
    for (; edges[next]?.lowV <= level; next++) sides.push({ edge: edges[next], u: NaN, right: null, bottom: NaN });
    for (const side of sides) {
      if (side.edge.highV <= level) setRight(side, null, level);
      else side.u = side.edge.uAt((level + levels[i + 1]) / 2);
    }
    sides = sides.filter(({ edge }) => edge.highV > level).sort((a, b) => a.u - b.u || b.edge.winding - a.edge.winding);
    let winding = 0;
    let left = sides[0];
    for (const side of sides) {
      winding += side.edge.winding;
      if (winding === 1 && side.edge.winding > 0) left = side;
      else setRight(side, null, level);
      if (winding === 0 && side.edge.winding < 0) setRight(left, side.edge, level);
    }
  }
}

function addTrapezoid(left: Edge, right: Edge, bottom: number, top: number, { points, indices }: Triangles): void {
  const a = left.uAt(bottom), b = right.uAt(bottom), c = right.uAt(top), d = left.uAt(top); // prettier-ignore
  if (b <= a && c <= d) return;
  const first = points.push(a, bottom, b, bottom, c, top, d, top) / 2 - 4;
  if (b > a) indices.push(first, first + 1, first + 2);
  if (c > d) indices.push(first, first + 2, first + 3);
}
