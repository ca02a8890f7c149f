/**
 * A quick test of whether two triangles are farther apart than `limit`: along the line between their centres, or
 * along either normal. False says nothing.
 */
export function areFartherThan(a: Float64Array, b: Float64Array, search: { limit: number }): boolean {
  const x = b[0] + b[3] + b[6] - (a[0] + a[3] + a[6]);
  const y = b[1] + b[4] + b[7] - (a[1] + a[4] + a[7]);
  const z = b[2] + b[5] + b[8] - (a[2] + a[5] + a[8]);
  const a0 = x * a[0] + y * a[1] + z * a[2], a1 = x * a[3] + y * a[4] + z * a[5], a2 = x * a[6] + y * a[7] + z * a[8]; // prettier-ignore
  const b0 = x * b[0] + y * b[1] + z * b[2], b1 = x * b[3] + y * b[4] + z * b[5], b2 = x * b[6] + y * b[7] + z * b[8]; // prettier-ignore
  const gap = Math.min(b0, b1, b2) - Math.max(a0, a1, a2);
  if (gap > search.limit * Math.sqrt(x * x + y * y + z * z)) return true;
  return isBeyondPlane(a, b, search) || isBeyondPlane(b, a, search);
}

function isBeyondPlane(own: Float64Array, p: Float64Array, { limit }: { limit: number }): boolean {
  const x = own[0], y = own[1], z = own[2]; // prettier-ignore
  const ux = own[3] - x, uy = own[4] - y, uz = own[5] - z, vx = own[6] - x, vy = own[7] - y, vz = own[8] - z; // prettier-ignore
  const nx = uy * vz - uz * vy, ny = uz * vx - ux * vz, nz = ux * vy - uy * vx; // prettier-ignore
  // A needle's normal is not square to its edges.
  const tilt = Math.abs(nx * ux + ny * uy + nz * uz) + Math.abs(nx * vx + ny * vy + nz * vz);
  const reach = limit * Math.sqrt(nx * nx + ny * ny + nz * nz) + tilt;
  const a = nx * (p[0] - x) + ny * (p[1] - y) + nz * (p[2] - z);
  const b = nx * (p[3] - x) + ny * (p[4] - y) + nz * (p[5] - z);
  const c = nx * (p[6] - x) + ny * (p[7] - y) + nz * (p[8] - z);
  return ((+(a > reach) & +(b > reach) & +(c > reach)) | (+(a < -reach) & +(b < -reach) & +(c < -reach))) !== 0;
}
