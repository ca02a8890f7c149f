// How normals and depths are stored, for the G-buffer's readers.

// The octahedral coordinates that rtPackNormal has packed.
fn rtFoldedNormal(packed: f32) -> vec2f {
  let bits = u32(packed);
  return vec2f(vec2u(bits & 0xfffu, bits >> 12u)) / 2047.0 - 1.0;
}

fn rtUnfoldNormal(folded: vec2f) -> vec3f {
  let z = 1.0 - abs(folded.x) - abs(folded.y);
  return normalize(vec3f(folded - select(vec2f(-1.0), vec2f(1.0), folded >= vec2f()) * max(-z, 0.0), z));
}

fn rtUnpackSurfaceNormal(packed: f32) -> vec3f {
  return rtUnfoldNormal(rtFoldedNormal(packed));
}

// A depth in two half floats: sixteenths of an octave, and a small, signed rest that is never 0.
fn rtSplitDepth(depth: f32) -> vec2f {
  let size = max(abs(depth), 1e-30);
  let steps = floor(16.0 * log2(size));
  return vec2f(steps, (size * exp2(steps / -16.0) - 0.99) * select(1.0, -1.0, depth < 0.0));
}

fn rtJoinDepth(halves: vec2f) -> f32 {
  return exp2(halves.x / 16.0) * (halves.y + 0.99 * sign(halves.y));
}
