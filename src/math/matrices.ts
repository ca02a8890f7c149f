// A matrix is Babylon's: sixteen numbers, translation at 12 to 14.

export type Numbers = ArrayLike<number>;

export function determinant(m: Numbers): number {
  return m[0] * (m[5] * m[10] - m[6] * m[9]) - m[1] * (m[4] * m[10] - m[6] * m[8]) + m[2] * (m[4] * m[9] - m[5] * m[8]);
}

const thickened = /* @__PURE__ */ new Float64Array(16);

/**
 * Null unless the matrix at `at` lays its mesh in a plane. Then it is a copy, valid until the next call, that has an
 * inverse: the mesh keeps a thickness that is below the rounding of its vertices. It is NaN if no area is left either.
 */
export function thicken(m: Numbers, at: number): Float64Array | null {
  const ax = m[at], ay = m[at + 1], az = m[at + 2], bx = m[at + 4], by = m[at + 5], bz = m[at + 6]; // prettier-ignore
  const cx = m[at + 8], cy = m[at + 9], cz = m[at + 10]; // prettier-ignore
  const volume = ax * (by * cz - bz * cy) + ay * (bz * cx - bx * cz) + az * (bx * cy - by * cx);
  const squares = (ax * ax + ay * ay + az * az) * (bx * bx + by * by + bz * bz) * (cx * cx + cy * cy + cz * cz);
  // If an axis is zero the inverse is precise however thin the mesh. If not, half of a double's bits are spent.
  return volume * volume <= squares * 2 ** -48
    ? addCofactors(m, at, (squares > 0 ? 2 ** -24 : 2 ** -30) * (volume < 0 ? -1 : 1))
    : null;
}

/** The cofactors of a flat matrix take the direction that it loses to the plane's normal. */
function addCofactors(m: Numbers, at: number, thickness: number): Float64Array {
  const entry = (row: number, column: number): number => m[at + 4 * (row % 3) + (column % 3)];
  let squares = 0;
  for (let i = 0; i < 16; i++) {
    const row = i >> 2, column = i & 3; // prettier-ignore
    const cofactor =
      entry(row + 1, column + 1) * entry(row + 2, column + 2) - entry(row + 1, column + 2) * entry(row + 2, column + 1);
    squares += (thickened[i] = row < 3 && column < 3 ? cofactor : 0) ** 2;
  }
  for (let i = 0; i < 16; i++) thickened[i] = m[at + i] + (thickened[i] * thickness) / Math.sqrt(Math.sqrt(squares));
  return thickened;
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
