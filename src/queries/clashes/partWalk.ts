import { SahTrees } from "../../accel/sahTrees.js";
import { transformTriangle } from "../../bvh/primitives.js";
import { noTree } from "../../bvh/treeWalk.js";
import type { Shape } from "../../scene/shape.js";
import { Clipper } from "../clipping/clipper.js";
import type { Polygon } from "../clipping/polygons.js";
import { isInsideShape } from "../inside.js";
import type { Picker } from "../picker.js";
import { TrianglePoint } from "../pointTriangle.js";
import { SceneWalk } from "../sceneWalk.js";
import { SweptRegion } from "../sweptRegion.js";
import { F32_ERROR, F64_ERROR, MAX_SLACK } from "../tolerance.js";
import { normalOf, type Point } from "./cells.js";
import type { Part } from "./parts.js";

/**
 * Half of a Fibonacci sphere, for 16 rays of which all but one must find a point inside. Parts that are split by material
 * are open shells: by a looser vote, a bearing's race would hold its balls and a car's paint its seats.
 */
const DIRECTIONS = /* @__PURE__ */ Array.from({ length: 8 }, (_, i) => {
  const [y, turn] = [(i + 0.5) / 8, 0.4 + i * Math.PI * (3 - Math.sqrt(5))];
  return [Math.sqrt(1 - y * y) * Math.cos(turn), y, Math.sqrt(1 - y * y) * Math.sin(turn)];
});
const FEW_DIRECTIONS = /* @__PURE__ */ DIRECTIONS.filter((_, i) => i % 3 === 0);

/** The triangle of a part that is nearest to a point. */
export interface Nearest {
  /** Infinite if the part has none. */
  distance: number;
  corners: Float64Array;
}

const nearest = /* @__PURE__ */ new TrianglePoint();

/** A walk that stays at one part, and answers for points around an origin that a pair of parts shares. */
export class PartWalk extends SceneWalk {
  part!: Part;
  shape!: Shape;
  /** How far f32 can have moved the part's surface. */
  rounding: number = NaN;
  /** Without `this` in its type, so that the class can be passed as a `SceneWalk`. */
  declare protected onShape: ((walk: SceneWalk) => void) | null;
  private origin: Point = [0, 0, 0];
  private readonly box = new SweptRegion();

  /** @param sheets By the revision of a tree and then by slot: whether a triangle bounds no solid. Walks may share it. */
  constructor(
    picker: Picker,
    private readonly sheets: Map<number, Map<number, boolean>>,
  ) {
    super(picker);
  }

  /** Returns false if the part has gone, or has no area. */
  enter(part: Part): boolean {
    const { entry, matrix: m, roundedShift } = (this.part = part);
    const { source, mesh, slot } = (this.entry = entry);
    if (this.picker.model.entries[slot] !== entry || !source.shape?.data.isReadable) return false;
    this.shape = this.surface.shape = source.shape;
    this.surface.mesh = mesh;
    this.surface.thinIndex = part.thinIndex;
    this.needsFaces = part.needsFaces;
    this.tree = noTree;
    this.clipper = null;
    const { bounds } = this.shape;
    let [size, shift] = [0, roundedShift];
    for (let i = 0; i < 3; i++) {
      const scale = Math.abs(m[4 * i]) + Math.abs(m[4 * i + 1]) + Math.abs(m[4 * i + 2]);
      size += (scale * (bounds[3 + i] - bounds[i])) / 2;
      shift += (scale * Math.abs(bounds[3 + i] + bounds[i])) / 2;
    }
    // As for touching: where f32 is coarse, only the roundings that are known to have happened are allowed for.
    this.rounding = F32_ERROR * (4 * size + shift) + Math.min(3 * F32_ERROR * shift, MAX_SLACK);
    this.rounding += F64_ERROR * (Math.abs(m[12]) + Math.abs(m[13]) + Math.abs(m[14]));
    return this.setOrigin([m[12], m[13], m[14]]);
  }

  /** Needed before any question about triangles. */
  loadTree(): void {
    this.tree = SahTrees.of(this.picker.trees).forQuery(this.shape);
  }

  /** Points count from here from now on, and `frame` is placed around it. */
  setOrigin(origin: Point): boolean {
    this.origin = origin;
    return this.moveTo([0, 0, 0]);
  }

  /** Returns to the origin, as a walk of two trees needs. */
  rest(isClipped: boolean): void {
    this.moveTo([0, 0, 0]);
    if (isClipped) this.clipper = new Clipper(this, this.world);
  }

  contains(point: Point, directions: number[][] = DIRECTIONS): boolean {
    this.moveTo(point);
    return isInsideShape(this, directions, 2 * directions.length - 1);
  }

  /** Quicker, and true wherever `contains` is. */
  mayContain(point: Point): boolean {
    return this.contains(point, FEW_DIRECTIONS);
  }

  findNearest(point: Point): Nearest {
    let slot = -1;
    this.moveTo(point);
    this.search(this.ball, Number.MAX_VALUE, () => {
      if (!nearest.find(this.corners, this.tMax)) return;
      slot = this.leafSlot;
      this.tMax = nearest.distance;
    });
    const corners = new Float64Array(9);
    if (slot < 0) return { distance: Infinity, corners };
    transformTriangle(this.tree!, slot, this.frame.matrix, corners);
    for (let i = 0; i < 9; i++) corners[i] += point[i % 3];
    return { distance: Math.sqrt(this.tMax), corners };
  }

  /** Shows `visit` at least the triangles that meet a box, until it returns true. Returns whether it did. */
  visitBox(box: readonly number[], visit: (triangle: Polygon, slot: number) => boolean): boolean {
    const { halfAxes } = this.box;
    for (let i = 0; i < 3; i++) halfAxes[4 * i] = (box[3 + i] - box[i]) / 2;
    const x = box[0] + halfAxes[0], y = box[1] + halfAxes[4], z = box[2] + halfAxes[8]; // prettier-ignore
    this.moveTo([x, y, z]);
    this.search(this.box, 0, ({ corners: p, leafSlot }) => {
      const triangle = [p[0] + x, p[1] + y, p[2] + z, p[3] + x, p[4] + y, p[5] + z, p[6] + x, p[7] + y, p[8] + z];
      if (visit(triangle, leafSlot)) this.stop();
    });
    return this.tMax < 0;
  }

  /** Whether the part has no inside on either side of a triangle. */
  isSheet(slot: number): boolean {
    const { revision } = this.tree!;
    let known = this.sheets.get(revision);
    if (!known) this.sheets.set(revision, (known = new Map()));
    if (!known.has(slot)) {
      this.moveTo([0, 0, 0]);
      const { corners: p } = this;
      transformTriangle(this.tree!, slot, this.frame.matrix, p);
      const normal = normalOf(p);
      const beside = (step: number): Point => [0, 1, 2].map((i) => (p[i] + p[3 + i] + p[6 + i]) / 3 + step * normal[i]);
      const points = [beside(this.rounding), beside(-this.rounding)];
      known.set(slot, !points.some((point) => this.contains(point)));
    }
    return known.get(slot)!;
  }

  private moveTo(point: Point): boolean {
    const { origin } = this;
    this.clipper = null;
    this.world.setOrigin(origin[0] + point[0], origin[1] + point[1], origin[2] + point[2]);
    return this.enterMatrix(this.part.matrix);
  }

  private search(region: SceneWalk["region"], limit: number, visit: (walk: this) => void): void {
    (this.region = region).enter(this.frame);
    this.tMax = limit;
    this.visitTriangles(visit);
  }
}
