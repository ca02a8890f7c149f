import type { MeshPredicate } from "@babylonjs/core/Culling/ray.core.js";
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { fail } from "../dxr/errors.js";
import { thinMatricesOf } from "../babylon/thinInstances.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import type { BoxProbe } from "../accel/boxTree.js";
import { SurfaceHit } from "./pickingInfo.js";
import { isCastAt } from "./query.js";
import { checkOptions, FILTER_OPTIONS, type OptionTypes, type QueryOptions } from "./queryOptions.js";
import type { QueryScene } from "./queryScene.js";
import { Frame } from "./frame.js";
import { BallRegion, type Region } from "./region.js";
import { ShapeWalk } from "./shapeWalk.js";

/** What a spatial query sees. It refuses the options that are for rays. */
export type SpatialOptions = QueryOptions;

/** Of a mesh's size: more than posing rounds its vertices by. */
const BOUNDS_MARGIN = 2 ** -10;

/** Takes a walk's region through a `BoxTree`. */
class RegionProbe implements BoxProbe {
  entry: number = NaN;

  constructor(
    readonly search: SceneWalk,
    readonly visit: (index: number) => void,
  ) {}

  invertDirection(): void {}

  meets(boxes: Float64Array, at: number): boolean {
    const { region, tMax } = this.search;
    const rating = region.rate(boxes[at], boxes[at + 1], boxes[at + 2], boxes[at + 3], boxes[at + 4], boxes[at + 5]);
    // Of two boxes around the origin, the smaller is likelier to hold something near. At -1 a walk is over.
    const size = boxes[at + 3] - boxes[at] + (boxes[at + 4] - boxes[at + 1]) + (boxes[at + 5] - boxes[at + 2]);
    this.entry = rating > 0 ? rating : -1 / (2 + size);
    return rating <= tMax;
  }
}

/** One for each query in progress, since a callback may start another. */
const walks: SceneWalk[] = [];
let depth = 0;

/** The general traversal, on which every spatial query is built. Each `begin` needs an `end`. */
export class SceneWalk extends ShapeWalk {
  readonly ball = new BallRegion();
  /** For queries that keep one triangle. Its `mesh` is null until there is one. */
  readonly best = new SurfaceHit();
  /** From the query's origin to a point on `best`. */
  readonly offset = new Float64Array(3);
  /** Those of `best`, for a query that needs them again. */
  readonly bestCorners = new Float64Array(9);
  readonly world = new Frame();
  /** Of the mesh that is being visited. */
  entry: MeshEntry | null = null;
  /** Those of a closest point. */
  minDistance: number = NaN;
  maxDistance: number = NaN;
  /** For a query that reads the trees itself, and so cannot check submeshes as `visitTriangles` reaches them. */
  checksAll: boolean = false;
  private rt: QueryScene | null = null;
  /** Only then may it rearrange trees of thin instances, but for that of `busyEntry`: no other search is in them. */
  private isOutermost: boolean = false;
  private busyEntry: MeshEntry | null = null;
  private mask: number = 0xff;
  private includeHidden: boolean = false;
  private predicate: MeshPredicate | undefined;
  private visitShape: ((walk: SceneWalk) => void) | null = null;
  private thinMatrices: Float32Array | null = null;
  private readonly meshFrame = new Frame();
  private readonly thinFrame = new Frame();
  private readonly meshProbe = new RegionProbe(this, (slot) => this.visitSlot(slot));
  private readonly thinProbe = new RegionProbe(this, (index) => this.visitThinInstance(index));

  /** A walk of the scene as it is now. `types` lists the options that the query honours. */
  static begin(rt: QueryScene, options: SpatialOptions | undefined, types: OptionTypes = FILTER_OPTIONS): SceneWalk {
    if (!rt?.picker) fail("rt", "must come from scene.enableRayTracing()");
    rt.checkAlive();
    checkOptions(options, types);
    // Trees must not be rearranged under a search that is in them.
    if (rt.picker.depth === 0) rt.picker.pickTree.refresh(false);
    const walk = (walks[depth++] ??= new SceneWalk());
    walk.isOutermost = rt.picker.depth++ === 0;
    walk.rt = rt;
    walk.mask = options?.mask ?? 0xff;
    walk.checksAll = false;
    walk.includeHidden = options?.includeHidden === true;
    walk.predicate = options?.predicate;
    return walk;
  }

  /** Says that this walk runs inside `outer`, which searches `entry` alone. */
  follow(outer: SceneWalk, entry: MeshEntry): void {
    this.isOutermost = outer.isOutermost;
    this.busyEntry = entry;
  }

