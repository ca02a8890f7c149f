import { hasOwnIntersects } from "../babylon/meshIntersects.js";
import { thinMatricesOf } from "../babylon/thinInstances.js";
import { BOX_SIZE, emptyBoxes, transformBox } from "../math/bounds.js";
import { Change, ChangeCursor } from "../scene/changeLog.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import type { SceneModel } from "../scene/sceneModel.js";
import { BoxTree } from "./boxTree.js";
import type { Braider } from "./braid/braider.js";
import type { LineMargins } from "./lines/lineMargins.js";
import type { Placer } from "./placer.js";
import { ThinTree } from "./thinTree.js";

const noBounds = emptyBoxes(1);
/** A margin that every ray comes within. */
export const MAX_MARGIN = 1e30;

/** Whether picks of the mesh must go through its `intersects`. */
export function needsStockCode({ mesh, source, options }: MeshEntry): boolean {
  const isUnknown = source.isExpandedInShader && !source.shape && !source.lines;
  return options.stockPicking || isUnknown || source.problem !== null || hasOwnIntersects(mesh);
}

/**
 * The top level for picks: a box for every mesh, hidden and disabled ones too, since a predicate may ask for them.
 * A device's TLAS would not do, because its transforms are f32 and it is refitted as a whole.
 */
export class PickTree {
  tree = new BoxTree();
  /** These are null until their code has loaded. */
  braider: Braider | null = null;
  placer: Placer | null = null;
  /** Null until its code has loaded. Until then every ray visits all lines. */
  lineMargins: LineMargins | null = null;
  /** By slot, for hosts of thin instances. */
  readonly thinTrees = new Map<number, ThinTree>();
  /** Slots of the meshes that stock code may hit anywhere, so that every ray visits them. */
  readonly unbounded = new Set<number>();
  /** The same for meshes with no faces, which only picks see. */
  readonly unboundedLines = new Set<number>();
  /** By slot, in the mesh's space. */
  readonly bounds: Float64Array[] = [];
  private readonly edits: ChangeCursor;
  private readonly moves: ChangeCursor;

  constructor(readonly model: SceneModel) {
    this.edits = new ChangeCursor(model.changes, Change.Contents);
    this.moves = new ChangeCursor(model.changes, Change.Placement);
    // A removed host's BVH should not wait for the next query.
    model.onEntryRemoved.add(({ slot }) => this.thinTrees.delete(slot));
  }

  refresh(isPick: boolean): void {
    this.model.refresh(isPick);
    this.refreshBounds(isPick);
    if (this.moves.hasChanges) this.placeMoved();
    this.tree.maintain();
    this.braider?.update();
  }

  /** The part of `refresh` that queries in a mesh's own space need, after the model's `refreshGeometry`. */
  refreshBounds(seesLines?: boolean): void {
    if (seesLines) this.lineMargins?.poll();
    const count = this.edits.read();
    if (count > 0) this.tree.grow(this.model.entries.length);
    for (let i = 0; i < count; i++) this.readBounds(this.edits.slots[i]);
  }

  dispose(): void {
    this.tree = new BoxTree();
    this.braider?.dispose();
    this.bounds.length = 0;
    this.placer = null;
    this.unbounded.clear();
    this.unboundedLines.clear();
    this.edits.slots.length = this.moves.slots.length = 0;
  }

  private readBounds(slot: number): void {
    const entry = this.model.entries[slot];
    const thinTree = this.thinTrees.get(slot);
    this.thinTrees.delete(slot);
    this.unbounded.delete(slot);
    this.unboundedLines.delete(slot);
    this.bounds[slot] = entry && !entry.options.excluded ? this.classify(entry, thinTree) : noBounds;
    this.placer?.read(slot);
  }

  private classify(entry: MeshEntry, thinTree: ThinTree | undefined): Float64Array {
    const { source, slot } = entry;
    const { data, shape, lines } = source;
    const matrices = thinMatricesOf(entry.mesh);
    if (needsStockCode(entry)) {
      (source.isExpandedInShader || (lines && !shape) ? this.unboundedLines : this.unbounded).add(slot);
      return noBounds;
    }
    if (!data?.vertexCount || !data.isReadable) return noBounds;
    // Those of all vertices, drawn or not, since a submesh can grow with no signal.
    let { bounds } = shape ?? lines ?? data;
    if (lines) {
      const margin = this.lineMargins?.follow(entry) ?? MAX_MARGIN;
      bounds = bounds.map((value, i) => (i < 3 ? value - margin : value + margin));
    }
    if (!matrices) return bounds;
    thinTree ??= new ThinTree(entry);
    thinTree.update(matrices, bounds);
    this.thinTrees.set(slot, thinTree);
    return thinTree.bounds.slice();
  }

  private placeMoved(): void {
    if (this.placer) return this.placer.place(this.moves);
    for (const slot of this.moves.take()) {
      transformBox(this.bounds[slot], 0, this.model.transforms.worlds[slot], 0, this.tree.boxes, slot * BOX_SIZE);
      this.tree.noteChange(slot);
    }
  }
}
