import type { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Change, ChangeCursor } from "../../scene/changeLog.js";
import type { SceneModel } from "../../scene/sceneModel.js";
import type { Batch } from "./plainBatch.js";

/** So many receivers in a row may leave the list before the rest are no longer found. */
const LOOK_AHEAD = 256;

class List {
  readonly receivers: AbstractMesh[] = [];
  readonly batches: (Batch | null)[] = [];
  readonly worlds: (Matrix | null)[] = [];

  cut(length: number): void {
    if (length < this.receivers.length) this.receivers.length = this.batches.length = this.worlds.length = length;
  }
}

/**
 * Remembers each receiver's batch and matrix from one list to the next, which has most of them in the same order.
 * Reading them from thousands of meshes would be one cache miss after another.
 */
export class ListMemory {
  /** Of the receiver that was last recalled. */
  world: Matrix | null = null;
  private last = new List();
  private next = new List();
  private from: number = 0;
  private count: number = 0;
  private readonly changes: ChangeCursor;
  /** By the model's slot. Null for a mesh that is hidden or a backdrop. */
  private readonly shownWorlds: (Matrix | null)[] = [];

  constructor(private readonly model: SceneModel) {
    this.changes = new ChangeCursor(model.changes, Change.Placement);
  }

  begin(): void {
    const { changes, model, shownWorlds } = this;
    [this.last, this.next] = [this.next, this.last];
    this.last.cut(this.count);
    this.from = this.count = 0;
    for (let i = changes.read() - 1; i >= 0; i--) {
      const slot = changes.slots[i];
      const mesh = model.entries[slot]?.mesh;
      const world = mesh?.isVisible && mesh.isEnabled() && !mesh.infiniteDistance ? mesh.getWorldMatrix() : null;
      if (world !== shownWorlds[slot]) this.last.cut(0);
      shownWorlds[slot] = world;
    }
  }

  /** Notes the list's next receiver, and returns the batch that it was in. */
  recall(receiver: AbstractMesh): Batch | null {
    const { last, next } = this;
    const end = Math.min(last.receivers.length, this.from + LOOK_AHEAD);
    let at = this.from;
    while (at < end && last.receivers[at] !== receiver) at++;
    next.receivers[this.count] = receiver;
    next.worlds[this.count] = next.batches[this.count] = null;
    this.count++;
    if (at >= end) return null;
    this.from = at + 1;
    this.world = last.worlds[at];
    return last.batches[at];
  }

  /** For the receiver that was last noted. */
  keep(batch: Batch, world: Matrix): void {
    this.next.batches[this.count - 1] = batch;
    this.next.worlds[this.count - 1] = world;
  }

  /** Lets go of all meshes. */
  clear(): void {
    this.last.cut(0);
    this.next.cut(0);
    this.count = 0;
  }
}
