import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { SahTrees } from "../../accel/sahTrees.js";
import { SegmentReader } from "../../scene/lines.js";
import type { Shape } from "../../scene/shape.js";
import { FillMode, isLines } from "../../scene/topology.js";
import type { Picker } from "../picker.js";
import { describeSurface } from "../pickingInfo.js";
import type { QueryOptions } from "../queryOptions.js";
import { FaceWalk, type FaceSearch } from "../selection/faceWalk.js";
import type { Rectangle, Screen } from "../selection/screen.js";
import { Place, type LocalVolume } from "../selection/volume.js";
import { Creases } from "./creases.js";
import type { Sight } from "./sight.js";
import type { SnapInfo } from "./snap.js";

/** In pixels. Of two things whose distances differ by less, the one in front wins. */
const TIE = 2 ** -10;

/** What a snap is after. */
export interface SnapRequest {
  readonly screen: Screen;
  /** The part of the viewport that is in reach. */
  readonly rectangle: Rectangle;
  readonly x: number;
  readonly y: number;
  readonly radius: number;
  /** Null to find a vertex, and not an edge. */
  readonly creaseAngle: number | null;
}

/** Finds the vertex or edge that is nearest to a point on screen. Near boxes go first, and each find narrows the search. */
export class SnapWalk extends FaceWalk {
  /** The best so far. */
  found: SnapInfo | null = null;
  /** The distance on screen, and the depth, that a candidate must beat. */
  private reach: number;
  private foundDepth: number = Infinity;
  /** The x, y and depth of the current candidate, and then its distance. */
  private readonly candidate = [NaN, NaN, NaN, NaN];
  private patience: number = 0;
  private readonly creases: Creases | null;
  private readonly segments = new SegmentReader();

  private readonly nearer: FaceSearch = {
    rank: (place, local, boxes, at) => this.rankInstances(place, local, boxes, at),
    visit: (place, partIndex, index) => {
      if (!(place & Place.Missed)) this.visitFace(place, partIndex, index);
      return this.tMax < 0;
    },
  };

  /** @param sight Null if nothing is hidden. */
  constructor(
    picker: Picker,
    private readonly request: SnapRequest,
    options: QueryOptions,
    private readonly sight: Sight | null,
  ) {
    const { screen, rectangle, radius, creaseAngle } = request;
    super(picker, { planes: screen.frustum(rectangle), screen, lasso: null }, options);
    this.reach = radius;
    this.creases = creaseAngle ? new Creases(creaseAngle) : null;
  }

  /** Returns false if it has given up, after turning down `patience` candidates. It can then be asked again. */
  find(patience: number): boolean {
    this.patience = patience;
    this.run();
    return this.tMax >= 0;
  }

  /** Boxes at the pointer get ranks below 1, front ones first. The others go by their distance. */
  rankInstances(place: number, local: LocalVolume, boxes: Float64Array, at: number): number {
    if (place & Place.Missed) return Infinity;
    if (!local.projectBox(boxes, at)) return 0;
    const { x, y } = this.request;
    const { rectangle: r, nearest } = local;
    const gap = Math.sqrt(Math.max(r[0] - x, x - r[2], 0) ** 2 + Math.max(r[1] - y, y - r[3], 0) ** 2);
    if (gap > this.reach + TIE || this.sight?.hidesBox(r, nearest)) return Infinity;
    return gap > 0 ? 1 + gap : 0.5 + Math.atan(nearest) / Math.PI;
  }

  protected visitShape(shape: Shape): void {
    // Points have no edges.
    if (this.request.creaseAngle !== null && shape.parts.every(({ topology }) => topology === FillMode.PointList))
      return;
    this.search(shape, this.nearer);
  }

  private visitFace(place: number, partIndex: number, index: number): void {
    const { surface } = this;
    const shape = surface.shape!;
    const wantsEdges = this.request.creaseAngle !== null;
    surface.partIndex = partIndex;
    surface.triangle = index;
    if (isLines(shape.parts[partIndex].topology)) {
      const { a, b } = this.segments.enter(shape, partIndex).locate(index);
      if (wantsEdges === (a !== b)) this.consider(place, a, b);
      else if (!wantsEdges) for (const vertex of [a, b]) this.consider(place, vertex, vertex);
      return;
    }
    for (let corner = 0; corner < 3; corner++) {
      const a = shape.vertexOf(partIndex, index, corner);
      this.consider(place, a, wantsEdges ? shape.vertexOf(partIndex, index, (corner + 1) % 3) : a);
    }
  }

