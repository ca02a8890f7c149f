// Places on pages, at one density.
import { Place } from "../../baked/bakeData.js";
import type { Steps } from "../../device/cpu/steps.js";
import { arrange, arrangeInStrip, transposed, type Arrangement } from "./arrangement.js";
import type { Use } from "./atlasPlan.js";
import type { Charting } from "./charting.js";
import { MIN_ENLARGEMENT } from "./gutters.js";
import { cut, Packer, type Rectangle } from "./packer.js";

/** A source whose charts are known. */
export interface ChartedSource {
  charting: Charting;
  uses: Use[];
  /** For each use, the units of the world to a nominal texel. */
  texelSizes: Float64Array;
  maxWidth: number;
  /** See `areaEstimator`. */
  estimate(scale: number): number;
}

export interface PlacedSource {
  arrangement: Arrangement;
  places: Uint16Array;
}

export interface Pages {
  placed: PlacedSource[];
  /** What is used of the pages. */
  width: number;
  height: number;
  pageCount: number;
}

/** Places with a side of more than this share of a page are placed one by one, before the rest fill the gaps. */
const LARGE_SIDE = 1 / 6;
/** A place may grow by this much to span a free rectangle, and leave one in place of two. */
const MAX_SPANNING_WASTE = 1.08;
const TRIED_SCALES = 8;
const SAMPLED_USES = 64;

/** Whichever of 1 and `MIN_ENLARGEMENT` is nearer, or more. */
function enlargement(wanted: number): number {
  return wanted < Math.sqrt(MIN_ENLARGEMENT) ? 1 : Math.max(wanted, MIN_ENLARGEMENT);
}

/**
 * All uses share one arrangement. Larger ones enlarge its gutters too, and smaller ones cannot shrink it. This finds the
 * scale that wastes least, and estimates the area of all places.
 */
export function chooseScale(source: ChartedSource, density: number, size: number): { scale: number; area: number } {
  const { charting, uses, texelSizes, maxWidth, estimate } = source;
  const stride = Math.ceil(uses.length / SAMPLED_USES);
  const sample: number[] = [];
  for (let use = 0; use < uses.length; use += stride) sample.push(density * texelSizes[use]);
  sample.sort((a, b) => a - b);
  const tried = sample.filter((_, i) => i % Math.ceil(sample.length / TRIED_SCALES) === 0);
  // One large use among many small ones may be missing from the sample.
  const largest = density * texelSizes.reduce((a, b) => Math.max(a, b), 0);
  const least = "set" in charting ? charting.minScale : 0;
  let best = { scale: least, area: uses.length > 0 ? Infinity : 0 };
  for (const wanted of new Set([...tried, largest])) {
    const scale = Math.max(wanted, least, 1e-6 * largest, 1e-30);
    const base = estimate(scale);
    let area = 0;
    for (let use = 0; use < uses.length; use++) {
      const one = base * enlargement((density * texelSizes[use]) / scale) ** 2;
      area += (uses[use].isTwoSided ? 2 : 1) * Math.min(one, maxWidth * size);
    }
    if (area <= best.area) best = { scale, area };
  }
  return best;
}

