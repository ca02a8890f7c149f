import type { LinesMesh } from "@babylonjs/core/Meshes/linesMesh.pure.js";
import { hasOwnIntersects } from "../babylon/meshIntersects.js";
import { thinMatricesOf } from "../babylon/thinInstances.js";
import { Look } from "../babylon/transformWatcher.js";
import { BOX_SIZE, emptyBoxes } from "../math/bounds.js";
import { Change, ChangeCursor } from "../scene/changeLog.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import type { SceneModel } from "../scene/sceneModel.js";
import { BoxTree } from "./boxTree.js";
import type { Braider } from "./braid/braider.js";
import { Extent } from "./extent.js";
import { ThinTree } from "./thinTree.js";

/** Keeps the compiler from dropping reads that are only made to fill the cache. */
const fetched = new Float64Array(1);
const noBounds = emptyBoxes(1);
/** Instances share theirs. */
const extentsByBounds = new WeakMap<Float64Array, Extent>();

/** Whether picks of the mesh's triangles must go through its `intersects`. */
export function needsStockCode({ mesh, source, options }: MeshEntry): boolean {
  return options.stockPicking || source.isExpandedInShader || source.problem !== null || hasOwnIntersects(mesh);
}

function thresholdOf({ mesh }: MeshEntry): number {
  return (mesh as LinesMesh).intersectionThreshold || 0;
}

/**
 * The top level for picks: a box for every mesh, hidden and disabled ones too, since a predicate may ask for them.
 * A device's TLAS would not do, because its transforms are f32 and it is refitted as a whole.
 */
export class PickTree {
  tree = new BoxTree();
  /** Null until its code has loaded. */
  braider: Braider | null = null;
  /** By slot, for hosts of thin instances. */
  readonly thinTrees = new Map<number, ThinTree>();
  /** Slots of the meshes that stock code may hit anywhere, so that every ray visits them. */
  readonly unbounded = new Set<number>();
  /** The same for meshes with no faces, which only picks see. */
  readonly unboundedLines = new Set<number>();
  private readonly extents: Extent[] = [];
  /** Lines in the BVH, and the thresholds that their boxes allow for. Setting one gives no signal. */
  private readonly thresholds = new Map<number, number>();
  private readonly edits: ChangeCursor;
  private readonly moves: ChangeCursor;

  constructor(readonly model: SceneModel) {
    this.edits = new ChangeCursor(model.changes, Change.Contents);
    this.moves = new ChangeCursor(model.changes, Change.Placement);
    // A removed host's BVH should not wait for the next query.
    model.onEntryRemoved.add(({ slot }) => this.thinTrees.delete(slot));
  }

  refresh(isPick: boolean): void {
    const { model, thresholds } = this;
    model.refresh(isPick);
    if (isPick && thresholds.size > 0 && model.transforms.takeLook(Look.LineThresholds)) {
      for (const [slot, threshold] of thresholds) {
        const entry = model.entries[slot];
        if (entry && thresholdOf(entry) !== threshold) model.changes.add(slot, Change.Contents);
      }
    }
    this.refreshBounds();
    if (this.moves.hasChanges) this.placeMoved();
    this.tree.maintain();
    this.braider?.update();
  }

  /** The part of `refresh` that queries in a mesh's own space need, after the model's `refreshGeometry`. */
  refreshBounds(): void {
    const count = this.edits.read();
    if (count > 0) this.tree.grow(this.model.entries.length);
    for (let i = 0; i < count; i++) this.readBounds(this.edits.slots[i]);
  }

  dispose(): void {
    this.tree = new BoxTree();
    this.braider?.dispose();
    this.extents.length = 0;
    for (const slots of [this.unbounded, this.unboundedLines, this.thresholds]) slots.clear();
    this.edits.slots.length = this.moves.slots.length = 0;
  }

  private readBounds(slot: number): void {
    const entry = this.model.entries[slot];
    const thinTree = this.thinTrees.get(slot);
    this.thinTrees.delete(slot);
    this.unbounded.delete(slot);
    this.unboundedLines.delete(slot);
    this.thresholds.delete(slot);
    const bounds = entry && !entry.options.excluded ? this.classify(entry, thinTree) : noBounds;
    extentsByBounds.set(bounds, (this.extents[slot] = extentsByBounds.get(bounds) ?? new Extent(bounds)));
  }

  private classify(entry: MeshEntry, thinTree: ThinTree | undefined): Float64Array {
    const { source, slot } = entry;
    const { data, hasLines } = source;
    const matrices = thinMatricesOf(entry.mesh);
    if (needsStockCode(entry) || (hasLines && (matrices || !data!.isReadable))) {
      (source.shape || !(hasLines || source.isExpandedInShader) ? this.unbounded : this.unboundedLines).add(slot);
      return noBounds;
    }
    if (!data?.vertexCount || !data.isReadable) return noBounds;
    // Those of all vertices, drawn or not, since a submesh can grow with no signal.
    const { bounds } = hasLines ? data : (source.shape ?? data);
    if (hasLines) {
      const threshold = thresholdOf(entry);
      this.thresholds.set(slot, threshold);
      return bounds.map((value, i) => (i < 3 ? value - threshold : value + threshold));
    }
    if (!matrices) return bounds;
    thinTree ??= new ThinTree(entry);
    thinTree.update(matrices, bounds);
    this.thinTrees.set(slot, thinTree);
    return thinTree.bounds.slice();
  }

  private placeMoved(): void {
    const { tree, extents } = this;
    const { boxes } = tree;
    const { worlds } = this.model.transforms;
    const { slots } = this.moves;
    const count = this.moves.read();
    // Matrices lie all over the heap. A loop this short waits for many of them at once, which halves the time.
    let sum = 0;
    for (let i = 0; i < count; i++) sum += worlds[slots[i]][0] + worlds[slots[i]][14];
    fetched[0] = sum;
    for (let i = 0; i < count; i++) {
      const slot = slots[i];
      extents[slot].place(worlds[slot], boxes, slot * BOX_SIZE);
      tree.noteChange(slot);
    }
  }
}
