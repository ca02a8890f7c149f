import type { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Change, ChangeCursor } from "../../scene/changeLog.js";
import type { SceneModel } from "../../scene/sceneModel.js";
import type { MeshList } from "./gBuffer.js";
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
  /** The `updateFlag` of each matrix that is remembered. */
  readonly stamps: number[] = [];
  /** By their place in the list. */
  current = new List();
  private last = new List();
  private readonly changes: ChangeCursor;
  /** By the model's slot. Null for a mesh that is hidden or a backdrop. */
  private readonly shownWorlds: (Matrix | null)[] = [];

  constructor(private readonly model: SceneModel) {
    this.changes = new ChangeCursor(model.changes, Change.Placement);
  }

  /** Finds what is known of a new list. The loops are short, so that the processor overlaps their misses. */
  recall({ data, length }: MeshList): void {
    const { current: last, last: current, stamps } = this;
    [this.last, this.current] = [last, current];
    if (this.findRelinks()) last.cut(0);
    current.cut(length);
    const { receivers, batches, worlds } = current;
    const known = last.receivers;
    for (let i = 0, from = 0; i < length; i++) {
      const receiver = (receivers[i] = data[i]);
      const end = Math.min(known.length, from + LOOK_AHEAD);
      let at = from;
      while (at < end && known[at] !== receiver) at++;
      batches[i] = at < end ? last.batches[at] : null;
      worlds[i] = at < end ? last.worlds[at] : null;
      if (at < end) from = at + 1;
    }
    for (let i = 0; i < length; i++) stamps[i] = worlds[i]?.updateFlag ?? -1;
  }

  keep(index: number, batch: Batch | null, world: Matrix | null): void {
    this.current.batches[index] = batch;
    this.current.worlds[index] = world;
  }

  /** Lets go of all meshes. */
  clear(): void {
    this.last.cut(0);
    this.current.cut(0);
  }

  /** Whether any mesh has been shown or hidden, or has another object for its matrix. */
  private findRelinks(): boolean {
    const { changes, model, shownWorlds } = this;
    let isRelinked = false;
    for (let i = changes.read() - 1; i >= 0; i--) {
      const slot = changes.slots[i];
      const mesh = model.entries[slot]?.mesh;
      const world = mesh?.isVisible && mesh.isEnabled() && !mesh.infiniteDistance ? mesh.getWorldMatrix() : null;
      isRelinked ||= world !== shownWorlds[slot];
      shownWorlds[slot] = world;
    }
    return isRelinked;
  }
}