/** Null as soon as it is clear that more than `maxPages` are needed, or a lower density where that is not allowed. */
export function* layOutPages(
  sources: ChartedSource[],
  density: number,
  size: number,
  maxPages: number,
  mayShrink: boolean,
): Steps<Pages | null> {
  const placed: PlacedSource[] = [];
  const [large, small]: Item[][] = [[], []];
  for (const source of sources) {
    const one = yield* sizePlaces(source, density, size, mayShrink);
    if (!one) return null;
    placed.push(one);
    source.uses.forEach(({ isTwoSided }, use) => {
      const at = Place.Size * use;
      const width = one.places[at + Place.Width] * (isTwoSided ? 2 : 1), height = one.places[at + Place.Height]; // prettier-ignore
      (Math.max(width, height) > LARGE_SIDE * size ? large : small).push({ source, placed: one, at, width, height });
    });
    yield;
  }

  const pages = { placed, width: 1, height: 1, pageCount: 0 };
  const addPage = (): Rectangle => ({ x: 0, y: 0, width: size, height: size, page: pages.pageCount++ });
  const put = ({ placed: { places }, at, width, height }: Item, { x, y, page }: Rectangle): void => {
    places[at + Place.X] = x;
    places[at + Place.Y] = y;
    places[at + Place.Page] = page;
    pages.width = Math.max(pages.width, x + width);
    pages.height = Math.max(pages.height, y + height);
  };
  const free = [addPage()];
  const bulk = ({ width, height }: Item): number => Math.max(width, height) ** 2 + width * height;
  for (const item of large.sort((a, b) => bulk(b) - bulk(a))) {
    let chosen = 0;
    while (chosen < free.length && !(yield* fitInto(item, free[chosen], size))) chosen++;
    if (chosen === free.length) {
      if (pages.pageCount === maxPages) return null;
      free.push(addPage());
      yield* fitInto(item, free[chosen], size);
    }
    const [space] = free.splice(chosen, 1);
    put(item, space);
    free.push(...cut(space, item.width, item.height).filter(({ width, height }) => width > 2 && height > 2));
    free.sort((a, b) => a.width * a.height - b.width * b.height);
    yield;
  }

  const [widths, heights] = [new Uint16Array(small.length), new Uint16Array(small.length)];
  small.forEach(({ width, height }, i) => ((widths[i] = width), (heights[i] = height)));
  const packer = new Packer(widths, heights, false, (i, space) => put(small[i], space));
  for (const space of free) yield* packer.fill([space], space.y + space.height === size);
  while (packer.left > 0) {
    if (pages.pageCount === maxPages) return null;
    yield* packer.fill([addPage()], true);
  }
  return pages;
}

/** The room that a use takes, with its back. */
interface Item {
  source: ChartedSource;
  placed: PlacedSource;
  at: number;
  width: number;
  height: number;
}

function* sizePlaces(
  source: ChartedSource,
  density: number,
  size: number,
  mayShrink: boolean,
): Steps<PlacedSource | null> {
  const { charting, uses, texelSizes, maxWidth, estimate } = source;
  let { scale } = chooseScale(source, density, size);
  const least = "set" in charting ? charting.minScale : 0;
  let arrangement: Arrangement | null;
  while (!(arrangement = yield* arrange(charting, scale, maxWidth, size))) {
    if (!mayShrink) return null;
    scale = Math.max(scale * Math.min(0.96, Math.sqrt((1.2 * maxWidth * size) / estimate(scale))), least);
  }
  const { width, height } = arrangement;
  const places = new Uint16Array(Place.Size * uses.length);
  for (let use = 0; use < uses.length; use++) {
    const widest = uses[use].isTwoSided ? maxWidth : size;
    const [wanted, most] = [enlargement((density * texelSizes[use]) / scale), Math.min(widest / width, size / height)];
    if (wanted > most && !mayShrink) return null;
    const factor = most < MIN_ENLARGEMENT ? 1 : Math.min(wanted, most);
    places[Place.Size * use + Place.Width] = Math.min(Math.ceil(factor * width), widest);
    places[Place.Size * use + Place.Height] = Math.min(Math.ceil(factor * height), size);
  }
  return { arrangement, places };
}

/** Whether the item fits. The charts of a source with one use are arranged anew, to suit the space. */
function* fitInto(item: Item, space: Rectangle, size: number): Steps<boolean> {
  const { charting, uses } = item.source;
  const { placed } = item;
  const fits = item.width <= space.width && item.height <= space.height;
  const area = item.width * item.height;
  const isRigid = "set" in charting || uses.length > 1 || placed.places[Place.Height] !== placed.arrangement.height;
  if (isRigid || area > 1.1 * space.width * space.height) return fits;
  const sides = uses[0].isTwoSided ? 2 : 1;
  const [across, down] = [Math.floor(space.width / sides), space.height];
  // Spanning the shorter side leaves the squarer rest.
  for (const isColumn of space.width > space.height ? [true, false] : [false, true]) {
    const [span, length] = isColumn ? [down, across] : [across, down];
    const strip = yield* arrangeInStrip(charting.charts, placed.arrangement.scale, span, length, size);
    if (!strip || (fits && sides * span * strip.height > MAX_SPANNING_WASTE * area)) continue;
    const { width, height } = (placed.arrangement = isColumn ? transposed(strip) : strip);
    placed.places.set([width, height], Place.Width);
    [item.width, item.height] = [sides * width, height];
    return true;
  }
  return fits;
}
