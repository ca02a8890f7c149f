import type { Steps } from "../../device/cpu/steps.js";
import { findHoles, hasOverlap } from "./raster.js";
import { areaOf, bisect, nextCorner, triangleOf, type Surface } from "./surface.js";

/** The box of a chart, in nominal texels. It is at least as wide as high. */
export interface Chart {
  width: number;
  height: number;
  /** Where other charts may go. See `findHoles`. */
  holes: number[] | null;
  /** A point of the chart, and which of the six axes it faces there. */
  anchor: [x: number, y: number, z: number, side: number];
}

/** The charts of some of a source's triangles. */
export interface ChartList {
  charts: Chart[];
  /** The triangles' numbers in the source. */
  ids: Uint32Array;
  chartOf: Uint32Array;
  /** Six for each triangle, from 0 to 1 over its chart's box. */
  uvs: Float32Array;
}

/** A chart that fills less of a box of more than `LARGE_BOX` texels is cut in two. */
const MIN_FILL = 0.2;
const LARGE_BOX = 32 * 32;
const TRIED_ANGLES = 8;

/** Turns flattened triangles into charts that do not overlap themselves and that pack well. */
export class ChartBuilder {
  /** Six for each triangle, in nominal texels. They are written before `add` is called. */
  readonly uvs: Float32Array;
  private readonly boxUvs: Float32Array;
  private readonly chartOf: Int32Array;
  private readonly charts: Chart[] = [];
  private readonly marks: Uint32Array;
  private lastMark: number = 0;

  /** @param maxLength A longer chart would not fit on a page. */
  constructor(
    readonly surface: Surface,
    private readonly maxLength: number,
  ) {
    const count = surface.areas.length;
    this.uvs = new Float32Array(6 * count);
    this.boxUvs = new Float32Array(6 * count);
    this.chartOf = new Int32Array(count).fill(-1);
    this.marks = new Uint32Array(count);
  }

  /** Gives the triangles a new mark, which lasts until they get another. */
  mark(triangles: readonly number[]): number {
    this.lastMark++;
    for (const t of triangles) this.marks[t] = this.lastMark;
    return this.lastMark;
  }

  /** The triangle across a half-edge if it has the mark, or else -1. */
  across(edge: number, mark: number): number {
    const twin = this.surface.twins[edge];
    return twin >= 0 && this.marks[triangleOf(twin)] === mark ? triangleOf(twin) : -1;
  }

  /**
   * Yields the parts that hang together without creases, each in breadth-first order.
   * @param admits Whether a part may grow over a half-edge to the triangle beyond, given the mark that its triangles have.
   */
  *parts(
    triangles: readonly number[],
    admits?: (edge: number, beyond: number, seed: number, mark: number) => boolean,
  ): Generator<number[]> {
    const waiting = this.mark(triangles);
    for (const seed of triangles) {
      if (this.marks[seed] !== waiting) continue;
      const part = [seed];
      const mark = this.mark(part);
      for (const t of part) {
        for (let edge = 3 * t; edge < 3 * t + 3; edge++) {
          const beyond = this.across(edge, waiting);
          if (beyond < 0 || this.surface.isCrease[edge] || admits?.(edge, beyond, seed, mark) === false) continue;
          this.marks[beyond] = mark;
          part.push(beyond);
        }
      }
      yield part;
    }
  }

  /** In the flattened triangles. */
  distance(corner: number, other: number): number {
    const { uvs } = this;
    return Math.sqrt((uvs[2 * corner] - uvs[2 * other]) ** 2 + (uvs[2 * corner + 1] - uvs[2 * other + 1]) ** 2);
  }

  /** All but the smaller triangle at each crease whose two sides a texel would lie on. */
  withoutClosedCreases(triangles: readonly number[]): number[] {
    const { twins, isCrease, areas } = this.surface;
    const mark = this.mark(triangles);
    const givesWay = (t: number, edge: number): boolean => {
      const other = isCrease[edge] ? this.across(edge, mark) : -1;
      if (other < 0 || (areas[t] - areas[other] || t - other) > 0) return false;
      return this.distance(edge, nextCorner(twins[edge])) + this.distance(nextCorner(edge), twins[edge]) < 1;
    };
    return triangles.filter((t) => !givesWay(t, 3 * t) && !givesWay(t, 3 * t + 1) && !givesWay(t, 3 * t + 2));
  }

