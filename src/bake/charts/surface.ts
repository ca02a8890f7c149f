// Triangles and how they adjoin. All charting is done in nominal texels: those of the density that is expected.
import { inRanges, type Steps } from "../../device/cpu/steps.js";
import { mix } from "../../device/cpu/weld.js";
import { boundPoints } from "../../math/bounds.js";
import type { ChartSource } from "./atlasPlan.js";

export type Geometry = Pick<ChartSource, "positions" | "normals" | "indices" | "ownUvs">;

/** Half-edge `3 t + i` runs from corner `i` of triangle `t` to the next. */
export interface Surface {
  /** Each triangle's number in its source. */
  ids: Uint32Array;
  /** Three numbers for each corner. */
  corners: Float32Array;
  /** The unit normal of each triangle. */
  facings: Float32Array;
  /** Zero for a degenerate triangle, which has no neighbours. */
  areas: Float32Array;
  /** For each half-edge, the one that runs against it, or -1. */
  twins: Int32Array;
  isCrease: Uint8Array;
}

export const cosine = (degrees: number): number => Math.cos((degrees * Math.PI) / 180);

/** Faces that meet at more than this have a crease between them, whatever their normals say. */
const HARD_FOLD = cosine(65);
const SPLIT_NORMALS = cosine(25);
/** Vertices are welded on a grid with so many steps across the mesh. */
const WELD_STEPS = 2 ** 21;
/** Of the half-edges between two vertices, only so many are compared, so that a pile of copies takes linear time. */
const MAX_RIVALS = 16;
/** Triangles that one step takes. */
export const STEP_TRIANGLES = 4096;

export const nextCorner = (corner: number): number => (corner % 3 === 2 ? corner - 2 : corner + 1);
export const triangleOf = (corner: number): number => (corner / 3) | 0;

export function dot(a: ArrayLike<number>, i: number, b: ArrayLike<number>, j: number): number {
  return a[3 * i] * b[3 * j] + a[3 * i + 1] * b[3 * j + 1] + a[3 * i + 2] * b[3 * j + 2];
}

export function edgeLength({ corners }: Surface, edge: number): number {
  const a = 3 * edge, b = 3 * nextCorner(edge); // prettier-ignore
  const x = corners[b] - corners[a], y = corners[b + 1] - corners[a + 1], z = corners[b + 2] - corners[a + 2]; // prettier-ignore
  return Math.sqrt(x * x + y * y + z * z);
}

export function longestEdge(surface: Surface, t: number): number {
  return Math.max(edgeLength(surface, 3 * t), edgeLength(surface, 3 * t + 1), edgeLength(surface, 3 * t + 2));
}

export function areaOf({ areas }: Surface, triangles: readonly number[]): number {
  return triangles.reduce((sum, t) => sum + areas[t], 0);
}

/** Writes the cross product of two edges of a triangle: its normal, times twice its area. */
export function crossEdges(p: Float32Array, a: number, b: number, c: number, result: Float64Array): void {
  const ux = p[3 * b] - p[3 * a], uy = p[3 * b + 1] - p[3 * a + 1], uz = p[3 * b + 2] - p[3 * a + 2]; // prettier-ignore
  const vx = p[3 * c] - p[3 * a], vy = p[3 * c + 1] - p[3 * a + 1], vz = p[3 * c + 2] - p[3 * a + 2]; // prettier-ignore
  result[0] = uy * vz - uz * vy;
  result[1] = uz * vx - ux * vz;
  result[2] = ux * vy - uy * vx;
}

function allocateSurface(count: number): Surface {
  return {
    ids: new Uint32Array(count),
    corners: new Float32Array(9 * count),
    facings: new Float32Array(3 * count),
    areas: new Float32Array(count),
    twins: new Int32Array(3 * count).fill(-1),
    isCrease: new Uint8Array(3 * count),
  };
}

