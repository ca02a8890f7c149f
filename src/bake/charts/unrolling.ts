import type { ChartBuilder } from "./chartBuilder.js";
import { DisjointSets } from "./disjointSets.js";
import { edgeLength, longestEdge, nextCorner, triangleOf } from "./surface.js";

/** Corners meet if they are closer than this share of their triangles' height. */
const TOLERANCE = 0.15;

/** Flattens a developable patch, such as a pipe or a moulding, with no stretch. Returns false if it would tear. */
export function unroll(builder: ChartBuilder, patch: readonly number[]): boolean {
  const { surface, uvs } = builder;
  const { twins, areas, isCrease } = surface;
  const placeApex = (edge: number): void => {
    const next = nextCorner(edge), apex = nextCorner(next); // prettier-ignore
    const base = edgeLength(surface, edge) ** 2;
    const along = (base + edgeLength(surface, apex) ** 2 - edgeLength(surface, next) ** 2) / (2 * base);
    const height = (2 * areas[triangleOf(edge)]) / base;
    const u = uvs[2 * next] - uvs[2 * edge], v = uvs[2 * next + 1] - uvs[2 * edge + 1]; // prettier-ignore
    uvs[2 * apex] = uvs[2 * edge] + along * u - height * v;
    uvs[2 * apex + 1] = uvs[2 * edge + 1] + along * v + height * u;
  };
  const copy = (from: number, to: number): void => {
    uvs[2 * to] = uvs[2 * from];
    uvs[2 * to + 1] = uvs[2 * from + 1];
  };
  uvs.set([0, 0, edgeLength(surface, 3 * patch[0]), 0], 6 * patch[0]);
  placeApex(3 * patch[0]);
  const [order] = builder.parts(patch, (edge) => {
    copy(edge, nextCorner(twins[edge]));
    copy(nextCorner(edge), twins[edge]);
    placeApex(twins[edge]);
    return true;
  });

  const heightOf = (t: number): number => (2 * areas[t]) / longestEdge(surface, t);
  const meetings: number[] = [];
  for (const t of order) {
    for (let edge = 3 * t; edge < 3 * t + 3; edge++) {
      const twin = twins[edge];
      if (twin < edge || isCrease[edge]) continue;
      const tolerance = TOLERANCE * Math.min(heightOf(t), heightOf(triangleOf(twin)));
      const meets = builder.distance(edge, nextCorner(twin)) < tolerance;
      // An edge that is open at one end is a tear. One that is open at both is the seam of a tube.
      if (meets !== builder.distance(nextCorner(edge), twin) < tolerance) return false;
      if (meets) meetings.push(edge, nextCorner(twin), nextCorner(edge), twin);
    }
  }
  if (builder.withoutClosedCreases(order).length < order.length) return false;

  const numbers = new Map(order.map((t, i) => [t, i]));
  const local = (corner: number): number => 3 * numbers.get(triangleOf(corner))! + (corner % 3);
  const inSurface = (corner: number): number => 3 * order[triangleOf(corner)] + (corner % 3);
  const vertices = new DisjointSets(3 * order.length);
  for (let i = 0; i < meetings.length; i += 2) vertices.join(local(meetings[i]), local(meetings[i + 1]));
  for (let corner = 0; corner < 3 * order.length; corner++) copy(inSurface(vertices.find(corner)), inSurface(corner));
  return true;
}
