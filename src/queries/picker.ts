import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import type { MeshPredicate, Ray, TrianglePickingPredicate } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3, type Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { RayFlags } from "../dxr/enums.js";
import { thicken } from "../math/matrices.js";
import type { ShapeTrees } from "../accel/shapeTrees.js";
import type { SceneModel } from "../scene/sceneModel.js";
import { CutOuts } from "./cutOuts.js";
import type { LineTracer } from "./lines/lineTracer.js";
import { TracedPickingInfo } from "./pickingInfo.js";
import { needsStockCode, PickTree } from "../accel/pickTree.js";
import { QueryKind, type CastOptions } from "./query.js";
import { CAST_OPTIONS } from "./queryOptions.js";
import { SceneSearch } from "./sceneSearch.js";
import type { SceneWalk } from "./sceneWalk.js";

const miss = new PickingInfo();
/** Added to a caller's plain `PickingInfo`. Changing its prototype instead would make V8 box its numbers. */
const tracedMethods = {
  getNormal: Object.getOwnPropertyDescriptor(TracedPickingInfo.prototype, "getNormal")!,
  getTextureCoordinates: Object.getOwnPropertyDescriptor(TracedPickingInfo.prototype, "getTextureCoordinates")!,
};
const direction = new Vector3();
/** The points of reused results, which a miss must set to null. */
const keptPoints = new WeakMap<PickingInfo, Vector3>();

/** Answers single rays, at once and on the CPU. */
export class Picker {
  readonly pickTree: PickTree;
  readonly cutOuts = new CutOuts();
  /** Null until its code has loaded. Until then lines and points are scanned. */
  lineTracer: LineTracer | null = null;
  /** The steps that the last search took. */
  lastSteps: number = 0;
  /** Searches in progress, spatial queries included. */
  depth: number = 0;
  /** The traversals of spatial queries, reused by depth. */
  readonly walks: SceneWalk[] = [];
  /** Searches that have begun, but wait for the BVHs. */
  private waitingCount: number = 0;
  /** The steps that searches may still take before more code is loaded. */
  private patience: number = 500;
  /** The searches of rays, reused by depth. */
  readonly searches: SceneSearch[] = [];

  constructor(
    readonly model: SceneModel,
    readonly trees: ShapeTrees,
  ) {
    this.pickTree = new PickTree(model);
  }

  /** True while the BVHs wait for world matrices, which is when a matrix's observer can pick. */
  get isRefreshing(): boolean {
    return this.model.transforms.isUpdating;
  }

  pick(
    ray: Ray,
    options: CastOptions,
    predicate?: MeshPredicate,
    fastCheck?: boolean,
    trianglePredicate?: TrianglePickingPredicate,
  ): PickingInfo {
    const search = this.begin(QueryKind.Pick, options, ray);
    try {
      search.query.fastCheck = fastCheck === true;
      this.run(search, predicate, trianglePredicate);
      return search.isHit ? search.describeHit() : new PickingInfo();
    } finally {
      this.end(search);
    }
  }

  multiPick(
    ray: Ray,
    options: CastOptions,
    predicate?: MeshPredicate,
    trianglePredicate?: TrianglePickingPredicate,
  ): PickingInfo[] {
    const search = this.begin(QueryKind.MultiPick, options, ray);
    try {
      this.run(search, predicate, trianglePredicate);
      return search.takeHits();
    } finally {
      this.end(search);
    }
  }

  castToRef(ray: Ray, result: PickingInfo, options: CastOptions | undefined): PickingInfo {
    const search = this.begin(QueryKind.Cast, options, ray);
    try {
      this.run(search);
      if (search.best.mesh) {
        if (result.getNormal === miss.getNormal) Object.defineProperties(result, tracedMethods);
        search.describeHit(result, result.pickedPoint ?? keptPoints.get(result));
      } else {
        if (result.pickedPoint) keptPoints.set(result, result.pickedPoint);
        copyHit(search.isHit ? search.describeHit() : miss, result);
      }
      result.ray = ray;
      return result;
    } finally {
      this.end(search);
    }
  }

  isOccluded(from: Vector3, to: Vector3, options: CastOptions | undefined): boolean {
    const search = this.begin(QueryKind.Occlusion, options, null);
    try {
      search.worldProbe.set(from, to.subtractToRef(from, direction));
      search.query.flags |= RayFlags.AcceptFirstHitAndEndSearch;
      this.run(search);
      return search.isHit;
    } finally {
      this.end(search);
    }
  }

