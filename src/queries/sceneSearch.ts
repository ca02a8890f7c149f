import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { RayFlags } from "../dxr/enums.js";
import type { ShapeTrees } from "../accel/shapeTrees.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import { BoxRay } from "../accel/boxTree.js";
import type { CutOuts } from "./cutOuts.js";
import { LocalRay } from "../accel/localRay.js";
import { describeSurface, TracedPickingInfo } from "./pickingInfo.js";
import { needsStockCode, type PickTree } from "../accel/pickTree.js";
import { isCastAt, QueryKind } from "./query.js";
import { CULL_FACES, ShapeSearch } from "./shapeSearch.js";
import { forEachPlacement, pickWithStockCode } from "./stockPick.js";
import type { ThinTree } from "../accel/thinTree.js";

const CULL_OPACITY = RayFlags.CullOpaque | RayFlags.CullNonOpaque;

/** One ray's way through a scene. A predicate that picks in turn gets a search of its own. */
export class SceneSearch extends ShapeSearch {
  readonly worldRay = new BoxRay(this, (slot) => this.visitMesh(slot));
  /** In the space of the current mesh. */
  readonly meshRay = new BoxRay(this, (index) => this.visitThinInstance(index));
  /** The best hit, if stock code found it and `best.mesh` is null. */
  private stockHit: PickingInfo | null = null;
  private readonly thinRay = new LocalRay();
  private thinTree: ThinTree | null = null;
  private hits: { order: number; info: PickingInfo }[] = [];

  /** @param isOutermost Only such a search may rearrange trees: no other is in them. */
  constructor(
    private readonly pickTree: PickTree,
    trees: ShapeTrees,
    cutOuts: CutOuts,
    private readonly isOutermost: boolean,
  ) {
    super(pickTree.model, trees, cutOuts);
  }

  get isHit(): boolean {
    return this.best.mesh !== null || this.stockHit !== null;
  }

  override restart(): void {
    super.restart();
    this.stockHit = null;
  }

  /** Searches along `worldRay`. */
  run(): void {
    const { pickTree, worldRay, query } = this;
    this.restart();
    this.steps = 0;
    if (this.hits.length > 0) this.hits = [];
    if (query.minDistance > 0) query.start = query.minDistance / worldRay.speed;
    if (!worldRay.isValid || !(query.length >= query.start) || query.flags & RayFlags.SkipTriangles) return;
    pickTree.tree.trace(worldRay);
    if (pickTree.unbounded.size > 0) this.visitAll(pickTree.unbounded);
    if (query.isPick && pickTree.unboundedLines.size > 0) this.visitAll(pickTree.unboundedLines);
  }

  /** Searches one mesh's thin instances along `meshRay`. */
  traceThinInstances(thinTree: ThinTree): void {
    if (this.isOutermost) thinTree.tree.maintain();
    this.thinTree = thinTree;
    thinTree.tree.trace(this.meshRay);
    this.thinTree = null;
  }

  /** The best hit, which must exist. A hit on triangles is written to `result`, and to `point`, if they are given. */
  describeHit(result?: PickingInfo, point?: Vector3): PickingInfo {
    const { best, worldRay } = this;
    if (!best.mesh) return this.stockHit!;
    result ??= new TracedPickingInfo();
    describeSurface(best, result);
    result.distance = best.t * worldRay.speed;
    result.pickedPoint = worldRay.pointAt(best.t, point ?? new Vector3());
    return result;
  }

  /** What a multi-pick found, in the scene's order. */
  takeHits(): PickingInfo[] {
    const hits = this.hits.splice(0);
    hits.sort((a, b) => a.order - b.order || a.info.thinInstanceIndex - b.info.thinInstanceIndex);
    return hits.map(({ info }) => info);
  }

  private visitAll(slots: Set<number>): void {
    for (const slot of slots) if (this.tMax >= 0) this.visitMesh(slot);
  }

  private isSeen(entry: MeshEntry): boolean {
    const { query } = this;
    const { mesh, options } = entry;
    if ((options.mask & query.mask) === 0) return false;
    if (!query.isPick) return isCastAt(entry, query.includeHidden) && query.accepts(mesh, -1);
    const isShown = query.predicate || query.includeHidden ? !mesh.isBlocked : entry.isShown;
    return isShown && (query.predicate !== null || mesh.isPickable) && query.accepts(mesh, -1);
  }

  private visitMesh(slot: number): void {
    const { pickTree, query, meshRay, worldRay } = this;
    const entry = pickTree.model.entries[slot];
    if (!entry || !this.isSeen(entry)) return;
    const { source } = entry;
    if (!source.isCurrentAt(0)) this.readSource(source);
    const culled = query.flags & CULL_OPACITY;
    if (culled && source.isAlphaTested === (culled === RayFlags.CullNonOpaque)) return;
    const hasLines = source.hasLines || source.isExpandedInShader;
    if (needsStockCode(entry) ? query.isPick || !hasLines : query.isPick && hasLines) return this.askStockCode(entry);
    if (!source.shape || source.problem !== null || !meshRay.enter(worldRay, entry.world, 0)) return;

    const thinTree = pickTree.thinTrees.size > 0 ? pickTree.thinTrees.get(slot) : undefined;
    if (thinTree && (!query.isPick || (entry.mesh as Mesh).thinInstanceEnablePicking)) {
      this.traceThinInstances(thinTree);
    } else if (!thinTree || thinTree.hasIdentity) {
      this.traceShape(entry, -1, meshRay, worldRay);
      this.collect(entry);
    }
  }

  private visitThinInstance(index: number): void {
    const { entry, matrices } = this.thinTree!;
    const { query, thinRay } = this;
    if (!query.accepts(entry.mesh, index)) return;
    if (!thinRay.enter(this.meshRay, matrices, index * 16)) return;
    this.traceShape(entry, index, thinRay, this.worldRay);
    this.collect(entry);
  }

  private askStockCode(entry: MeshEntry): void {
    const { query, worldRay } = this;
    const { source } = entry;
    if (source.isTiled && !source.isCurrent) this.readSource(source);
    const { shape } = source;
    // Stock code knows no facing, cut-outs, wireframes or flat matrices. Triangles that can be read are then tested here.
    const isReadable = shape?.data.isReadable && !(query.isPick && source.hasLines);
    const asksTooMuch =
      query.flags & CULL_FACES ||
      (query.alphaTest && shape && source.isAlphaTested) ||
      (!query.isPick && shape?.parts.some((part) => !part.hasFaces));
    forEachPlacement(entry, worldRay, query, (local, matrix, thinIndex) => {
      if (isReadable && (asksTooMuch || local.isFlat)) {
        this.traceShape(entry, thinIndex, local, worldRay);
      } else if (!local.isFlat) {
        const hit = pickWithStockCode(entry, worldRay, query, local, matrix, thinIndex);
        if (hit && this.beats(hit[1], entry.order)) {
          this.stockHit = hit[0];
          this.best.mesh = null;
          this.lead(hit[1], entry.order);
        }
      }
      this.collect(entry);
      return this.tMax >= 0;
    });
  }

  private collect({ order }: MeshEntry): void {
    if (this.query.kind !== QueryKind.MultiPick || !this.isHit) return;
    this.hits.push({ order, info: this.describeHit() });
    this.restart();
  }
}
