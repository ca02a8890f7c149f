import { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import { Node } from "@babylonjs/core/node.js";
import { patches } from "./patches.js";

// A world matrix is "armed" by a number in one of its private flags, which Babylon only ever tests for truth. So a
// matrix reports once, at the price of one type check, gains no property that would slow Babylon down, and stays
// silent until a query arms it again.

/** Told once when its matrix, or the node that owns it, changes. */
export interface Alarm {
  /** From `registerAlarm`. */
  tag: number;
  /** Frozen nodes can share a matrix. */
  nextAlarm: Alarm | null;
  ring(): void;
}

interface TaggedMatrix {
  _isIdentity3x2Dirty: boolean | number;
}

/** The tag of a matrix that has been written since it was armed, while nothing else happened to its node. */
const WRITTEN = -1;

/** Tag 0 would be false. */
const alarms: (Alarm | undefined)[] = [undefined];
const freeTags: number[] = [];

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
  alarm.nextAlarm = typeof tag === "number" && tag > 0 ? alarms[tag]! : null;
  tagged._isIdentity3x2Dirty = alarm.tag;
}

/** Whether the matrix has new values and that is all: then its node need not be looked at. */
export function wasOnlyWritten(matrix: Matrix): boolean {
  return (matrix as unknown as TaggedMatrix)._isIdentity3x2Dirty === WRITTEN;
}

function ring(tag: number): void {
  for (let alarm = alarms[tag] ?? null; alarm; alarm = alarm.nextAlarm) alarm.ring();
}

/** Rings and disarms whatever waits on the matrix, because its node has changed. */
export function touch(matrix: Matrix): void {
  const tagged = matrix as unknown as TaggedMatrix;
  const tag = tagged._isIdentity3x2Dirty;
  if (typeof tag !== "number") return;
  tagged._isIdentity3x2Dirty = true;
  if (tag > 0) ring(tag);
}

export function touchNode(node: Node): void {
  touch(node._worldMatrix);
}

function noteWrite(matrix: TaggedMatrix, tag: number): void {
  matrix._isIdentity3x2Dirty = WRITTEN;
  if (tag > 0) ring(tag);
}

export function listenToTransforms(): void {
  // Every write to a matrix ends in one of these two, so they have wrappers of their own that can be inlined.
  const matrices = Matrix.prototype as unknown as TaggedMatrix;
  patches.wrap(
    matrices,
    "markAsUpdated",
    (original) =>
      function () {
        const tag = this._isIdentity3x2Dirty;
        original.call(this);
        if (typeof tag === "number") noteWrite(this, tag);
      },
  );
  patches.wrap<TaggedMatrix, [boolean, boolean?, boolean?, (boolean | number)?]>(
    matrices,
    "_updateIdentityStatus",
    (original) =>
      function (isIdentity, isDirty, is3x2, is3x2Dirty) {
        const tag = this._isIdentity3x2Dirty;
        // A copy must not inherit its source's tag.
        original.call(this, isIdentity, isDirty, is3x2, is3x2Dirty !== false);
        if (typeof tag === "number") noteWrite(this, tag);
      },
  );
  patches.before(Matrix.prototype, ["isIdentityAs3x2"], touch);
  const ofNodes = ["markAsDirty", "_syncParentEnabledState", "isVisible", "inheritVisibility"];
  patches.before(Node.prototype, ofNodes, touchNode);
  const ofTransforms = ["_markAsDirtyInternal", "setPivotMatrix", "billboardMode", "infiniteDistance"];
  // These can also give the node another matrix object, which nothing waits on yet.
  const ofMatrices = ["freezeWorldMatrix", "unfreezeWorldMatrix", "resetLocalMatrix"];
  patches.before(TransformNode.prototype, [...ofTransforms, ...ofMatrices], touchNode);
}
