// A source's charts, packed into the rectangle that each of its places shows.
import type { Steps } from "../../device/cpu/steps.js";
import type { Chart } from "./chartBuilder.js";
import type { Charting } from "./charting.js";
import { GUTTER, MIN_CELL_AREA, SAFE_GAP } from "./gutters.js";
import { Packer, type Rectangle } from "./packer.js";

export interface Arrangement {
  width: number;
  height: number;
  /** Texels to a nominal one. */
  scale: number;
  /** Each chart's x, y, and whether its width runs along y. Empty for a mesh's own coordinates. */
  cells: Uint16Array;
}

/** The widths to try for a few charts, over the side of a square of their area. Many pack well at any. */
const WIDTHS = [1.03, 0, 1.2, 0.85, 1.45, 2];
const FEW_CHARTS = 64;

/** The side of a cell. A chart that is longer than a page is squeezed. */
export function cellSide(length: number, scale: number, size: number): number {
  return Math.min(Math.max(Math.round(length * scale), 1) + 2 * GUTTER, size);
}

/** A quick estimate of an arrangement's area, by its scale. */
export function areaEstimator(charting: Charting): (scale: number) => number {
  if ("set" in charting) return (scale) => Math.max(charting.width * charting.height * scale ** 2, MIN_CELL_AREA);
  let [area, sides] = [0, 0];
  for (const { width, height, holes } of charting.charts) {
    let taken = 1;
    for (let i = 0; holes && i < holes.length; i += 4) {
      taken -= ((holes[i + 2] - holes[i]) * (holes[i + 3] - holes[i + 1])) / 2;
    }
    area += width * height * taken;
    sides += width + height;
  }
  const least = MIN_CELL_AREA * charting.charts.length;
  return (scale) => area * scale ** 2 + Math.max(2 * GUTTER * sides * scale + (4 / 9) * least, least, MIN_CELL_AREA);
}

/** In the least area that it finds. Null if the charts do not fit. */
export function* arrange(charting: Charting, scale: number, maxWidth: number, size: number): Steps<Arrangement | null> {
  if ("set" in charting) {
    const [width, height] = [charting.width, charting.height].map((side) => Math.ceil(side * scale) + 2 * GUTTER);
    return width <= maxWidth && height <= size ? { width, height, scale, cells: new Uint16Array(0) } : null;
  }
  const { charts } = charting;
  const side = Math.sqrt(areaEstimator(charting)(scale));
  const longest = cellSide(charts.reduce((most, { width }) => Math.max(most, width), 0), scale, size); // prettier-ignore
  const factors = WIDTHS.slice(0, charts.length > FEW_CHARTS || charts.length < 2 ? 1 : undefined);
  let best: Arrangement | null = null;
  // A square is worth a little waste, since it packs better among the other places.
  const cost = ({ width, height }: Arrangement): number => width * height + 0.02 * Math.max(width, height) ** 2;
  for (const width of new Set(factors.map((f) => Math.min(Math.max(Math.ceil(f * side), longest), maxWidth)))) {
    const next = yield* arrangeInStrip(charts, scale, width, size, size);
    if (next && (!best || cost(next) < cost(best))) best = next;
  }
  return best ?? (yield* arrangeInStrip(charts, scale, maxWidth, size, size));
}

/** In rows of the given width. Null if the charts do not fit. */
export function* arrangeInStrip(
  charts: Chart[],
  scale: number,
  stripWidth: number,
  maxHeight: number,
  size: number,
): Steps<Arrangement | null> {
  const [widths, heights] = [new Uint16Array(charts.length), new Uint16Array(charts.length)];
  const cells = new Uint16Array(3 * charts.length);
  for (let i = 0; i < charts.length; i++) {
    const long = cellSide(charts[i].width, scale, size), short = cellSide(charts[i].height, scale, Infinity); // prettier-ignore
    const isUpright = long > stripWidth;
    if (short > Math.min(stripWidth, maxHeight) || (isUpright && long > maxHeight)) return null;
    widths[i] = isUpright ? short : long;
    heights[i] = isUpright ? long : short;
    cells[3 * i + 2] = Number(isUpright);
  }
  const result = { width: 1 + 2 * GUTTER, height: 1 + 2 * GUTTER, scale, cells };
  const packer = new Packer(widths, heights, true, (i, { x, y }, isTurned, free) => {
    const width = (isTurned ? heights : widths)[i], height = (isTurned ? widths : heights)[i]; // prettier-ignore
    cells[3 * i] = x;
    cells[3 * i + 1] = y;
    cells[3 * i + 2] ^= Number(isTurned);
    result.width = Math.max(result.width, x + width);
    result.height = Math.max(result.height, y + height);
    const { holes } = charts[i];
    if (holes) addHoles(holes, { x, y, width, height, page: 0 }, cells[3 * i + 2], free);
  });
  yield* packer.fill([{ x: 0, y: 0, width: stripWidth, height: maxHeight, page: 0 }], true);
  return packer.left === 0 ? result : null;
}

function addHoles(holes: number[], cell: Rectangle, swap: number, free: Rectangle[]): void {
  // At the side of the box, a hole reaches out over the gutter.
  const start = (at: number, side: number): number => (at === 0 ? 0 : Math.ceil(at * (side - 2 * GUTTER) + SAFE_GAP));
  const end = (at: number, side: number): number => side - start(1 - at, side);
  for (let i = holes.length - 4; i >= 0; i -= 4) {
    const x = start(holes[i + swap], cell.width), y = start(holes[i + 1 - swap], cell.height); // prettier-ignore
    const width = end(holes[i + 2 + swap], cell.width) - x, height = end(holes[i + 3 - swap], cell.height) - y; // prettier-ignore
    if (width > 0 && height > 0) free.push({ x: cell.x + x, y: cell.y + y, width, height, page: 0 });
  }
}

/** With x and y exchanged. */
export function transposed({ width, height, scale, cells }: Arrangement): Arrangement {
  const swapped = cells.map((value, i) => (i % 3 === 2 ? 1 - value : cells[i % 3 === 0 ? i + 1 : i - 1]));
  return { width: height, height: width, scale, cells: swapped };
}
