import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { RayFlags } from "../dxr/enums.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import { BoxRay } from "../accel/boxTree.js";
import type { Picker } from "./picker.js";
import { describeSurface, TracedPickingInfo } from "./pickingInfo.js";
import { needsStockCode } from "../accel/pickTree.js";
import { QueryKind } from "./query.js";
import { LineSearch } from "./lineSearch.js";
import { CULL_FACES } from "./shapeSearch.js";
import { meetsStockBounds, pickWithStockCode } from "./stockPick.js";
import type { ThinTree } from "../accel/thinTree.js";

const CULL_OPACITY = RayFlags.CullOpaque | RayFlags.CullNonOpaque;

/** One ray's traversal of a scene. */
export class SceneSearch extends LineSearch {
  readonly worldProbe = new BoxRay(this, (slot) => this.visitSlot(slot, true));
  protected readonly meshProbe = new BoxRay(this, (index) => this.visitThinInstance(index));
  private readonly thinRay = new BoxRay(this, this.meshProbe.visit);
  /** Whether the current mesh is left to its own `intersects`. */
  private usesStockCode: boolean = false;
  /** The world matrix of the current thin instance, for stock code. */
  private readonly thinWorld = new Matrix();
  /** The best hit, if stock code found it and `best.mesh` is null. */
  private stockHit: PickingInfo | null = null;
  private hits: { order: number; info: PickingInfo }[] = [];

  constructor(picker: Picker, isOutermost: boolean) {
    super(picker);
    this.isOutermost = isOutermost;
  }

  get isHit(): boolean {
    return this.best.mesh !== null || this.stockHit !== null;
  }

  /** Searches the scene along `worldProbe`. */
  run(): void {
    const { worldProbe, query } = this;
    this.restart();
    this.steps = 0;
    if (this.hits.length > 0) this.hits = [];
    if (query.minDistance > 0) query.start = query.minDistance / worldProbe.speed;
    if (worldProbe.isValid && query.length >= query.start && !(query.flags & RayFlags.SkipTriangles)) this.visitScene();
  }

  /** Searches one mesh, taking `worldProbe` to be in that mesh's space. */
  runInMeshSpace(entry: MeshEntry, thinTree: ThinTree | undefined, seesThinInstances: boolean): void {
    this.restart();
    this.entry = entry;
    this.usesStockCode = false;
    this.ray = this.meshProbe;
    this.ray.enter(this.worldProbe, Matrix.IdentityReadOnly.m, 0);
    if (this.ray.isValid) this.visitInstances(thinTree && seesThinInstances ? thinTree.matrices : null, thinTree);
  }

  override end(): void {
    super.end();
    this.stockHit = null;
  }

  /** The best hit, which must exist. Unless stock code found it, it is written to `result`, and to `point`, if they are given. */
  describeHit(result?: PickingInfo, point?: Vector3): PickingInfo {
    const { best, worldProbe } = this;
    if (!best.mesh) return this.stockHit!;
    result ??= new TracedPickingInfo();
    describeSurface(best, result);
    result.distance = best.t * worldProbe.speed;
    result.pickedPoint = worldProbe.pointAt(best.t, point ?? new Vector3());
    return result;
  }

  /** What a multi-pick found, in the scene's order. */
  takeHits(): PickingInfo[] {
    const hits = this.hits.splice(0);
    hits.sort((a, b) => a.order - b.order || a.info.thinInstanceIndex - b.info.thinInstanceIndex);
    return hits.map(({ info }) => info);
  }

  protected override restart(): void {
    super.restart();
    this.stockHit = null;
  }

  protected isCulled({ source }: MeshEntry): boolean {
    const culled = this.query.flags & CULL_OPACITY;
    return culled !== 0 && source.isAlphaTested === (culled === RayFlags.CullNonOpaque);
  }

  protected enterMesh(entry: MeshEntry): boolean {
    const { query } = this;
    const { source } = entry;
    if (this.isCulled(entry)) return false;
    this.usesStockCode = needsStockCode(entry) && (query.isPick || !(source.lines || source.isExpandedInShader));
    if (!this.usesStockCode && (!(source.shape || (query.isPick && source.lines)) || source.problem)) return false;
    if (this.usesStockCode && source.isTiled && !source.isCurrent) this.readSource(source);
    this.ray = this.meshProbe;
    return this.meshProbe.enter(this.worldProbe, entry.world, 0);
  }

  protected enterThinInstance(matrices: Float32Array, index: number): boolean {
    const ray = (this.ray = this.thinRay);
    if (!this.usesStockCode) return ray.enter(this.meshProbe, matrices, 16 * index);
    const { entry, thinWorld } = this;
    Matrix.FromArrayToRef(matrices, 16 * index, thinWorld).multiplyToRef(entry!.watch.matrix, thinWorld);
    return ray.enter(this.worldProbe, thinWorld.m, 0) && meetsStockBounds(entry!, ray, this.query);
  }

  protected override visitInstance(thinIndex: number): void {
    if (this.usesStockCode && !this.exceedsStockCode()) this.askStockCode(thinIndex);
    else this.visitPrimitives(thinIndex);
    if (this.query.kind !== QueryKind.MultiPick || !this.isHit) return;
    this.hits.push({ order: this.entry!.order, info: this.describeHit() });
    this.restart();
  }

  private visitPrimitives(thinIndex: number): void {
    super.visitInstance(thinIndex);
    const { lines } = this.entry!.source;
    if (lines && this.query.isPick && this.tMax >= 0) this.visitLines(lines);
  }

  /** Stock code knows no facing, cut-outs, wireframes or flat matrices. Triangles that can be read are then tested here. */
  private exceedsStockCode(): boolean {
    const { query } = this;
    const { source } = this.entry!;
    const { shape } = source;
    if (!shape?.data.isReadable || (query.isPick && source.lines)) return false;
    if (this.ray.isFlat || query.flags & CULL_FACES || (query.alphaTest && source.isAlphaTested)) return true;
    return !query.isPick && shape.parts.some((part) => !part.hasFaces);
  }

  private askStockCode(thinIndex: number): void {
    const entry = this.entry!;
    const matrix = thinIndex < 0 ? entry.watch.matrix : this.thinWorld;
    const hit = !this.ray.isFlat && pickWithStockCode(entry, this.worldProbe, this.query, this.ray, matrix, thinIndex);
    if (!hit || !this.beats(hit[1], entry.order)) return;
    this.stockHit = hit[0];
    this.best.mesh = null;
    this.lead(hit[1], entry.order);
  }
}