  /** Adds flattened triangles that hang together, as one chart if that is sound. */
  *add(triangles: readonly number[]): Steps {
    const { surface, boxUvs } = this;
    const [width, height] = this.fitBox(triangles);
    const fill = areaOf(surface, triangles) / (width * height);
    const isSparse = triangles.length > 1 && fill < MIN_FILL && width * height > LARGE_BOX;
    const isTooLong = width > this.maxLength && height < width / 4;
    if (isSparse || (triangles.length > 2 && (isTooLong || hasOverlap(boxUvs, triangles, width, height)))) {
      for (const half of bisect(surface, triangles)) for (const part of this.parts(half)) yield* this.add(part);
      return;
    }
    const holes = fill < 0.9 && height > 10 ? findHoles(boxUvs, triangles, width, height) : null;
    const [seed] = triangles;
    const facing = [0, 1, 2].map((axis) => surface.facings[3 * seed + axis]);
    const axis = [1, 2].reduce((best, i) => (Math.abs(facing[i]) > Math.abs(facing[best]) ? i : best), 0);
    const [x, y, z] = surface.corners.subarray(9 * seed, 9 * seed + 3);
    this.push(triangles, { width, height, holes, anchor: [x, y, z, facing[axis] < 0 ? axis + 3 : axis] });
    yield;
  }

  /** Triangles that draw nothing share a texel, away from all that do. */
  addDegenerate(triangles: readonly number[]): void {
    for (const t of triangles) this.boxUvs.fill(0.5, 6 * t, 6 * t + 6);
    this.push(triangles, { width: 0, height: 0, holes: null, anchor: [0, 0, 0, 6] });
  }

  finish(): ChartList {
    const count = this.chartOf.reduce((sum, chart) => sum + Number(chart >= 0), 0);
    const [ids, chartOf, uvs] = [new Uint32Array(count), new Uint32Array(count), new Float32Array(6 * count)];
    for (let t = 0, at = 0; at < count; t++) {
      if (this.chartOf[t] < 0) continue;
      ids[at] = this.surface.ids[t];
      chartOf[at] = this.chartOf[t];
      for (let i = 0; i < 6; i++) uvs[6 * at + i] = this.boxUvs[6 * t + i];
      at++;
    }
    return { charts: this.charts, ids, chartOf, uvs };
  }

  private push(triangles: readonly number[], chart: Chart): void {
    for (const t of triangles) this.chartOf[t] = this.charts.length;
    this.charts.push(chart);
  }

  /** Finds a small box, along the longest edge of the outline or at one of a few angles, and writes `boxUvs`. */
  private fitBox(triangles: readonly number[]): [width: number, height: number] {
    const { uvs, boxUvs } = this;
    const { twins } = this.surface;
    const mark = this.mark(triangles);
    const outline: number[] = [];
    let [longest, angle] = [0, 0];
    for (const t of triangles) {
      for (let edge = 3 * t; edge < 3 * t + 3; edge++) {
        const next = nextCorner(edge);
        if (this.across(edge, mark) >= 0 && this.distance(edge, nextCorner(twins[edge])) === 0) continue;
        outline.push(edge, next);
        if (this.distance(edge, next) <= longest) continue;
        longest = this.distance(edge, next);
        angle = Math.atan2(uvs[2 * next + 1] - uvs[2 * edge + 1], uvs[2 * next] - uvs[2 * edge]);
      }
    }
    let best = boxAlong(uvs, outline, angle);
    for (let i = 1; i < TRIED_ANGLES && outline.length > 6 && best.width + best.height > 3; i++) {
      const box = boxAlong(uvs, outline, angle + (i * Math.PI) / 2 / TRIED_ANGLES);
      if (box.width * box.height < 0.97 * best.width * best.height) best = box;
    }
    const { cos, sin, left, top, width, height } = best;
    const swap = Number(height > width);
    const share = (value: number, whole: number): number => (value > 0 ? Math.min(value / whole, 1) : 0);
    for (const t of triangles) {
      for (let at = 6 * t; at < 6 * t + 6; at += 2) {
        boxUvs[at + swap] = share(cos * uvs[at] + sin * uvs[at + 1] - left, width);
        boxUvs[at + 1 - swap] = share(cos * uvs[at + 1] - sin * uvs[at] - top, height);
      }
    }
    return swap ? [height, width] : [width, height];
  }
}

type Box = Record<"cos" | "sin" | "left" | "top" | "width" | "height", number>;

function boxAlong(uvs: Float32Array, corners: number[], angle: number): Box {
  const cos = Math.cos(angle), sin = Math.sin(angle); // prettier-ignore
  let left = Infinity, right = -Infinity, top = Infinity, bottom = -Infinity; // prettier-ignore
  for (const corner of corners) {
    const u = cos * uvs[2 * corner] + sin * uvs[2 * corner + 1];
    const v = cos * uvs[2 * corner + 1] - sin * uvs[2 * corner];
    left = Math.min(left, u);
    right = Math.max(right, u);
    top = Math.min(top, v);
    bottom = Math.max(bottom, v);
  }
  return { cos, sin, left, top, width: right - left, height: bottom - top };
}
