// Keeps light within what sums and half floats can hold.

import "../../device/gpu/layout.wgsl";
import "./half.wgsl";

// One sample that overflowed would stay in a sum for ever.
fn rtFinite(color: vec3f) -> vec3f {
  return select(vec3f(), color, rtIsFinite(bitcast<vec3u>(color)));
}
