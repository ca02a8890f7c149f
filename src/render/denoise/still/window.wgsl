// A workgroup of 8 by 8 keeps its texels and two more on each side, so that each thread has the 5 by 5 around its own.

const SIDE: i32 = 12;

// The texel that the workgroup keeps at this index. The image is mirrored, since a repeated texel would vouch for itself.
fn sourceOf(groupCorner: vec2i, index: i32, size: vec2i) -> vec2i {
  let at = groupCorner + vec2i(index % SIDE, index / SIDE) - 2;
  return max(size - 1 - abs(size - 1 - abs(at)), vec2i());
}

// The index of one of a thread's 25 texels, from that of their corner. The 12th is the middle.
fn inWindow(corner: i32, i: i32) -> i32 {
  return corner + i % 5 + i / 5 * SIDE;
}

// The indices of one of the window's 16 squares of texels. Its `xxxy` and `yzwz` are a pair in each of four directions.
fn squareAt(corner: i32, i: i32) -> vec4i {
  return corner + i % 4 + i / 4 * SIDE + vec4i(0, 1, SIDE, SIDE + 1);
}

// From the squares' sums of squared differences. An edge has a direction with none, and noise has not.
fn leastVariance(sums: vec4f) -> f32 {
  return min(min(sums.x, sums.y), min(sums.z, sums.w)) / 32.0;
}
