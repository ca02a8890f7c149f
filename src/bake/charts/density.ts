// The density of a plan that was given none.
import type { Steps } from "../../device/cpu/steps.js";
import type { ChartSource } from "./atlasPlan.js";
import { chooseScale, layOutPages, type ChartedSource, type Pages } from "./pages.js";

/** WebGL2 and WebGPU promise so many layers of a texture. */
export const MAX_PAGES = 256;
/** The share of a page that charts are expected to cover. */
export const EXPECTED_FILL = 0.55;
/** There are more pages where charts of one texel each would take more of them than this. */
const MAX_CROWDING = 0.75;
/** A backdrop counts as at most this many times the area of everything else. */
const MAX_BACKDROP_RATIO = 4;
const MAX_BACKDROPS = 4;
/** The share of the area whose charts may be squeezed for being longer than a page. */
const MAX_SQUEEZED = 0.1;
const PRECISION = 1.015;

/** Lowers the areas of a few plain meshes that dwarf all others, such as a floor out to the horizon. */
export function limitBackdrops(sources: ChartSource[], areas: Float64Array[]): void {
  const all = sources.map(({ indices, uses }, i) => ({
    areas: areas[i],
    area: areas[i].reduce((a, b) => a + b, 0),
    triangles: (indices.length / 3) * uses.length,
  }));
  all.sort((a, b) => b.area - a.area);
  const sum = (some: typeof all, key: "area" | "triangles"): number => some.reduce((total, one) => total + one[key], 0);
  for (let count = Math.min(MAX_BACKDROPS, all.length - 1); count > 0; count--) {
    const [backdrops, rest] = [all.slice(0, count), all.slice(count)];
    const most = MAX_BACKDROP_RATIO * sum(rest, "area");
    const isPlain = sum(backdrops, "triangles") < sum(rest, "triangles") / 4;
    if (!isPlain || most === 0 || backdrops[count - 1].area <= most) continue;
    for (const one of backdrops) one.areas.set(one.areas.map((area) => (area * most) / one.area));
    return;
  }
}

/** Searches for the highest density that needs no more pages than the charts force. Null if those are too many. */
export function* fillPages(
  sources: ChartedSource[],
  nominal: number,
  size: number,
): Steps<{ pages: Pages; density: number } | null> {
  function* estimate(density: number): Steps<number> {
    let area = 0;
    for (const source of sources) yield void (area += chooseScale(source, density, size).area);
    return area / size ** 2;
  }
  const lowest = nominal / 1024;
  const crowding = yield* estimate(lowest);
  const squeezing = squeezingDensity(sources, size);
  for (
    let count = Math.max(Math.ceil(crowding / MAX_CROWDING), 1);
    count <= MAX_PAGES;
    count = Math.ceil(1.2 * count)
  ) {
    const highest = Math.max(Math.min(2 * nominal * Math.sqrt(count), squeezing), lowest);
    let [density, tooDense] = [lowest, highest];
    while (tooDense > PRECISION * density) {
      const middle = Math.sqrt(density * tooDense);
      if ((yield* estimate(middle)) < 0.92 * count) density = middle;
      else tooDense = middle;
    }
    // From the estimate, in growing steps until the answer is bracketed, and then by halves.
    let best: { pages: Pages; density: number } | null = null;
    tooDense = Infinity;
    for (let step = 1.04; density >= lowest; step *= step) {
      const pages: Pages | null = yield* layOutPages(sources, density, size, count, count > 1);
      if (pages) best = { pages, density };
      else tooDense = density;
      if (!best) density /= step;
      else if (Math.min(tooDense, highest) <= PRECISION * best.density) return best;
      else density = tooDense < Infinity ? Math.sqrt(best.density * tooDense) : Math.min(density * step, highest);
    }
  }
  return null;
}

/** The density above which too many charts are longer than a page. */
function squeezingDensity(sources: ChartedSource[], size: number): number {
  // Areas are summed by the eighth of an octave of their charts' length.
  const areas = new Map<number, number>();
  let total = 0;
  for (const { charting, texelSizes } of sources) {
    const largest = texelSizes.reduce((a, b) => Math.max(a, b), 0);
    const squares = texelSizes.reduce((sum, texelSize) => sum + texelSize ** 2, 0);
    for (const { width, height } of "set" in charting ? [] : charting.charts) {
      const bin = Math.floor(8 * Math.log2(width * largest));
      areas.set(bin, (areas.get(bin) ?? 0) + width * height * squares);
      total += width * height * squares;
    }
  }
  let squeezed = 0;
  const bin = [...areas.keys()]
    .sort((a, b) => b - a)
    .find((key) => (squeezed += areas.get(key)!) > MAX_SQUEEZED * total);
  return bin === undefined ? Infinity : size / 2 ** (bin / 8);
}
