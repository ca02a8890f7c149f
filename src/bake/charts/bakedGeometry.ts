import type { BakedGeometry } from "../../baked/bakeData.js";
import { inRanges, type Steps } from "../../device/cpu/steps.js";
import { cellSide, type Arrangement } from "./arrangement.js";
import type { ChartSource } from "./atlasPlan.js";
import type { Charting } from "./charting.js";
import { GUTTER } from "./gutters.js";
import { STEP_TRIANGLES } from "./surface.js";

const STEPS = 65535;
/** A vertex in more charts than this may be copied twice, which keeps the time linear. */
const MAX_TRIED_COPIES = 32;

/** Gives each vertex its coordinates. One that needs several is copied, and the copies follow the mesh's own vertices. */
export function* toBakedGeometry(
  source: ChartSource,
  charting: Charting,
  { width, height, scale, cells }: Arrangement,
  size: number,
): Steps<BakedGeometry> {
  if ("set" in charting) {
    // A set that reaches the edge of its square is moved in by a gutter.
    const inset = charting.border * Math.min(width, height) < GUTTER ? GUTTER : 0;
    const uvs = source.ownUvs[charting.set].map((value, i) => {
      const side = i & 1 ? height : width;
      return Math.round((STEPS * (inset + Math.min(Math.max(value || 0, 0), 1) * (side - 2 * inset))) / side) / STEPS;
    });
    return { sourceVertices: null, indices: null, uvs };
  }

  const ownCount = source.positions.length / 3;
  const capacity = ownCount + source.indices.length;
  const indices = new Uint32Array(source.indices.length);
  const sourceVertices = new Uint32Array(capacity);
  for (let vertex = 0; vertex < ownCount; vertex++) sourceVertices[vertex] = vertex;
  const steps = new Uint16Array(2 * capacity);
  /** A vertex's next copy, newest first. */
  const copies = new Uint32Array(capacity);
  let count = ownCount;
  const addTriangles = (first: number, end: number): void => {
    for (let t = first; t < end; t++) {
      const chart = charting.chartOf[t], swap = cells[3 * chart + 2]; // prettier-ignore
      const long = cellSide(charting.charts[chart].width, scale, size) - 2 * GUTTER;
      const short = cellSide(charting.charts[chart].height, scale, size) - 2 * GUTTER;
      for (let corner = 3 * t; corner < 3 * t + 3; corner++) {
        const x = cells[3 * chart] + GUTTER + charting.uvs[2 * corner + swap] * (swap ? short : long);
        const y = cells[3 * chart + 1] + GUTTER + charting.uvs[2 * corner + 1 - swap] * (swap ? long : short);
        const u = Math.round((STEPS * x) / width), v = Math.round((STEPS * y) / height); // prettier-ignore
        const own = source.indices[corner];
        let vertex = own;
        // The gutter keeps u from being 0, so that marks a vertex with no coordinates yet.
        for (let tries = 0; steps[2 * vertex] !== 0 && (steps[2 * vertex] !== u || steps[2 * vertex + 1] !== v);) {
          vertex = ++tries < MAX_TRIED_COPIES ? copies[vertex] : 0;
          if (vertex !== 0) continue;
          sourceVertices[(vertex = count++)] = own;
          copies[vertex] = copies[own];
          copies[own] = vertex;
        }
        steps[2 * vertex] = u;
        steps[2 * vertex + 1] = v;
        indices[corner] = vertex;
      }
    }
  };
  yield* inRanges(indices.length / 3, addTriangles, STEP_TRIANGLES);
  const uvs = new Float32Array(2 * count);
  for (let i = 0; i < uvs.length; i++) uvs[i] = steps[i] / STEPS;
  if (count === ownCount) return { sourceVertices: null, indices: null, uvs };
  return { sourceVertices: sourceVertices.slice(0, count), indices, uvs };
}
