import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import type { Observer } from "@babylonjs/core/Misc/observable.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";

// `mesh.position.x = 1` leaves no trace but a flag on the vector, so a query looks at the flags of all unfrozen nodes.
// Only while many queries in each frame meet many nodes do those vectors get a prototype that reports edits. Wrapping
// the methods of all vectors instead slows Babylon's frames by 15%, even after the wrappers are gone.

interface DirtyFlag {
  _isDirty: boolean;
}

/** Something with a node, which the poller may number. */
export interface Polled {
  readonly node: TransformNode;
  pollIndex: number;
}

/** Position, scaling, rotation, quaternion. */
const VECTORS_PER_NODE = 4;
/** Looking at this many takes less time than the rest of a pick. */
const FEW_NODES = 64;
const POLLS_PER_FRAME = 8;
/** Frames with few queries after which the vectors get their own prototypes back. */
const QUIET_FRAMES = 60;
/** Finding more edited vectors than this one by one is slower than polling. */
const MAX_EDITS = 16;

const WRITERS = /^([xyzw]|set|setAll|copyFrom.*|fromArray|normalize|normalizeFromLength|.*InPlace.*)$/;

const listeners = new Set<DirtyFlag[]>();
/** Each of Babylon's two prototypes to its reporting heir, and back. */
const reporting = new Map<object, object>();
const plain = new Map<object, object>();

function makeReportingPrototypes(): void {
  for (const prototype of [Vector3.prototype, Quaternion.prototype]) {
    const heir = Object.create(prototype);
    for (const [name, old] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (!WRITERS.test(name)) continue;
      const original = old.set ?? old.value;
      const write = function (this: DirtyFlag, ...args: unknown[]): unknown {
        if (!this._isDirty) for (const edits of listeners) if (edits.length <= MAX_EDITS) edits.push(this);
        return original.apply(this, args);
      };
      Object.defineProperty(heir, name, { ...old, [old.set ? "set" : "value"]: write });
    }
    reporting.set(prototype, heir);
    plain.set(heir, prototype);
  }
}

function swapPrototypes(vectors: readonly DirtyFlag[], first: number, end: number, swaps: Map<object, object>): void {
  for (let i = first; i < end; i++) {
    const prototype = swaps.get(Object.getPrototypeOf(vectors[i]));
    if (prototype) Object.setPrototypeOf(vectors[i], prototype);
  }
}

/** Finds the nodes whose position, rotation or scaling was edited in place. */
export class VectorPoller<T extends Polled> {
  private readonly items: T[] = [];
  private readonly vectors: DirtyFlag[] = [];
  private readonly edits: DirtyFlag[] = [];
  private pollsInFrame: number = 0;
  private quietFrames: number = 0;
  /** Set while the vectors report to `edits`. */
  private observer: Observer<Scene> | null = null;

  constructor(
    private readonly scene: Scene,
    private readonly onEdited: (item: T) => void,
  ) {}

  /** Also takes note of vectors that were replaced. */
  add(item: T): void {
    const { vectors } = this;
    const { node } = item;
    if (item.pollIndex < 0) item.pollIndex = this.items.push(item) - 1;
    const at = item.pollIndex * VECTORS_PER_NODE;
    vectors[at] = node.position;
    vectors[at + 1] = node.scaling;
    vectors[at + 2] = node.rotation;
    vectors[at + 3] = node.rotationQuaternion ?? node.rotation;
    if (this.observer) swapPrototypes(vectors, at, at + VECTORS_PER_NODE, reporting);
  }

  remove(item: T): void {
    const { items, vectors } = this;
    if (item.pollIndex < 0) return;
    const last = items.pop()!;
    last.pollIndex = item.pollIndex;
    if (last !== item) items[last.pollIndex] = last;
    vectors.copyWithin(item.pollIndex * VECTORS_PER_NODE, items.length * VECTORS_PER_NODE);
    vectors.length -= VECTORS_PER_NODE;
    item.pollIndex = -1;
    if (items.length <= FEW_NODES) this.stopListening();
  }

  poll(isNewFrame: boolean): void {
    const { edits, items, vectors } = this;
    if (isNewFrame) this.pollsInFrame = 0;
    if (isNewFrame || !this.observer || edits.length > MAX_EDITS) {
      this.pollAll();
    } else {
      for (let i = 0; i < edits.length; i++) {
        for (let at = vectors.indexOf(edits[i]); at >= 0; at = vectors.indexOf(edits[i], at + 1)) {
          this.onEdited(items[Math.floor(at / VECTORS_PER_NODE)]);
        }
      }
    }
    if (edits.length > 0) edits.length = 0;
    if (items.length > FEW_NODES && ++this.pollsInFrame > POLLS_PER_FRAME) this.listen();
  }

  private pollAll(): void {
    const { items, vectors } = this;
    for (let i = 0, at = 0; i < items.length; i++, at += VECTORS_PER_NODE) {
      if (vectors[at]._isDirty || vectors[at + 1]._isDirty || vectors[at + 2]._isDirty || vectors[at + 3]._isDirty) {
        this.onEdited(items[i]);
      }
    }
  }

  private listen(): void {
    this.quietFrames = 0;
    this.pollsInFrame = POLLS_PER_FRAME;
    if (this.observer) return;
    if (reporting.size === 0) makeReportingPrototypes();
    swapPrototypes(this.vectors, 0, this.vectors.length, reporting);
    listeners.add(this.edits);
    this.observer = this.scene.onAfterRenderObservable.add(() => {
      if (++this.quietFrames > QUIET_FRAMES) this.stopListening();
    });
  }

  /** A vector that a node has let go of stays as it is: it only ever reports while it is clean. */
  stopListening(): void {
    if (!listeners.delete(this.edits)) return;
    swapPrototypes(this.vectors, 0, this.vectors.length, plain);
    this.scene.onAfterRenderObservable.remove(this.observer);
    this.observer = null;
  }
}
