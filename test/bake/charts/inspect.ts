// Checks a plan against its contract by brute force, with none of the planner's code.
import { Place } from "../../../src/baked/bakeData.js";

const cross = (ax, ay, bx, by) => ax * by - ay * bx;

/** Twice the signed areas that a point makes with each edge. */
const sides = (p, x, y) =>
  [0, 2, 4].map((a) => cross(p[(a + 2) % 6] - p[a], p[(a + 3) % 6] - p[a + 1], x - p[a], y - p[a + 1]));

function distanceToEdges(p, x, y) {
  let least = Infinity;
  for (let a = 0; a < 6; a += 2) {
    const u = p[(a + 2) % 6] - p[a], v = p[(a + 3) % 6] - p[a + 1]; // prettier-ignore
    const along = Math.min(Math.max(((x - p[a]) * u + (y - p[a + 1]) * v) / (u * u + v * v) || 0, 0), 1);
    least = Math.min(least, Math.sqrt((x - p[a] - along * u) ** 2 + (y - p[a + 1] - along * v) ** 2));
  }
  return least;
}

/** Whether the triangle meets the open square that reaches one texel from a point, by separating axes. */
function isRead(p, x, y) {
  for (const [u, v] of [[1, 0], [0, 1], ...[0, 2, 4].map((a) => [p[a + 1] - p[(a + 3) % 6], p[(a + 2) % 6] - p[a]])]) {
    const [a, b, c] = [0, 2, 4].map((i) => (p[i] - x) * u + (p[i + 1] - y) * v);
    const reach = Math.abs(u) + Math.abs(v);
    if (reach > 0 && (Math.min(a, b, c) >= reach || Math.max(a, b, c) <= -reach)) return false;
  }
  return true;
}

function worldArea({ positions, indices }, m, t) {
  const [u, v] = [1, 2].map((k) => {
    const d = [0, 1, 2].map((i) => positions[3 * indices[3 * t + k] + i] - positions[3 * indices[3 * t] + i]);
    return [0, 1, 2].map((i) => d[0] * m[i] + d[1] * m[4 + i] + d[2] * m[8 + i]);
  });
  return Math.hypot(cross(u[1], u[2], v[1], v[2]), cross(u[2], u[0], v[2], v[0]), cross(u[0], u[1], v[0], v[1])) / 2;
}

/** Draws one place. `owners` has the chart that covers each texel's centre, or -1. */
function rasterise({ indices }, { geometry, charts }, width, height, faults) {
  const corners = geometry.indices ?? indices;
  const [owners, readers, nearest] = [0, 0, 0].map(() => new Int32Array(width * height).fill(-1));
  const distances = new Float32Array(width * height).fill(Infinity);
  const insides = new Uint8Array(width * height);
  const areas = new Float64Array(charts.length);
  charts.forEach((chart, t) => {
    const p = [0, 1, 2, 3, 4, 5].map((i) => geometry.uvs[2 * corners[3 * t + (i >> 1)] + (i & 1)] * (i & 1 ? height : width)); // prettier-ignore
    const area = cross(p[2] - p[0], p[3] - p[1], p[4] - p[0], p[5] - p[1]);
    areas[t] = Math.abs(area) / 2;
    const [left, right] = [Math.min(p[0], p[2], p[4]), Math.max(p[0], p[2], p[4])];
    const [top, bottom] = [Math.min(p[1], p[3], p[5]), Math.max(p[1], p[3], p[5])];
    if (!(left >= 0.5 && top >= 0.5 && right <= width - 0.5 && bottom <= height - 0.5)) return void faults.outside++;
    for (let y = Math.max(Math.floor(top - 1), 0); y < Math.min(bottom + 1, height); y++) {
      for (let x = Math.max(Math.floor(left - 1), 0); x < Math.min(right + 1, width); x++) {
        const at = y * width + x;
        const edgeDistance = distanceToEdges(p, x + 0.5, y + 0.5);
        const isInside = area !== 0 && sides(p, x + 0.5, y + 0.5).every((side) => side * area >= 0);
        const distance = isInside ? 0 : edgeDistance;
        if (distance > 1.5) continue;
        if (distance < 0.05) owners[at] = chart;
        if (isInside && edgeDistance > 0.05 && insides[at]++ > 0) faults.overlaps++;
        if (distance < distances[at]) [distances[at], nearest[at]] = [distance, chart];
        if (distance >= 1 && !isRead(p, x + 0.5, y + 0.5)) continue;
        if (readers[at] >= 0 && readers[at] !== chart) faults.gutters++;
        readers[at] = chart;
      }
    }
  });
  readers.forEach((chart, at) => chart >= 0 && nearest[at] !== chart && faults.gutters++);
  return { owners, areas };
}

