import earcut from "earcut";
import { forEachContact, listEdges, type Edge } from "./edges.js";
import { Group } from "./group.js";
import { nestRings, windingAround, type Nest } from "./nesting.js";
import type { Ring } from "./ring.js";
import { fillByTrapezoids, type Triangles } from "./trapezoids.js";

/** A ring in the set of those that it touches, holds or lies in. The rest is kept by the set's root. */
class Cluster extends Group {
  isTangled: boolean = false;
  readonly edges: Edge[] = [];
  readonly crossings: number[] = [];
}

/**
 * Fills the solid that closed rings bound. Earcut gives the fewest triangles, and no T-junctions, but needs rings that
 * do not meet. Those of overlapping shells are swept instead.
 */
export function triangulate(rings: readonly Ring[]): Triangles {
  const result: Triangles = { points: [], indices: [] };
  const clusters = new Map(rings.map((ring) => [ring, new Cluster()]));
  const clusterOf = (ring: Ring): Cluster => clusters.get(ring)!.root;
  const nests = nestRings(rings, 0);
  for (const { ring, around } of nests) for (const outer of around) clusterOf(outer.ring).absorb(clusterOf(ring));
  const edges = listEdges(rings);
  const contacts: [Ring, number][] = [];
  forEachContact(edges, (a, b, v) => {
    clusterOf(a.ring).absorb(clusterOf(b.ring));
    contacts.push([a.ring, v]);
  });
  for (const [ring, v] of contacts) {
    clusterOf(ring).isTangled = true;
    if (Number.isFinite(v)) clusterOf(ring).crossings.push(v);
  }

  const holesOf = new Map<Nest, Ring[]>();
  for (const nest of nests) {
    const { ring, around } = nest;
    if (clusterOf(ring).isTangled) continue;
    const winding = windingAround(nest);
    if (winding === 0 && ring.area > 0) holesOf.set(nest, []);
    else if (winding === 1 && ring.area < 0) holesOf.get(around.findLast((outer) => holesOf.has(outer))!)?.push(ring);
  }
  for (const [{ ring }, holes] of holesOf) fillByEars(ring, holes, result);
  if (contacts.length > 0) for (const edge of edges) clusterOf(edge.ring).edges.push(edge);
  for (const cluster of clusters.values())
    if (cluster.isTangled) fillByTrapezoids(cluster.edges, cluster.crossings, result);
  return result;
}

function fillByEars(outer: Ring, holes: readonly Ring[], { points, indices }: Triangles): void {
  const first = points.length / 2;
  const starts = [outer, ...holes].map((ring) => {
    const start = points.length / 2 - first;
    for (const coordinate of ring.points) points.push(coordinate);
    return start;
  });
  for (const index of earcut(points.slice(2 * first), starts.slice(1))) indices.push(first + index);
}
