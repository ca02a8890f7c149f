import { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import { frozenWrites } from "./nodePoller.js";

// Every write to a matrix ends in one of these two methods. A frozen matrix that has them as its own reports edits,
// and no other matrix pays for that. They stay for good: deleting a property would slow all code that meets the object.

function markAsUpdated(this: Matrix): void {
  frozenWrites.count++;
  Matrix.prototype.markAsUpdated.call(this);
}

function copyFrom(this: Matrix, other: Matrix): Matrix {
  frozenWrites.count++;
  return Matrix.prototype.copyFrom.call(this, other);
}

/** Returns false if the matrix has someone else's methods. */
function countWrites(matrix: Matrix): boolean {
  const names = ["markAsUpdated", "copyFrom"] as const;
  if (names.every((name) => matrix[name] === Matrix.prototype[name])) {
    for (const [i, value] of [markAsUpdated, copyFrom].entries()) {
      Reflect.defineProperty(matrix, names[i], { value, writable: true, configurable: true });
    }
  }
  return matrix.markAsUpdated === markAsUpdated;
}

export function enableWriteCounts(): void {
  frozenWrites.watch = countWrites;
}