export const NO_FAULTS = { faces: 0, uvs: 0, places: 0, outside: 0, overlaps: 0, gutters: 0 };

/**
 * `fill` is the share of the pages that triangles cover. `evenShare(f)` is the share of the world's area whose density is
 * within a factor of the plan's. `picture` has a number for the chart at each texel, or -1 in a gutter and 0 outside all places.
 */
export function inspect(sources, plan) {
  const faults = { ...NO_FAULTS };
  const picture = new Int32Array(plan.width * plan.height * plan.pageCount);
  const densities = [];
  let [covered, chartCount, chartsOnCentres] = [0, 0, 0];
  sources.forEach((source, i) => {
    const layout = plan.layouts[i];
    const { sourceVertices, indices, uvs } = layout.geometry;
    if (layout.charts.length !== source.indices.length / 3 || !indices !== !sourceVertices) faults.faces++;
    if (indices && source.indices.some((vertex, k) => sourceVertices[indices[k]] !== vertex)) faults.faces++;
    if (uvs.length !== 2 * (sourceVertices?.length ?? source.positions.length / 3)) faults.uvs++;
    if (uvs.some((value) => Math.fround(Math.round(value * 65535) / 65535) !== value)) faults.uvs++;
    const drawn = new Map();
    const count = new Set(layout.charts).size;
    source.uses.forEach(({ matrix, isTwoSided }, use) => {
      const [x, y, width, height, page] = layout.places.subarray(Place.Size * use);
      const key = `${width} ${height}`;
      if (!drawn.has(key)) {
        const { owners, areas } = rasterise(source, layout, width, height, faults);
        drawn.set(key, { owners, areas, hit: new Set(owners.filter((chart) => chart >= 0)).size });
      }
      const { owners, areas, hit } = drawn.get(key);
      const span = isTwoSided ? 2 * width : width;
      if (!(x + span <= plan.width && y + height <= plan.height && page < plan.pageCount)) return void faults.places++;
      for (let row = 0; row < height; row++) {
        for (let column = 0; column < span; column++) {
          const at = (page * plan.height + y + row) * plan.width + x + column;
          const chart = owners[row * width + (column % width)];
          if (picture[at] !== 0) faults.places++;
          picture[at] = chart < 0 ? -1 : 1 + chartCount + chart;
        }
      }
      areas.forEach((area, t) => {
        const inWorld = worldArea(source, matrix, t);
        covered += (span / width) * area;
        if (inWorld > 0 && inWorld < Infinity) densities.push(inWorld, Math.sqrt(area / inWorld) / plan.texelsPerUnit);
      });
      chartCount += count;
      chartsOnCentres += hit;
    });
  });
  const evenShare = (factor) => {
    let [even, total] = [0, 0];
    for (let i = 0; i < densities.length; i += 2) {
      total += densities[i];
      if (densities[i + 1] < factor && densities[i + 1] > 1 / factor) even += densities[i];
    }
    return even / total;
  };
  return { faults, picture, fill: covered / picture.length, chartCount, chartsOnCentres, evenShare };
}