  /** Forgets every reference into the scene. */
  end(): void {
    const { surface, best } = this;
    this.rt!.picker.depth--;
    depth--;
    surface.mesh = surface.shape = best.mesh = best.shape = null;
    this.rt = this.entry = this.busyEntry = this.tree = this.thinMatrices = this.visitShape = this.unchecked = null;
    this.predicate = undefined;
    this.region = this.ball;
  }

  /**
   * Shows `visitShape` each mesh and thin instance whose box is rated within the limit.
   * @param only Searches this mesh alone, shown or not, and with faces or not.
   */
  run(origin: Vector3, region: Region, limit: number, visitShape: (walk: SceneWalk) => void, only?: MeshEntry): void {
    const { pickTree } = this.rt!.picker;
    this.world.setOrigin(origin.x, origin.y, origin.z);
    this.region = region;
    // Empty boxes are rated infinite.
    this.tMax = Math.min(limit, Number.MAX_VALUE);
    this.steps = 0;
    this.visitShape = visitShape;
    this.needsFaces = !only;
    if (only) return this.visitMesh(only);
    // Many runs may follow one `begin`.
    if (this.isOutermost && this.busyEntry) pickTree.tree.maintain();
    region.enter(this.world);
    pickTree.tree.trace(this.meshProbe);
    if (pickTree.unbounded.size > 0) for (const slot of pickTree.unbounded) if (this.tMax >= 0) this.visitSlot(slot);
  }

  private visitSlot(slot: number): void {
    const entry = this.rt!.picker.model.entries[slot];
    if (!entry || !(entry.options.mask & this.mask) || !isCastAt(entry, this.includeHidden)) return;
    if (this.predicate && !this.predicate(entry.mesh, -1)) return;
    this.visitMesh(entry);
    this.region.enter(this.world);
  }

  private visitMesh(entry: MeshEntry): void {
    const { picker } = this.rt!;
    const { source } = entry;
    if (!source.isCurrentAt(this.checksAll ? -1 : 0) && source.entries.size > 0) picker.model.readSource(source);
    const { shape } = source;
    if (!shape?.data.isReadable || entry.options.excluded) return;
    if (!this.meshFrame.placeInWorld(entry.world, this.world)) return;
    this.entry = entry;
    const matrices = (this.thinMatrices = thinMatricesOf(entry.mesh));
    if (!matrices) return this.visitPlacement(this.meshFrame, -1);
    const thinTree = picker.pickTree.thinTrees.get(entry.slot);
    if (thinTree) {
      if (this.isOutermost && entry !== this.busyEntry) thinTree.tree.maintain();
      this.region.enter(this.meshFrame);
      thinTree.tree.trace(this.thinProbe);
    } else {
      for (let i = 0; 16 * i < matrices.length && this.tMax >= 0; i++) this.visitThinInstance(i);
    }
  }

  private visitThinInstance(index: number): void {
    if (this.predicate && !this.predicate(this.entry!.mesh, index)) return;
    if (!this.thinFrame.place(this.thinMatrices!, 16 * index, this.meshFrame)) return;
    this.visitPlacement(this.thinFrame, index);
    this.region.enter(this.meshFrame);
  }

  private visitPlacement(frame: Frame, thinIndex: number): void {
    const { source } = this.entry!;
    this.unchecked = source.isTiled ? source : null;
    if (source.isTiled) this.visited.clear();
    do {
      this.isStale = false;
      this.visitCurrentShape(frame, thinIndex);
      if (this.isStale && source.entries.size > 0) this.rt!.picker.model.readSource(source);
    } while (this.isStale);
  }

  private visitCurrentShape(frame: Frame, thinIndex: number): void {
    const { region, surface } = this;
    const { mesh, source } = this.entry!;
    const { shape } = source;
    // A callback may have disposed the mesh.
    if (!shape) return;
    region.enter(frame);
    // This spares posing the mesh, or building its tree, for a query that only comes near.
    const box = shape.bounds;
    const pad = (box[3] - box[0] + (box[4] - box[1]) + (box[5] - box[2])) * BOUNDS_MARGIN;
    const rating = region.rate(box[0] - pad, box[1] - pad, box[2] - pad, box[3] + pad, box[4] + pad, box[5] + pad);
    if (!(rating <= this.tMax)) return;
    this.tree = this.rt!.picker.trees.forQuery(shape);
    this.frame = frame;
    surface.mesh = mesh;
    surface.shape = shape;
    surface.thinIndex = thinIndex;
    this.visitShape!(this);
  }
}

export function checkPoint(field: string, point: Vector3): void {
  if (!Number.isFinite(point?.x + point?.y + point?.z)) fail(field, "must be a Vector3 of finite numbers");
}
