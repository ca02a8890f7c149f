import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { SahTrees } from "../accel/sahTrees.js";
import { fail } from "../dxr/errors.js";
import type { Numbers } from "../math/matrices.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import type { Shape } from "../scene/shape.js";
import type { BoxProbe } from "../accel/boxTree.js";
import { BraidWalk } from "./braid/braidWalk.js";
import { ClippedRegion } from "./clipping/clippedRegion.js";
import { Clipper } from "./clipping/clipper.js";
import { QueryKind } from "./query.js";
import { FILTER_OPTIONS, type OptionTypes, type QueryOptions } from "./queryOptions.js";
import type { QueryScene } from "./queryScene.js";
import { Frame } from "./frame.js";
import { BallRegion, type Region } from "./region.js";

/** What a spatial query sees. It refuses the options that are for rays. */
export type SpatialOptions = QueryOptions;

/** Pads a mesh's box, as a fraction of its size, to cover the rounding of posed vertices. */
const BOUNDS_MARGIN = 2 ** -10;

/** Takes a walk's region through a `BoxTree`. */
class RegionProbe implements BoxProbe {
  entry: number = NaN;

  constructor(
    readonly search: SceneWalk,
    private readonly frame: Frame,
    private readonly visitBox: (index: number) => void,
  ) {}

  /** Called before the first box. */
  invertDirection(): void {
    this.search.region.enter(this.frame);
  }

  visit(index: number): void {
    this.visitBox(index);
    this.search.region.enter(this.frame);
  }

  meets(boxes: Float64Array, at: number): boolean {
    const { region, tMax } = this.search;
    const score = region.scoreBounds(
      boxes[at],
      boxes[at + 1],
      boxes[at + 2],
      boxes[at + 3],
      boxes[at + 4],
      boxes[at + 5],
    );
    // Of two boxes around the origin, the smaller is likelier to hold something near. At -1 a walk is over.
    const size = boxes[at + 3] - boxes[at] + (boxes[at + 4] - boxes[at + 1]) + (boxes[at + 5] - boxes[at + 2]);
    this.entry = score > 0 ? score : -1 / (2 + size);
    return score <= tMax;
  }
}

/** A region's traversal of a scene, on which every spatial query is built. Each `begin` needs an `end`. */
export class SceneWalk extends BraidWalk {
  readonly ball = new BallRegion();
  /** From the query's origin to a point on `best`. */
  readonly offset = new Float64Array(3);
  /** The corners of `best`, for a query that needs them again. */
  readonly bestCorners = new Float64Array(9);
  /** The search radius of a closest-point query. */
  maxDistance: number = NaN;
  private readonly meshFrame = new Frame();
  private readonly thinFrame = new Frame();
  protected readonly worldProbe: BoxProbe = new RegionProbe(this, this.world, (slot) => this.visitSlot(slot, true));
  protected readonly meshProbe: BoxProbe = new RegionProbe(this, this.meshFrame, (i) => this.visitThinInstance(i));

  /**
   * A walk of the scene as it is now. `types` lists the options that the query honours.
   * @param seesLines Brings lines and points up to date too, as a pick does.
   */
  static begin(
    rt: QueryScene,
    options: SpatialOptions | undefined,
    types: OptionTypes = FILTER_OPTIONS,
    seesLines: boolean = false,
  ): SceneWalk {
    if (!rt?.picker) fail("rt", "must come from scene.enableRayTracing()");
    rt.checkAlive();
    const { picker } = rt;
    // BVHs must not be rearranged under a traversal that is in them.
    if (picker.depth === 0) picker.pickTree.refresh(seesLines);
    const walk = (picker.walks[picker.depth] ??= new SceneWalk(picker));
    walk.query.reset(QueryKind.Cast, options, types);
    walk.isOutermost = picker.depth++ === 0;
    walk.checksAllParts = false;
    return walk;
  }

  /** Says that this walk runs inside `outer`, which searches `entry` alone. */
  follow(outer: SceneWalk, entry: MeshEntry): void {
    this.isOutermost = outer.isOutermost;
    this.busyEntry = entry;
  }

  override end(): void {
    super.end();
    this.tree = this.onShape = this.clipper = null;
    this.region = this.ball;
    this.takesParts = false;
  }

  /**
   * Shows `onShape` each mesh and thin instance whose box scores within the limit.
   * @param only Searches this mesh alone, shown or not, and with faces or not.
   */
  run(origin: Vector3, region: Region, limit: number, onShape: (walk: SceneWalk) => void, only?: MeshEntry): void {
    this.world.setOrigin(origin.x, origin.y, origin.z);
    this.region = region;
    if (this.query.clipPlanes) {
      this.clipper = new Clipper(this, this.world);
      this.region = new ClippedRegion(region, this.clipper, this.world, this.picker.model.entries);
    }
    // Empty boxes score infinity.
    this.tMax = Math.min(limit, Number.MAX_VALUE);
    this.steps = 0;
    this.onShape = onShape;
    this.needsFaces = !only;
    if (only) return this.visitMesh(only, false);
    // Many runs may follow one `begin`.
    if (this.isOutermost && this.busyEntry) this.picker.pickTree.tree.maintain();
    this.visitScene();
  }

  /** The same for a query about triangles alone, which `onPart` visits: it may be shown a mesh in several parts. */
  runInParts(origin: Vector3, region: Region, limit: number, onPart: (walk: SceneWalk) => void): void {
    this.takesParts = this.isOutermost;
    this.run(origin, region, limit, onPart);
  }

  protected enterMesh({ source, options, world }: MeshEntry): boolean {
    return !!source.shape?.data.isReadable && !options.excluded && this.enterMatrix(world);
  }

  /** Moves into the space that a matrix places in the world. Returns false if that leaves it no area. */
  protected enterMatrix(matrix: Numbers): boolean {
    this.frame = this.meshFrame;
    return this.meshFrame.placeInWorld(matrix, this.world);
  }

  protected enterThinInstance(matrices: Float32Array, index: number): boolean {
    this.frame = this.thinFrame;
    return this.thinFrame.place(matrices, 16 * index, this.meshFrame);
  }

  protected visitShape(shape: Shape): void {
    const { region } = this;
    region.enter(this.frame);
    // This spares posing the mesh, or building its BVH, for a query that only comes near.
    const box = shape.bounds;
    const pad = (box[3] - box[0] + (box[4] - box[1]) + (box[5] - box[2])) * BOUNDS_MARGIN;
    const score = region.scoreBounds(
      box[0] - pad,
      box[1] - pad,
      box[2] - pad,
      box[3] + pad,
      box[4] + pad,
      box[5] + pad,
    );
    if (!(score <= this.tMax)) return;
    this.tree = SahTrees.of(this.picker.trees).forQuery(shape);
    this.onShape!(this);
  }
}

/** Gives a `Vector3` even for a plain `{ x, y, z }`, of which Babylon's methods would make NaN. */
export function checkPoint(field: string, point: Vector3): Vector3 {
  if (!Number.isFinite(point?.x + point?.y + point?.z)) fail(field, "must be a Vector3 of finite numbers");
  const { x, y, z } = point;
  return point instanceof Vector3 ? point : new Vector3(x, y, z);
}
