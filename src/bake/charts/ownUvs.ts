// Whether a mesh's own coordinates can hold a lightmap.
import type { Steps } from "../../device/cpu/steps.js";
import { DisjointSets } from "./disjointSets.js";
import { SAFE_GAP } from "./gutters.js";
import { hasOverlap } from "./raster.js";
import { isEven, meanGradients, signedUvArea } from "./stretch.js";
import { areaOf, edgeLength, nextCorner, triangleOf, type Surface } from "./surface.js";

/** A set of coordinates that is sound. */
export interface OwnCharts {
  /** Its number in `ownUvs`. */
  set: number;
  chartOf: Uint32Array;
  /** Of the unit square, in nominal texels. */
  width: number;
  height: number;
  /** With fewer texels to a nominal one, its gutters are too narrow. */
  minScale: number;
  /** The least distance of a coordinate from 0 and 1. */
  border: number;
}

/** What a source's places will be like. */
export interface PlaceLimits {
  /** Texels to a nominal one, in the smallest. */
  leastScale: number;
  maxWidth: number;
  maxHeight: number;
}

const MAX_STRETCH = 2;
/** A set that covers less of its square was made for an atlas that other meshes share. */
const MIN_FILL = 0.15;
/** A set that leaves a larger share of its creases uncut was made for a texture, and would smear light round corners. */
const MAX_UNCUT_CREASES = 0.25;
/** In nominal texels. Wider gutters are not measured. */
const MAX_GAP = 8;

/** Null if the set is not sound. */
export function* checkOwnUvs(
  surface: Surface,
  indices: Uint32Array,
  vertexUvs: Float32Array,
  { leastScale, maxWidth, maxHeight }: PlaceLimits,
): Steps<Omit<OwnCharts, "set"> | null> {
  const uvs = new Float32Array(2 * indices.length);
  let border = 0.5;
  for (let i = 0; i < uvs.length; i++) {
    uvs[i] = vertexUvs[2 * indices[i >> 1] + (i & 1)];
    border = Math.min(border, uvs[i], 1 - uvs[i]);
    if (!(border >= 0)) return null;
  }
  const triangles = [...surface.ids].filter((t) => surface.areas[t] > 0);
  const fill = triangles.reduce((sum, t) => sum + Math.abs(signedUvArea(uvs, t)), 0);
  if (fill < MIN_FILL || fill > 1.001) return null;
  const [uu, , vv] = meanGradients(surface, uvs, triangles);
  const width = Math.sqrt((areaOf(surface, triangles) / fill) * Math.sqrt(vv / uu));
  const height = width * Math.sqrt(uu / vv);
  const texels = uvs.map((value, i) => value * (i & 1 ? height : width));
  yield;
  if (!isEven(surface, texels, triangles, MAX_STRETCH) || hasOverlap(uvs, triangles, width, height)) return null;
  // A triangle with no area in the lightmap has no light of its own, which shows unless it is tiny.
  if (triangles.some((t) => surface.areas[t] > 1 && Math.abs(signedUvArea(texels, t)) < 0.01 * surface.areas[t]))
    return null;
  yield;

  const same = (a: number, b: number): boolean => uvs[2 * a] === uvs[2 * b] && uvs[2 * a + 1] === uvs[2 * b + 1];
  const sets = new DisjointSets(surface.areas.length);
  const owners = new Int32Array(vertexUvs.length / 2).fill(-1);
  const outline: number[] = [];
  let [creases, uncut] = [0, 0];
  surface.twins.forEach((twin, edge) => {
    const t = triangleOf(edge);
    if (owners[indices[edge]] < 0) owners[indices[edge]] = t;
    sets.join(t, owners[indices[edge]]);
    const isJoined = twin >= 0 && same(edge, nextCorner(twin)) && same(nextCorner(edge), twin);
    if (isJoined) sets.join(t, triangleOf(twin));
    else if (surface.areas[t] > 0) outline.push(edge);
    if (surface.isCrease[edge]) creases += edgeLength(surface, edge);
    if (surface.isCrease[edge] && isJoined) uncut += edgeLength(surface, edge);
  });
  if (uncut > MAX_UNCUT_CREASES * creases) return null;
  const chartOf = new Uint32Array(surface.areas.length);
  for (let t = 0, count = 0; t < chartOf.length; t++) chartOf[t] = sets.find(t) < t ? chartOf[sets.find(t)] : count++;

  const maxScale = Math.min(leastScale, (maxWidth - 3) / width, (maxHeight - 3) / height);
  const minScale = SAFE_GAP / (yield* narrowestGap(texels, outline, chartOf, SAFE_GAP / maxScale));
  return minScale <= maxScale ? { chartOf, width, height, minScale, border } : null;
}

/** The least distance between the outlines of two charts. It stops at the first that is under `needed`. */
function* narrowestGap(texels: Float32Array, outline: number[], chartOf: Uint32Array, needed: number): Steps<number> {
  if (chartOf.every((chart) => chart === 0)) return Infinity;
  const reach = Math.max(MAX_GAP, 1.01 * needed);
  const cells = new Map<number, number[]>();
  const row = 2 ** 20;
  let gap = reach;
  for (const [i, edge] of outline.entries()) {
    const next = nextCorner(edge);
    const [u, v] = [texels[2 * next] - texels[2 * edge], texels[2 * next + 1] - texels[2 * edge + 1]];
    // With a point of each edge at every `reach`, edges that are near have points in adjoining cells of twice that.
    const steps = Math.ceil(Math.hypot(u, v) / reach) || 1;
    for (let step = 0, last = NaN; step <= steps; step++) {
      const x = Math.floor((texels[2 * edge] + (u * step) / steps) / (2 * reach));
      const cell = x + row * Math.floor((texels[2 * edge + 1] + (v * step) / steps) / (2 * reach));
      if (cell === last) continue;
      for (let k = 0; k < 9; k++) {
        for (const other of cells.get(cell + (k % 3) - 1 + row * (Math.floor(k / 3) - 1)) ?? []) {
          if (chartOf[triangleOf(other)] === chartOf[triangleOf(edge)]) continue;
          gap = Math.min(gap, distanceFromEnds(texels, edge, other), distanceFromEnds(texels, other, edge));
        }
      }
      if (gap < needed) return gap;
      if (!cells.get((last = cell))?.push(edge)) cells.set(cell, [edge]);
    }
    if (i % 256 === 255) yield;
  }
  return gap;
}

/** From the nearer end of one edge to another edge. */
function distanceFromEnds(texels: Float32Array, edge: number, other: number): number {
  const u = texels[2 * nextCorner(other)] - texels[2 * other];
  const v = texels[2 * nextCorner(other) + 1] - texels[2 * other + 1];
  const from = (corner: number): number => {
    const x = texels[2 * corner] - texels[2 * other], y = texels[2 * corner + 1] - texels[2 * other + 1]; // prettier-ignore
    const along = Math.min(Math.max((x * u + y * v) / (u * u + v * v) || 0, 0), 1);
    return Math.sqrt((x - along * u) ** 2 + (y - along * v) ** 2);
  };
  return Math.min(from(edge), from(nextCorner(edge)));
}
