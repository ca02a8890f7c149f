// Gives back what the filter has changed beyond what noise explains, as a James-Stein estimator does, and puts the albedo
// back. So the result converges with the samples. Its last channel is the error before filtering.

import "./common.wgsl";

// What the first level was given.
var noisy: texture_2d_array<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let at = startThread(id);
  if (!isInside(at)) {
    return;
  }
  let center = textureLoad(noisy, at, layer, 0);
  // Where a few samples have all missed the light, only the filter has met the noise.
  let unseen = 25.0 * tuning.spatialShare / settings.sampleCount;
  var noise = 0.0;
  var change = 0.0;
  for (var i = 0; i < 9; i++) {
    let tap = inside(at + vec2i(i % 3, i / 3) - 1);
    let before = textureLoad(noisy, tap, layer, 0);
    let weight = 1.0 / (before.a * before.a + center.a * center.a + TINY);
    let after = textureLoad(input, tap, layer, 0);
    noise += weight * (before.a * before.a + unseen * after.a * after.a);
    change += weight * squared(after.rgb - before.rgb) / 3.0;
  }
  let share = min(tuning.tolerance * noise / (change + TINY), 1.0);
  store(at, vec4f(mix(center.rgb, textureLoad(input, at, layer, 0).rgb, share), center.a) * modulationAt(at));
}