  /** `mesh.intersects`, whose ray is in the mesh's space. Null if it is for stock code. */
  intersects(
    mesh: AbstractMesh,
    ray: Ray,
    trianglePredicate: TrianglePickingPredicate | undefined,
    world: Matrix | undefined,
    skipBoundingInfo: boolean | undefined,
  ): PickingInfo | null {
    const { model, pickTree } = this;
    const search = this.begin(QueryKind.Pick, undefined, ray);
    try {
      // For a thin instance Babylon passes a temporary matrix, which posing a skeleton may overwrite.
      if (world && skipBoundingInfo) world = world.clone();
      if (this.depth === 1) model.refreshGeometry();
      const entry = model.entryOf(mesh);
      if (!entry) return null;
      const { source } = entry;
      if (!source.isCurrentAt(0)) model.readSource(source);
      // Only the free pick functions give a matrix: they get what `scene.pick` would. Under a flat one, Babylon
      // has not been able to bring the ray into the mesh's space.
      if (world && (entry.options.excluded || mesh.isBlocked || thicken(world.m, 0))) return new PickingInfo();
      if (!(source.shape ?? source.lines) || needsStockCode(entry) || entry.options.excluded) return null;

      const hasInstances = mesh.hasThinInstances && !skipBoundingInfo;
      if (hasInstances && this.depth === 1) pickTree.refreshBounds(!!source.lines);
      const thinTree = hasInstances ? pickTree.thinTrees.get(entry.slot) : undefined;
      search.query.trianglePredicate = trianglePredicate ?? null;
      search.runInMeshSpace(entry, thinTree, !world);
      if (!search.isHit) return new PickingInfo();

      const info = search.describeHit();
      world ??= mesh.getWorldMatrix();
      const point = info.pickedPoint!;
      const offset = search.worldProbe.pointAt(0, direction).subtractInPlace(point);
      info.distance = Vector3.TransformNormalToRef(offset, world, offset).length();
      Vector3.TransformCoordinatesToRef(point, world, point);
      return info;
    } finally {
      this.end(search);
    }
  }

  private begin(kind: QueryKind, options: CastOptions | undefined, ray: Ray | null): SceneSearch {
    const index = this.depth + this.waitingCount;
    const search = (this.searches[index] ??= new SceneSearch(this, index === 0));
    const { query } = search;
    query.reset(kind, options, CAST_OPTIONS);
    query.length = ray ? ray.length : 1;
    query.epsilon = ray ? ray.epsilon : 0;
    if (ray) search.worldProbe.set(ray.origin, ray.direction);
    this.depth++;
    return search;
  }

  private end(search: SceneSearch): void {
    this.lastSteps = search.steps;
    if (this.patience > 0 && (this.patience -= search.steps) <= 0) speedUpLater(this);
    search.end();
  }

  private run(search: SceneSearch, predicate?: MeshPredicate, trianglePredicate?: TrianglePickingPredicate): void {
    const { query } = search;
    if (this.depth === 1) this.refresh(query.isPick);
    query.predicate = predicate ?? null;
    query.trianglePredicate = trianglePredicate ?? null;
    search.run();
  }

  /** The search is not in the BVHs yet, so a query from a world matrix's observer may bring them up to date too. */
  private refresh(isPick: boolean): void {
    this.depth--;
    this.waitingCount++;
    try {
      this.pickTree.refresh(isPick);
    } finally {
      this.waitingCount--;
      this.depth++;
    }
  }
}

function speedUpLater(picker: Picker): void {
  import("./speedUp.js")
    .then(({ speedUp }) => speedUp(picker))
    // Picks stay right without it.
    .catch(() => {});
}

function copyHit(source: PickingInfo, result: PickingInfo): void {
  result.hit = source.hit;
  result.distance = source.distance;
  result.pickedPoint = source.pickedPoint;
  result.pickedMesh = source.pickedMesh;
  result.bu = source.bu;
  result.bv = source.bv;
  result.faceId = source.faceId;
  result.subMeshFaceId = source.subMeshFaceId;
  result.subMeshId = source.subMeshId;
  result.thinInstanceIndex = source.thinInstanceIndex;
}