  /** Keeps the edge between two vertices of `surface`, or the vertex if they are the same, if it is the best so far. */
  private consider(place: number, a: number, b: number): void {
    const { local, surface, candidate } = this;
    const shape = surface.shape!;
    const { positions: p, stride } = shape.vertices;
    const i = a * stride, j = b * stride; // prettier-ignore
    const corners = a === b ? [p[i], p[i + 1], p[i + 2]] : [p[i], p[i + 1], p[i + 2], p[j], p[j + 1], p[j + 2]];
    if (local.placePolygon(corners, place) & Place.Missed) return;
    this.findNearest();
    const [x, y, depth, distance] = candidate;
    if (!(distance <= Math.min(this.reach + TIE, this.request.radius))) return;
    if (distance > this.reach - TIE && depth >= this.foundDepth) return;
    // A wireframe draws every edge, and lines have no faces either.
    if (this.creases && shape.parts[surface.partIndex].hasFaces) {
      const tree = SahTrees.of(this.picker.trees).forQuery(shape);
      if (!this.creases.has(tree, surface.partIndex, i, j, this.frame.matrix)) return this.losePatience();
    }
    if (this.sight?.hidesPoint(x, y, depth)) return this.losePatience();
    this.reach = distance;
    this.foundDepth = depth;
    this.found = this.describe(this.request.creaseAngle === null ? [a] : [a, b], corners);
  }

  /** Makes `candidate` the point nearest to the pointer of what `placePolygon` has left of a segment. */
  private findNearest(): void {
    const { local, candidate } = this;
    local.project();
    const { projected, depths, cornerCount } = local;
    const { x, y } = this.request;
    candidate[3] = Infinity;
    for (let to = 0, from = cornerCount - 1; to < cornerCount; from = to++) {
      const fromX = projected[2 * from], fromY = projected[2 * from + 1]; // prettier-ignore
      const dx = projected[2 * to] - fromX, dy = projected[2 * to + 1] - fromY; // prettier-ignore
      const length = dx * dx + dy * dy;
      // An edge that is seen end on counts by its front.
      const along = length > TIE * TIE ? ((x - fromX) * dx + (y - fromY) * dy) / length : +(depths[to] < depths[from]);
      const share = Math.min(Math.max(along, 0), 1);
      const distance = Math.sqrt((fromX + share * dx - x) ** 2 + (fromY + share * dy - y) ** 2);
      const depth = depths[from] + share * (depths[to] - depths[from]);
      if (!(distance < candidate[3] - TIE || (distance < candidate[3] + TIE && depth < candidate[2]))) continue;
      candidate[0] = fromX + share * dx;
      candidate[1] = fromY + share * dy;
      candidate[2] = depth;
      candidate[3] = distance;
    }
  }

  private losePatience(): void {
    if (--this.patience < 0) this.tMax = -1;
  }

  private describe(vertexIds: number[], corners: number[]): SnapInfo {
    const { surface, candidate } = this;
    const m = this.frame.matrix;
    const vertices = vertexIds.map((_, i) => {
      const [x, y, z] = corners.slice((3 * i) % corners.length);
      return Vector3.FromArray([0, 1, 2].map((axis) => x * m[axis] + y * m[4 + axis] + z * m[8 + axis] + m[12 + axis]));
    });
    const point = vertices[0].clone();
    if (vertices.length > 1) {
      const [seen, edge] = [new Vector3(), vertices[1].subtract(point)];
      this.request.screen.lineOfSight(candidate[0], candidate[1], candidate[2], new Vector3(), seen);
      // Back onto the edge, from which rounding has taken it.
      const share = seen.subtractInPlace(point).dot(edge) / edge.lengthSquared();
      edge.scaleAndAddToRef(share > 1 ? 1 : share > 0 ? share : 0, point);
    }
    const ids = new PickingInfo();
    describeSurface(surface, ids);
    const { thinInstanceIndex, faceId, subMeshId } = ids;
    const screenDistance = candidate[3];
    return { point, screenDistance, mesh: surface.mesh!, thinInstanceIndex, faceId, subMeshId, vertexIds, vertices };
  }
}
