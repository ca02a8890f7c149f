/** Points whose x, y and z are the first of every `stride` floats. */
export interface Points {
  readonly positions: Float32Array;
  readonly stride: number;
}

/** Fills `result` with three floats for each point: those that `indices` names, or the first. */
export function packPoints(
  positions: Float32Array,
  stride: number,
  indices: Uint16Array | Uint32Array | null,
  result: Float32Array,
): Float32Array {
  if (stride === 3 && !indices) {
    result.set(positions.subarray(0, result.length));
    return result;
  }
  for (let i = 0, to = 0; to < result.length; i++, to += 3) {
    const from = (indices ? indices[i] : i) * stride;
    result[to] = positions[from];
    result[to + 1] = positions[from + 1];
    result[to + 2] = positions[from + 2];
  }
  return result;
}

/** A copy with three floats for each point. */
export function copyPoints({ positions, stride }: Points): Float32Array {
  return packPoints(positions, stride, null, new Float32Array(3 * Math.ceil(positions.length / stride)));
}