/** @param transform Three rows of three, from the mesh's space to nominal texels. */
export function* buildSurface({ positions, normals, indices }: Geometry, transform: number[]): Steps<Surface> {
  const surface = allocateSurface(indices.length / 3);
  const { ids, corners, facings, areas } = surface;
  const box = boundPoints(positions);
  const [cross, offset] = [new Float64Array(3), new Float64Array(3)];
  const measure = (first: number, end: number): void => {
    for (let t = first; t < end; t++) {
      for (let corner = 3 * t; corner < 3 * t + 3; corner++) {
        for (let i = 0; i < 3; i++) offset[i] = positions[3 * indices[corner] + i] - (box[i] + box[i + 3]) / 2;
        for (let i = 0; i < 3; i++) corners[3 * corner + i] = dot(transform, i, offset, 0);
      }
      ids[t] = t;
      crossEdges(corners, 3 * t, 3 * t + 1, 3 * t + 2, cross);
      const length = Math.sqrt(dot(cross, 0, cross, 0));
      if (!(length > 1e-7 * longestEdge(surface, t) ** 2 && length > 1e-20 && length < 1e30)) continue;
      areas[t] = length / 2;
      for (let i = 0; i < 3; i++) facings[3 * t + i] = cross[i] / length;
    }
  };
  yield* inRanges(areas.length, measure, STEP_TRIANGLES);
  const welded = yield* weldVertices(positions, box);
  yield* pairEdges(
    surface,
    indices.map((vertex) => welded[vertex]),
  );

  const differ = (a: number, b: number): boolean =>
    a !== b &&
    dot(normals!, a, normals!, b) < SPLIT_NORMALS * Math.sqrt(dot(normals!, a, normals!, a) * dot(normals!, b, normals!, b)); // prettier-ignore
  yield* inRanges(indices.length, (first, end) => {
    for (let edge = first; edge < end; edge++) {
      const twin = surface.twins[edge];
      if (twin < edge) continue;
      const fold = dot(facings, triangleOf(edge), facings, triangleOf(twin));
      const isSplit = normals
        ? differ(indices[edge], indices[nextCorner(twin)]) || differ(indices[nextCorner(edge)], indices[twin])
        : fold < SPLIT_NORMALS;
      if (isSplit || fold < HARD_FOLD) surface.isCrease[edge] = surface.isCrease[twin] = 1;
    }
  });
  return surface;
}

/** For each vertex, the first at the same point. */
function* weldVertices(positions: Float32Array, box: Float64Array): Steps<Uint32Array> {
  const scale = WELD_STEPS / Math.max(box[3] - box[0], box[4] - box[1], box[5] - box[2]);
  const cells = new Int32Array(positions.length);
  const welded = new Uint32Array(positions.length / 3);
  const table = new Int32Array(2 ** (33 - Math.clz32(welded.length))).fill(-1);
  const shift = Math.clz32(table.length - 1);
  yield* inRanges(welded.length, (first, end) => {
    for (let vertex = first; vertex < end; vertex++) {
      for (let i = 0; i < 3; i++) cells[3 * vertex + i] = (positions[3 * vertex + i] - box[i]) * scale + 0.5;
      const x = cells[3 * vertex], y = cells[3 * vertex + 1], z = cells[3 * vertex + 2]; // prettier-ignore
      let slot = mix(z ^ mix(y ^ mix(x))) >>> shift;
      for (let at = 3 * table[slot]; at >= 0; at = 3 * table[slot]) {
        if (cells[at] === x && cells[at + 1] === y && cells[at + 2] === z) break;
        slot = (slot + 1) & (table.length - 1);
      }
      if (table[slot] < 0) table[slot] = vertex;
      welded[vertex] = table[slot];
    }
  });
  return welded;
}

