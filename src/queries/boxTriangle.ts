/**
 * Whether a triangle meets the box with these half sizes around the origin, by the thirteen axes that could part
 * them (Akenine-Möller 2001). Every corner is projected on each, so triangles with no area need no special case.
 */
export function triangleMeetsBox(corners: Float64Array, half: ArrayLike<number>): boolean {
  if (separates(corners, half, 1, 0, 0) || separates(corners, half, 0, 1, 0) || separates(corners, half, 0, 0, 1)) {
    return false;
  }
  let previousX = 0, previousY = 0, previousZ = 0; // prettier-ignore
  for (let from = 6, to = 0; to < 9; from = to, to += 3) {
    const x = corners[to] - corners[from];
    const y = corners[to + 1] - corners[from + 1];
    const z = corners[to + 2] - corners[from + 2];
    if (
      separates(corners, half, 0, z, -y) ||
      separates(corners, half, -z, 0, x) ||
      separates(corners, half, y, -x, 0)
    ) {
      return false;
    }
    if (to === 3) {
      const [nx, ny, nz] = [
        previousY * z - previousZ * y,
        previousZ * x - previousX * z,
        previousX * y - previousY * x,
      ];
      if (separates(corners, half, nx, ny, nz)) return false;
    }
    previousX = x;
    previousY = y;
    previousZ = z;
  }
  return true;
}

function separates(corners: Float64Array, half: ArrayLike<number>, x: number, y: number, z: number): boolean {
  const reach = Math.abs(x) * half[0] + Math.abs(y) * half[1] + Math.abs(z) * half[2];
  const a = x * corners[0] + y * corners[1] + z * corners[2];
  const b = x * corners[3] + y * corners[4] + z * corners[5];
  const c = x * corners[6] + y * corners[7] + z * corners[8];
  return a > reach ? b > reach && c > reach : a < -reach && b < -reach && c < -reach;
}
