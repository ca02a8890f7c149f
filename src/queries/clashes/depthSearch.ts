import type { Steps } from "../../device/cpu/steps.js";
import { heightOf, Side, sideOf, splitPolygon, type PlaneEquation, type Polygon } from "../clipping/polygons.js";
import {
  boundCell,
  centerOf,
  halvingPlane,
  normalOf,
  planeThrough,
  sideOfCell,
  splitCell,
  splitFaces,
} from "./cells.js";
import type { Cell, Face, Point } from "./cells.js";
import { boundDepth, distanceTo, findBisector } from "./depthBound.js";
import { MaxHeap } from "./maxHeap.js";
import type { Nearest, PartWalk } from "./partWalk.js";

/** With more triangles in a cell, they are left in the BVH. */
const MAX_LISTED = 256;
/** With more, a cell is halved, since a triangle's plane would cut too many of the others. */
const MAX_PARTITIONED = 64;
/** The share of the depth to which it is found, and that of the tolerance to which a clash is decided. */
const DEPTH_PRECISION = 2 ** -7;
const TOLERANCE_PRECISION = 2 ** -10;
/** Once there is a clash, this many more cells are searched for a deeper point. */
const MAX_REFINEMENTS = 1024;
/** Every so many levels a cell is halved in any case, so that it shrinks. */
const HALVING_PERIOD = 4;
const CELLS_PER_STEP = 32;

/** The part of a triangle that is in a cell. */
interface Facet extends Face {
  readonly slot: number;
}

/** What a cell holds of one part: these facets, none if it is all inside, or null if there are too many to list. */
type Contents = readonly Facet[] | null;

const INSIDE: Contents = [];

interface Task {
  readonly cell: Cell;
  readonly contents: Contents[];
  /** No point of the cell is deeper. */
  readonly bound: number;
  readonly level: number;
}

/**
 * Finds the deepest point that two parts share, by branch and bound. Its depth is the sum of its distances from their
 * surfaces. Space is cut by the planes of their triangles, so faces that lie on each other are no special case, until
 * each cell is outside one part or inside both. A triangle that bounds no solid becomes a flat cell.
 */
export class DepthSearch {
  /** Null unless some point is deeper than the tolerance. */
  point: Point | null = null;
  /** That of the point, or else the tolerance. */
  depth: number;
  private readonly tasks = new MaxHeap<Task>();

  /** @param slack Points that are no farther from a plane lie in it. */
  constructor(
    private readonly walks: readonly PartWalk[],
    tolerance: number,
    private readonly slack: number,
  ) {
    this.depth = tolerance;
  }

  /** Only cells whose bound is greater are worth a look. */
  private get limit(): number {
    return this.depth * (1 + (this.point ? DEPTH_PRECISION : TOLERANCE_PRECISION));
  }

  *run(root: Cell): Steps {
    const { tasks } = this;
    tasks.push({ cell: root, contents: [null, null], bound: Infinity, level: 0 });
    for (let count = 1, left = MAX_REFINEMENTS; left > 0; count++) {
      const task = tasks.pop();
      if (!task || task.bound <= this.limit) return;
      if (this.classify(task)) this.refine(task);
      if (this.point) left--;
      if (count % CELLS_PER_STEP === 0) yield;
    }
  }

  /** Brings the contents up to date. Returns false if the cell is outside either part. */
  private classify(task: Task): boolean {
    const { cell, contents } = task;
    // Those that are known to be empty go first, since they may spare the listing.
    for (let pass = 0; pass < 2; pass++) {
      for (let side = 0; side < 2; side++) {
        if (pass > 0) contents[side] ??= this.listFacets(task, side);
        if (contents[side] === INSIDE || contents[side]?.length !== 0) continue;
        if (!this.walks[side].mayContain(centerOf(cell))) return false;
        contents[side] = INSIDE;
      }
    }
    return true;
  }

  private listFacets(task: Task, side: number): Contents {
    const { cell } = task;
    const { slack } = this;
    const facets: Facet[] = [];
    const onRim: Facet[] = [];
    const walls = cell.length > 1 ? cell : [];
    // No halving thins out the triangles around one vertex.
    const most = MAX_LISTED * 2 ** Math.max(0, task.level / 8 - 2);
    const isCrowded = this.walks[side].visitBox(boundCell(cell), (triangle, slot) => {
      let corners: Polygon = triangle;
      let list = facets;
      for (const { plane } of walls) {
        const where = sideOf(corners, 3, plane, slack);
        if (where === Side.Above) return false;
        if (where === Side.On) list = onRim;
        if (where === Side.Both) [corners] = splitPolygon(corners, 3, plane, slack);
      }
      const normal = normalOf(triangle);
      if (normal[0] || normal[1] || normal[2]) list.push({ corners, plane: planeThrough(triangle, normal), slot });
      return facets.length > most;
    });
    if (isCrowded) return null;
    this.addSheets(task, side, onRim, task.bound);
    return cell.length === 1 ? this.keepCrossing(facets, cell[0]) : facets;
  }

