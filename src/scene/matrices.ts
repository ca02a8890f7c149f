// A matrix is Babylon's: sixteen numbers, translation at 12 to 14.

export type Numbers = ArrayLike<number>;

export function determinant(m: Numbers): number {
  return m[0] * (m[5] * m[10] - m[6] * m[9]) - m[1] * (m[4] * m[10] - m[6] * m[8]) + m[2] * (m[4] * m[9] - m[5] * m[8]);
}

/** The affine matrix that applies `first`, which starts at `at`, and then `second`. */
export function concatenate(first: Numbers, at: number, second: Numbers, result: Float64Array): Float64Array {
  for (let row = 0; row < 16; row += 4) {
    const x = first[at + row];
    const y = first[at + row + 1];
    const z = first[at + row + 2];
    for (let axis = 0; axis < 3; axis++) {
      const translation = row === 12 ? second[12 + axis] : 0;
      result[row + axis] = x * second[axis] + y * second[4 + axis] + z * second[8 + axis] + translation;
    }
  }
  return result;
}

/** Writes DXR's three rows of four, for a space whose origin is at `origin`. Returns whether anything changed. */
export function writeTransform3x4(m: Numbers, origin: Numbers, result: Float32Array, at: number): boolean {
  let isChanged = false;
  for (let row = 0; row < 3; row++) {
    for (let column = 0; column < 4; column++) {
      const value = Math.fround(m[column * 4 + row] - (column === 3 ? origin[row] : 0));
      isChanged ||= result[at + row * 4 + column] !== value;
      result[at + row * 4 + column] = value;
    }
  }
  return isChanged;
}
