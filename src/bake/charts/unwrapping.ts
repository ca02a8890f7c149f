// Charts of curved patches, from xatlas. Only the worker imports this, so only its script holds the WebAssembly.
import { Atlas, Initialize } from "watlas";
import type { ChartBuilder } from "./chartBuilder.js";
import { DisjointSets } from "./disjointSets.js";
import { isEven, meanGradients, signedUvArea } from "./stretch.js";
import { areaOf, extractSurface, nextCorner, triangleOf, type Surface } from "./surface.js";
import type { Unwrap } from "./tasks.js";

const MAX_STRETCH = 1.7;
/** xatlas has absolute tolerances, so it is given triangles of this mean area. */
const MEAN_AREA = 1;
/** It gives no coordinates without packing. That is quick at this size, and `restoreShape` undoes its rounding. */
const PACKED_SIDE = 24;

/** Null where the page's policy refuses WebAssembly or `eval`. */
export async function loadUnwrapAsync(): Promise<Unwrap | null> {
  try {
    // Its bindings need this. Asked first, a refusal is not logged as the library's crash.
    new Function();
    await Initialize();
    return unwrap;
  } catch {
    return null;
  }
}

function unwrap(builder: ChartBuilder, patch: readonly number[]): number[][] {
  const { surface, uvs } = builder;
  const scale = Math.sqrt((MEAN_AREA * patch.length) / areaOf(surface, patch));
  const { positions, normals, indices } = toMesh(extractSurface(surface, patch), scale);
  const charts: number[][] = [];
  const atlas = new Atlas();
  try {
    atlas.addMesh({
      vertexCount: positions.length / 3,
      vertexPositionData: positions,
      vertexPositionStride: 12,
      vertexNormalData: normals,
      vertexNormalStride: 12,
      indexData: indices,
      indexCount: indices.length,
    });
    // A weight over 1000 forbids a chart to cross split normals.
    atlas.computeCharts({ normalSeamWeight: 1001, maxCost: 4 });
    const texelsPerUnit = PACKED_SIDE / Math.sqrt(MEAN_AREA * patch.length);
    atlas.packCharts({ texelsPerUnit, bilinear: false, rotateCharts: false, rotateChartsToAxis: false });
    const mesh = atlas.getMesh(0);
    const vertices = Array.from({ length: mesh.vertexCount }, (_, i) => mesh.getVertex(i));
    mesh.getIndexArray(indices);
    patch.forEach((t, i) => {
      const corners = [0, 1, 2].map((k) => vertices[indices[3 * i + k]]);
      const [{ chartIndex }] = corners;
      if (chartIndex < 0 || corners.some((corner) => corner.chartIndex !== chartIndex)) return;
      corners.forEach(({ uv }, k) => uvs.set(uv, 6 * t + 2 * k));
      (charts[chartIndex] ??= []).push(t);
    });
  } finally {
    atlas.delete();
  }
  return charts.flatMap((chart) => {
    restoreShape(builder, chart);
    if (!isEven(surface, uvs, chart, MAX_STRETCH)) return [];
    // A triangle that is flipped lies over its neighbours.
    const winding = Math.sign(chart.reduce((sum, t) => sum + signedUvArea(uvs, t), 0));
    return [builder.withoutClosedCreases(chart.filter((t) => winding * signedUvArea(uvs, t) > 0))];
  });
}

/** Welded, but for creases. */
function toMesh(
  { corners, facings, twins, isCrease }: Surface,
  scale: number,
): { positions: Float32Array; normals: Float32Array; indices: Uint32Array } {
  const vertices = new DisjointSets(twins.length);
  twins.forEach((twin, edge) => twin >= 0 && !isCrease[edge] && vertices.join(edge, nextCorner(twin)));
  const indices = new Uint32Array(twins.length);
  const [positions, normals]: number[][] = [[], []];
  for (let corner = 0; corner < indices.length; corner++) {
    const first = vertices.find(corner);
    indices[corner] = first < corner ? indices[first] : positions.length / 3;
    for (let i = 0; i < 3 && first === corner; i++) {
      positions.push(scale * (corners[3 * corner + i] - corners[i]));
      normals.push(facings[3 * triangleOf(corner) + i]);
    }
  }
  return { positions: Float32Array.from(positions), normals: Float32Array.from(normals), indices };
}

/** Applies the linear map that leaves the chart with no stretch on average. */
function restoreShape({ surface, uvs }: ChartBuilder, chart: readonly number[]): void {
  const [uu, uv, vv] = meanGradients(surface, uvs, chart);
  const [uScale, vScale] = [uu ** -0.5, (vv - (uv * uv) / uu) ** -0.5];
  for (const t of chart) {
    for (let at = 6 * t; at < 6 * t + 6; at += 2) {
      uvs[at + 1] = vScale * (uvs[at + 1] - (uv / uu) * uvs[at]);
      uvs[at] *= uScale;
    }
  }
}
