import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { Verdict, walkRay, type Crossing } from "../device/cpu/walkRay.js";
import { RayFlags } from "../dxr/enums.js";
import type { Shape } from "../scene/shape.js";
import { materialOf } from "../scene/meshSource.js";
import { isClipped, measureNearMiss, passesTrianglePredicate, touchesAnEnd } from "./hitFilters.js";
import type { BoxRay } from "../accel/boxTree.js";
import type { LocalRay } from "../accel/localRay.js";
import { QueryKind } from "./query.js";
import { ShapeScanner } from "./scanShape.js";
import { SceneTraversal } from "./sceneTraversal.js";
import { F32_ERROR, MAX_SLACK, Tolerance } from "./tolerance.js";

/** Distances with a smaller relative difference are a tie: they differ only by the rounding of doubles. */
export const TIE = 2 ** -43;
/** The widest near miss, as a fraction of the mesh's size. It must be less than the padding of the mesh's box. */
const EDGE_ROOM = 2 ** -13;
/** A near miss ranks this many times its gap farther away, so that it loses to a true hit next to it. */
export const NEAR_MISS_PENALTY = 256;
export const CULL_FACES = RayFlags.CullBackFacingTriangles | RayFlags.CullFrontFacingTriangles;

// Nested queries can share these, since no callback runs while they are in use.
const tolerance = new Tolerance();
const point = new Vector3();

/** How far from a mesh's triangles to look for near misses, in its units. The triangle decides whether one counts. */
export function nearMissRoom(bounds: Float64Array, ray: LocalRay): number {
  const size = bounds[3] - bounds[0] + (bounds[4] - bounds[1]) + (bounds[5] - bounds[2]);
  const reach = Math.abs(bounds[0]) + Math.abs(bounds[1]) + Math.abs(bounds[2]) + size;
  const rounding = 4 * F32_ERROR * (2 * reach + ray.shift * ray.scale);
  return Math.min(rounding, MAX_SLACK * ray.scale, size * EDGE_ROOM);
}

/** The bottom level of a ray's traversal: finds the best hit on the triangles of each shape. */
export abstract class ShapeSearch extends SceneTraversal {
  abstract override readonly worldProbe: BoxRay;
  /** In the space of the current mesh or thin instance. */
  protected ray!: BoxRay;
  /** The best hit's `t`, with the penalty if it is a near miss. */
  protected bestRank: number = NaN;
  protected bestOrder: number = 0;

  private readonly scanner = new ShapeScanner();
  /** Origin, tMin, direction, tMax, tolerance. */
  protected readonly numbers = new Float64Array(9);
  private readonly onCrossing = (crossing: Crossing): Verdict => this.judge(crossing);
  /** The least rank that a near miss on the shape may have. Negative during the second walk, which is for those alone. */
  protected nearMissAt: number = NaN;

  /** That of `surface`. */
  protected get material(): Material | null {
    const { mesh } = this.entry!.source;
    return materialOf(mesh, mesh.subMeshes[this.surface.shape!.parts[this.surface.partIndex].subMeshIndex]);
  }

  /** Forgets the best hit. */
  protected restart(): void {
    this.best.mesh = null;
    this.bestRank = Infinity;
    this.tMax = this.query.length;
  }

  protected visitShape(shape: Shape): void {
    const { numbers, ray } = this;
    const { bounds } = shape;
    if (!ray.meetsBounds(bounds)) return;
    numbers[0] = ray.originX;
    numbers[1] = ray.originY;
    numbers[2] = ray.originZ;
    numbers[3] = this.query.start;
    numbers[4] = ray.directionX;
    numbers[5] = ray.directionY;
    numbers[6] = ray.directionZ;
    numbers[7] = this.tMax;
    numbers[8] = nearMissRoom(bounds, ray);
    const tree = this.picker.trees.forRay(shape);
    this.nearMissAt = Infinity;
    do {
      if (tree) this.steps += walkRay(tree, numbers, this.onCrossing);
      else this.scanner.scan(shape, numbers, this.onCrossing);
    } while (!this.isStale && this.turnsToNearMisses());
  }

