import { BOX_SIZE } from "../math/bounds.js";
import type { ChangeCursor } from "../scene/changeLog.js";
import { Extent } from "./extent.js";
import type { PickTree } from "./pickTree.js";

/** Keeps the compiler from dropping reads that are only made to fill the cache. */
const fetched = new Float64Array(1);
/** Instances share theirs. */
const extentsByBounds = new WeakMap<Float64Array, Extent>();

/** Writes the top level's boxes of meshes that have moved, quickly enough for thousands in each frame. */
export class Placer {
  private readonly extents: Extent[] = [];

  constructor(private readonly pickTree: PickTree) {
    pickTree.bounds.forEach((_, slot) => this.read(slot));
  }

  /** After the slot has been given other bounds. */
  read(slot: number): void {
    const bounds = this.pickTree.bounds[slot];
    extentsByBounds.set(bounds, (this.extents[slot] = extentsByBounds.get(bounds) ?? new Extent(bounds)));
  }

  place(moves: ChangeCursor): void {
    const { slots } = moves;
    const count = moves.read();
    const { extents } = this;
    const { tree, model } = this.pickTree;
    const { boxes } = tree;
    const { worlds } = model.transforms;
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