/** Where more than two faces share an edge, those that continue each other best are paired. */
function* pairEdges({ twins, facings, areas }: Surface, vertices: Uint32Array): Steps {
  const heads = new Int32Array(2 ** (33 - Math.clz32(twins.length))).fill(-1);
  const shift = Math.clz32(heads.length - 1);
  const links = new Int32Array(twins.length);
  const slotOf = (from: number, to: number): number => mix(to ^ mix(from)) >>> shift;
  yield* inRanges(twins.length, (first, end) => {
    // Backwards, so that each list is in order, and the first copy of a face pairs with the first of its neighbour.
    for (let edge = twins.length - 1 - first; edge >= twins.length - end; edge--) {
      if (areas[triangleOf(edge)] === 0) continue;
      const slot = slotOf(vertices[edge], vertices[nextCorner(edge)]);
      links[edge] = heads[slot];
      heads[slot] = edge;
    }
  });
  yield* inRanges(twins.length, (first, end) => {
    for (let edge = first; edge < end; edge++) {
      const t = triangleOf(edge), from = vertices[edge], to = vertices[nextCorner(edge)]; // prettier-ignore
      if (twins[edge] >= 0 || areas[t] === 0 || from === to) continue;
      // A face's own back is no neighbour.
      let best = -0.999;
      for (let other = heads[slotOf(to, from)], n = 0; other >= 0 && n < MAX_RIVALS; other = links[other], n++) {
        if (twins[other] >= 0 || vertices[other] !== to || vertices[nextCorner(other)] !== from) continue;
        const fold = dot(facings, t, facings, triangleOf(other));
        if (fold <= best + 1e-6) continue;
        best = fold;
        twins[edge] = other;
      }
      if (twins[edge] >= 0) twins[twins[edge]] = edge;
    }
  });
}

/** Some triangles as a surface of their own. */
export function extractSurface(surface: Surface, triangles: readonly number[]): Surface {
  const part = allocateSurface(triangles.length);
  const numbers = new Map(triangles.map((t, i) => [t, i]));
  triangles.forEach((t, i) => {
    part.ids[i] = surface.ids[t];
    part.areas[i] = surface.areas[t];
    for (let k = 0; k < 9; k++) part.corners[9 * i + k] = surface.corners[9 * t + k];
    for (let k = 0; k < 3; k++) {
      const twin = surface.twins[3 * t + k];
      const neighbour = twin < 0 ? undefined : numbers.get(triangleOf(twin));
      part.facings[3 * i + k] = surface.facings[3 * t + k];
      part.isCrease[3 * i + k] = surface.isCrease[3 * t + k];
      if (neighbour !== undefined) part.twins[3 * i + k] = 3 * neighbour + (twin % 3);
    }
  });
  return part;
}

/** Two halves, across the longest axis. Neither is empty. */
export function bisect({ corners, twins }: Surface, triangles: readonly number[]): number[][] {
  const centre = (t: number, i: number): number => corners[9 * t + i] + corners[9 * t + 3 + i] + corners[9 * t + 6 + i];
  const spans = [0, 1, 2].map((axis) => {
    let [low, high] = [Infinity, -Infinity];
    for (const t of triangles) {
      low = Math.min(low, centre(t, axis));
      high = Math.max(high, centre(t, axis));
    }
    return { axis, middle: (low + high) / 2, length: high - low };
  });
  const { axis, middle } = spans.reduce((a, b) => (b.length > a.length ? b : a));
  const split = (sideOf: (t: number, i: number) => number): number[][] | null => {
    const halves: number[][] = [[], []];
    triangles.forEach((t, i) => halves[sideOf(t, i)].push(t));
    return halves.every((half) => half.length > 0) ? halves : null;
  };
  const sideOf = (t: number): number => Number(centre(t, axis) > middle);
  // Going with most of its neighbours, a triangle is seldom left as a spike or an island.
  const votedSide = (t: number): number => {
    let votes = 0;
    for (let edge = 3 * t; edge < 3 * t + 3; edge++) votes += sideOf(twins[edge] < 0 ? t : triangleOf(twins[edge]));
    return votes >> 1;
  };
  return split(votedSide) ?? split(sideOf) ?? split((_, i) => i % 2)!;
}