  /** Whether a second walk is due. Most near misses are beside a true hit on the next triangle, and need not be measured. */
  protected turnsToNearMisses(): boolean {
    const isDue = this.nearMissAt >= 0 && this.nearMissAt < this.bestRank && this.tMax >= 0;
    this.nearMissAt = -1;
    return isDue;
  }

  /** Whether something at `rank` on that mesh comes before the best hit; undefined for a tie within one mesh. */
  protected beats(rank: number, order: number): boolean | undefined {
    if (rank < this.bestRank * (1 - TIE)) return true;
    if (rank > this.bestRank * (1 + TIE)) return false;
    return order === this.bestOrder ? undefined : order < this.bestOrder;
  }

  /** Whether `surface` comes before the best hit. Ties go as in stock: to the first mesh, thin instance, submesh and face. */
  protected isBetter(rank: number): boolean {
    const { surface, best } = this;
    return (
      this.beats(rank, this.entry!.order) ??
      (surface.thinIndex - best.thinIndex || surface.partIndex - best.partIndex || surface.triangle - best.triangle) < 0
    );
  }

  protected lead(rank: number, order: number): void {
    this.bestRank = rank;
    this.bestOrder = order;
    this.tMax = this.query.acceptsAnyHit ? -1 : Math.min(this.query.length, rank * (1 + TIE));
  }

  protected judge(crossing: Crossing): Verdict {
    const { surface, best, query, ray } = this;
    const { order, source } = this.entry!;
    if (source.isTiled && !this.checkPart(crossing.geometryIndex)) return Verdict.Stop;
    surface.t = Math.min(crossing.t, query.length);
    surface.u = crossing.u;
    surface.v = crossing.v;
    surface.partIndex = crossing.geometryIndex;
    surface.triangle = crossing.primitiveIndex;
    if (crossing.isNearMiss !== this.nearMissAt < 0) {
      if (crossing.isNearMiss) {
        this.nearMissAt = Math.min(this.nearMissAt, surface.t + (NEAR_MISS_PENALTY * this.numbers[8]) / ray.speed);
      }
      return Verdict.Reject;
    }
    const isOcclusion = query.kind === QueryKind.Occlusion;
    let rank = surface.t;
    if (isOcclusion || crossing.isNearMiss) {
      tolerance.setTriangle(crossing.walk.tree, crossing.slot, this.entry!, surface.thinIndex);
      if (isOcclusion && touchesAnEnd(surface, this.worldProbe, tolerance)) return Verdict.Reject;
      if (crossing.isNearMiss)
        rank += (NEAR_MISS_PENALTY * measureNearMiss(crossing, ray, tolerance)) / this.worldProbe.speed;
      if (rank === Infinity) return Verdict.Reject;
    }
    if (!this.isBetter(rank) || !this.passesFilters(crossing.isClockwise)) return Verdict.Reject;
    best.copy(surface);
    this.lead(rank, order);
    crossing.t = this.tMax;
    return this.tMax < 0 ? Verdict.Stop : Verdict.Accept;
  }

  protected passesFilters(isClockwise: boolean): boolean {
    const { surface, query, ray } = this;
    const { source } = this.entry!;
    if (!query.isPick && !surface.shape!.parts[surface.partIndex].hasFaces) return false;
    if (query.flags & CULL_FACES) {
      const isFront = isClockwise !== source.isCounterclockwise;
      if (query.flags & (isFront ? RayFlags.CullFrontFacingTriangles : RayFlags.CullBackFacingTriangles)) return false;
    }
    if (query.clipPlanes && isClipped(source.mesh.getScene(), this.material, this.worldProbe.pointAt(surface.t, point)))
      return false;
    if (
      query.alphaTest &&
      !(query.flags & RayFlags.ForceOpaque) &&
      this.picker.cutOuts.isCutOut(surface, this.material)
    )
      return false;
    return !query.trianglePredicate || passesTrianglePredicate(surface, ray, query);
  }
}
