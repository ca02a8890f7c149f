import { PROBE_FACES, type BakeData, type ProbeGrid } from "../baked/bakeData.js";
import { inRanges, type Steps } from "../device/cpu/steps.js";
import { planTiles, type Rectangle } from "../effects/pathTracer/still/tiles.js";
import type { AtlasPlan } from "./charts/atlasPlan.js";
import { countProbes, type GridPlan } from "./probeGrid.js";
import type { Window } from "./trace/locator.js";
import { FINISHED_WORDS } from "./trace/windowTracer.js";

export type Pages = Pick<BakeData, "width" | "height" | "pageCount" | "light" | "directions">;

/** A window that is traced, and the part of it that is kept. */
export interface PageTile {
  readonly window: Window;
  readonly kept: Rectangle;
}

const PROBE_WINDOW_WIDTH = 128 * PROBE_FACES;
const ROWS_PER_STEP = 64;

export function createPages({ width, height, pageCount }: AtlasPlan, hasDirections: boolean): Pages {
  const length = 4 * width * height * pageCount;
  return {
    width,
    height,
    pageCount,
    light: new Uint16Array(length),
    directions: hasDirections ? new Uint8Array(length) : null,
  };
}

export function listTiles(plan: AtlasPlan, hasMargins: boolean): PageTile[] {
  const ofPage = (page: number): PageTile[] =>
    planTiles(plan, hasMargins).map(({ kept, traced }) => ({ kept, window: { ...traced, page } }));
  return Array.from({ length: plan.pageCount }, (_, page) => ofPage(page)).flat();
}

export function pasteTexels(words: Uint32Array, { window, kept }: PageTile, pages: Pages): Steps {
  const light = new Uint32Array(pages.light.buffer);
  const directions = pages.directions && new Uint32Array(pages.directions.buffer);
  const pasteRows = (first: number, end: number): void => {
    for (let y = kept.y + first; y < kept.y + end; y++) {
      let from = FINISHED_WORDS * ((y - window.y) * window.width + kept.x - window.x);
      const start = (window.page * pages.height + y) * pages.width + kept.x;
      for (let to = start; to < start + kept.width; to++, from += FINISHED_WORDS) {
        light[2 * to] = words[from];
        light[2 * to + 1] = words[from + 1];
        if (directions) directions[to] = words[from + 2] & 0xffffff;
      }
    }
  };
  return inRanges(kept.height, pasteRows, ROWS_PER_STEP);
}

export function probeWindowOf(grid: GridPlan): Window {
  const height = Math.ceil((PROBE_FACES * countProbes(grid)) / PROBE_WINDOW_WIDTH);
  return { x: 0, y: 0, page: 0, width: PROBE_WINDOW_WIDTH, height };
}

export function toProbeGrid(words: Uint32Array, grid: GridPlan): ProbeGrid {
  const faces = PROBE_FACES * countProbes(grid);
  const light = new Uint32Array(2 * faces).map((_, i) => words[FINISHED_WORDS * (i >> 1) + (i & 1)]);
  const reach = new Uint8Array(faces).map((_, face) => words[FINISHED_WORDS * face + 2] >>> 24);
  // A probe is inside a solid if most of its faces are. One behind a single wall has a face that sees nothing else.
  for (let first = 0; first < faces; first += PROBE_FACES) {
    const own = reach.subarray(first, first + PROBE_FACES);
    if (own.filter(Boolean).length < PROBE_FACES / 2) own.fill(0);
    else own.set(own.map((value) => value || 1));
  }
  return { ...grid, light: new Uint16Array(light.buffer), reach };
}
