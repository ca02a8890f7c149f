import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import { Node } from "@babylonjs/core/node.js";
import { before, wrap } from "./patches.js";

// A world matrix is "armed" by a number in one of its private flags, where Babylon only ever tests for truth and
// which every write resets. So a matrix reports once, at the price of one type check, gains no property that would
// slow Babylon down, and stays silent until a query arms it again.

/** Told once when its matrix, or the node that owns it, changes. */
export interface Alarm {
  /** From `registerAlarm`. */
  tag: number;
  /** Frozen nodes can share a matrix. */
  nextAlarm: Alarm | null;
  ring(): void;
}

export interface DirtyFlag {
  _isDirty: boolean;
}

interface TaggedMatrix {
  _isIdentity3x2Dirty: boolean | number;
}

/** Tag 0 would be false. */
const alarms: (Alarm | undefined)[] = [undefined];
const freeTags: number[] = [];

const MAX_EDITED_VECTORS = 16;
/** The latest in-place edits of positions, rotations and scalings: a ring, and how many there have been. */
export const vectorEdits = { latest: new Array<DirtyFlag | null>(MAX_EDITED_VECTORS).fill(null), count: 0 };

export function registerAlarm(alarm: Alarm): number {
  const tag = freeTags.pop() ?? alarms.length;
  alarms[tag] = alarm;
  return tag;
}

/** The alarm must not be armed. */
export function unregisterAlarm({ tag }: Alarm): void {
  alarms[tag] = undefined;
  freeTags.push(tag);
}

export function arm(matrix: Matrix, alarm: Alarm): void {
  const tagged = matrix as unknown as TaggedMatrix;
  const tag = tagged._isIdentity3x2Dirty;
  alarm.nextAlarm = typeof tag === "number" ? alarms[tag]! : null;
  tagged._isIdentity3x2Dirty = alarm.tag;
}

/** Rings and disarms whatever waits on the matrix. */
export function touch(matrix: Matrix): void {
  const tagged = matrix as unknown as TaggedMatrix;
  const tag = tagged._isIdentity3x2Dirty;
  if (typeof tag !== "number") return;
  tagged._isIdentity3x2Dirty = true;
  for (let alarm = alarms[tag] ?? null; alarm; alarm = alarm.nextAlarm) alarm.ring();
}

export function touchNode(node: Node): void {
  touch(node._worldMatrix);
}

/** Only the vectors of a node are ever clean, so the test passes over all others. */
function noteEdit(vector: DirtyFlag): void {
  if (vector._isDirty === false) vectorEdits.latest[vectorEdits.count++ % MAX_EDITED_VECTORS] = vector;
}

export function listenToTransforms(): void {
  // The hottest methods have wrappers of their own, which the compiler can inline.
  wrap(
    Matrix.prototype,
    "markAsUpdated",
    (original) =>
      function () {
        touch(this);
        return original.call(this);
      },
  );
  wrap<Matrix, [boolean, boolean?, boolean?, (boolean | number)?]>(
    Matrix.prototype,
    "_updateIdentityStatus",
    (original) =>
      function (isIdentity, isDirty, is3x2, is3x2Dirty = true) {
        touch(this);
        // A copy must not inherit the tag.
        return original.call(this, isIdentity, isDirty, is3x2, is3x2Dirty !== false);
      },
  );
  wrap<Vector3, [number, number, number]>(
    Vector3.prototype,
    "copyFromFloats",
    (original) =>
      function (x, y, z) {
        noteEdit(this);
        return original.call(this, x, y, z);
      },
  );
  before(Matrix.prototype, ["isIdentityAs3x2"], touch);
  const inPlace = ["x", "y", "z", "addInPlace", "addInPlaceFromFloats", "subtractInPlace", "scaleInPlace"];
  before(Vector3.prototype, [...inPlace, "setAll", "multiplyInPlace", "negateInPlace"], noteEdit);
  before(Quaternion.prototype, ["x", "y", "z", "w", "copyFrom", "copyFromFloats"], noteEdit);
  before(Node.prototype, ["markAsDirty", "_syncParentEnabledState", "isVisible", "inheritVisibility"], touchNode);
  before(
    TransformNode.prototype,
    ["_markAsDirtyInternal", "setPivotMatrix", "billboardMode", "infiniteDistance", "freezeWorldMatrix"],
    touchNode,
  );
}
