import { Place } from "../baked/bakeData.js";
import type { Steps } from "../device/cpu/steps.js";
import type { AtlasPlan, ChartSource, Layout } from "./charts/atlasPlan.js";

/** Of a page, unless a mesh needs more. */
const SIDE = 2048;
const UV_STEPS = 65535;

/** Gives each vertex a texel, row by row through a square place. Places stand on shelves, the tallest first. */
export function* planVertices(sources: readonly ChartSource[]): Steps<AtlasPlan> {
  const sizes = sources.map(({ positions }) => {
    const width = Math.ceil(Math.sqrt(positions.length / 3));
    return [width, Math.ceil(positions.length / 3 / width)];
  });
  const spans = sources.flatMap(({ uses }, i) =>
    uses.map(({ isTwoSided }) => [sizes[i][0] * (1 + +isTwoSided), sizes[i][1]]),
  );
  const area = spans.reduce((sum, [width, height]) => sum + width * height, 0);
  const width = spans.reduce((most, [span]) => Math.max(most, span), Math.min(Math.ceil(Math.sqrt(area)), SIDE));
  const layouts: Layout[] = [];
  let [x, y, shelf, page, height] = [0, 0, 0, 0, 1];
  for (const i of [...sources.keys()].sort((a, b) => sizes[b][1] - sizes[a][1])) {
    const { positions, indices, uses } = sources[i];
    const [columns, rows] = sizes[i];
    const places = new Uint16Array(Place.Size * uses.length);
    uses.forEach(({ isTwoSided }, use) => {
      const span = columns * (1 + +isTwoSided);
      if (x + span > width) [x, y, shelf] = [0, y + shelf, 0];
      if (y > 0 && y + rows > SIDE) [x, y, shelf, page] = [0, 0, 0, page + 1];
      places.set([x, y, columns, rows, page], Place.Size * use);
      [x, shelf, height] = [x + span, Math.max(shelf, rows), Math.max(height, y + rows)];
    });
    const uvs = new Float32Array((2 * positions.length) / 3).map((_, at) => {
      const share = at & 1 ? (Math.floor((at >> 1) / columns) + 0.5) / rows : (((at >> 1) % columns) + 0.5) / columns;
      return Math.round(UV_STEPS * share) / UV_STEPS;
    });
    layouts[i] = {
      geometry: { sourceVertices: null, indices: null, uvs },
      charts: new Uint32Array(indices.length / 3),
      places,
    };
    yield;
  }
  // Sites keep from edges only by the rounding of their positions.
  return { width, height, pageCount: page + 1, texelsPerUnit: Infinity, layouts };
}
