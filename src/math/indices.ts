/** The place of the first index that is `limit` or more, or -1. `count` is a multiple of three. */
export function findOutOfRange(indices: Uint16Array | Uint32Array, count: number, limit: number): number {
  for (let i = 0; i < count; i += 3) {
    if (indices[i] >= limit) return i;
    if (indices[i + 1] >= limit) return i + 1;
    if (indices[i + 2] >= limit) return i + 2;
  }
  return -1;
}
