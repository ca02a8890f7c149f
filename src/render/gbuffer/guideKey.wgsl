// What a fragment and a texel of the G-buffer are compared by: a key of the depth's logarithm, and the normal's x and y
// in the view.

const RT_KEY_STEPS_PER_OCTAVE: f32 = 16.0;
// A guide's rest is times minus this beside another surface. That still shows after bilinear filtering.
const RT_KEY_EDGE_SCALE: f32 = 8.0;

fn rtDepthKey(depth: f32) -> f32 {
  return RT_KEY_STEPS_PER_OCTAVE * log2(max(abs(depth), 1e-30));
}

// The change of the key over a step in depth.
fn rtKeyStep(depth: f32, step: f32) -> f32 {
  return RT_KEY_STEPS_PER_OCTAVE * 1.442695 * abs(step) / max(abs(depth), 1e-30);
}

// Below 1, two keys are of one surface. The two sides of a crease are at one depth, so normals count too.
fn rtKeyMismatch(difference: vec3f, tolerance: f32) -> f32 {
  return abs(difference.x) / tolerance + 3.0 * dot(difference.yz, difference.yz);
}