  private refine(task: Task): void {
    const { cell, contents, level } = task;
    const [a, b] = contents;
    const isCrowded = !a || !b;
    const isShared = a === INSIDE && b === INSIDE;
    let { bound } = task;
    let plane: PlaneEquation | null = null;
    // Parts that only touch seldom get here, which spares them the searches for nearest triangles.
    if (isShared || isCrowded || this.point) {
      const center = centerOf(cell);
      const near = this.walks.map((walk) => walk.findNearest(center));
      if (!this.tryPoint(center, near) && isShared) return;
      const { bound: own, corner } = boundDepth(cell, near[0].corners, near[1].corners);
      if ((bound = Math.min(bound, own)) <= this.limit) return;
      if (isShared) {
        const far = this.walks.map((walk) => walk.findNearest(corner));
        if (!this.tryPoint(corner, far) || bound <= this.limit) return;
        const excess = (side: number): number => distanceTo(near[side].corners, corner, 0) - far[side].distance;
        const side = +(excess(1) > excess(0));
        if ((level + 1) % HALVING_PERIOD)
          plane = findBisector(center, near[side].corners, corner, far[side].corners, this.slack);
      }
    }
    if (
      !isShared &&
      !isCrowded &&
      (level % 2 || Math.min(a.length || Infinity, b.length || Infinity) <= MAX_PARTITIONED)
    ) {
      return this.partition(task, a.length > 0 && (a.length <= b.length || b.length === 0) ? 0 : 1, bound);
    }
    if (!plane || sideOfCell(cell, plane, this.slack) !== Side.Both) plane = halvingPlane(cell);
    if (sideOfCell(cell, plane, this.slack) === Side.Both) this.split(task, plane, bound);
  }

  /** Splits a cell by the plane of one of a part's facets. */
  private partition(task: Task, side: number, bound: number): void {
    const { cell, contents, level } = task;
    const facets = contents[side]!;
    // A fixed order would peel a curved surface one triangle at a time.
    const chosen = facets[(Math.imul(level + facets.length, 0x9e3779b1) >>> 8) % facets.length];
    if (sideOfCell(cell, chosen.plane, this.slack) === Side.Both) return this.split(task, chosen.plane, bound);
    this.addSheets(task, side, [chosen], bound);
    contents[side] = facets.filter((facet) => facet !== chosen);
    this.tasks.push({ cell, contents, bound, level });
  }

  private split(task: Task, plane: PlaneEquation, bound: number): void {
    const { cell, contents, level } = task;
    const [a, b] = contents.map((facets, side) => {
      if (!facets || facets === INSIDE) return [facets, facets];
      const inPlane: Facet[] = [];
      const halves = splitFaces(facets, plane, this.slack, inPlane);
      this.addSheets(task, side, inPlane, bound);
      return halves;
    });
    splitCell(cell, plane, this.slack).forEach((half, i) =>
      this.tasks.push({ cell: half, contents: [a[i], b[i]], bound, level: level + 1 }),
    );
  }

  /** Makes flat cells of those facets that no solid cell will stand for, as they leave the lists. */
  private addSheets({ cell, contents, level }: Task, side: number, facets: readonly Facet[], bound: number): void {
    if (cell.length === 1) return;
    for (const facet of facets) {
      if (!this.walks[side].isSheet(facet.slot)) continue;
      const others = contents[1 - side];
      const crossing = others?.length ? this.keepCrossing(others, facet) : others;
      this.tasks.push({ cell: [facet], contents: side ? [crossing, INSIDE] : [INSIDE, crossing], bound, level });
    }
  }

  /** Those of the facets that may divide a flat cell. */
  private keepCrossing(facets: readonly Facet[], flat: Face): Facet[] {
    const { slack } = this;
    const reaches = (corners: Polygon, sign: number): boolean =>
      corners.some((_, at) => at % 3 === 0 && sign * heightOf(flat.plane, corners, at) >= -slack);
    return facets.filter(
      ({ corners, plane }) =>
        sideOf(flat.corners, 3, plane, slack) === Side.Both && reaches(corners, 1) && reaches(corners, -1),
    );
  }

  /** Keeps the point if it is the deepest. Returns false if it would be, but turns out to be outside a part. */
  private tryPoint(point: Point, near: readonly Nearest[]): boolean {
    const { slack } = this;
    const depth = near[0].distance + near[1].distance;
    if (!(depth > this.depth + (this.point ? slack : 0))) return true;
    if (!this.walks.every((walk, side) => near[side].distance <= 2 * slack || walk.contains(point))) return false;
    this.point = point;
    this.depth = depth;
    return true;
  }
}
