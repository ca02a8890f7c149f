// One level of a variance-guided a-trous filter (Schied et al. 2017). Opposite taps also count as a pair, as in Rousselle,
// Knaus and Zwicker 2012, so that an even slope is smoothed along and not flattened.

import "./common.wgsl";
extern reaches;

struct Tap {
  color: vec3f,
  variance: f32,
  surface: Surface,
  // Less for a noisier one, which evens out specks.
  trust: f32,
}

fn tapAt(place: vec2i) -> Tap {
  let at = inside(place);
  let signal = textureLoad(input, at, layer, 0);
  let variance = signal.a * signal.a;
  let trust = pow(variance + 3e-5 * squared(signal.rgb) + TINY, -tuning.outlierPower);
  return Tap(signal.rgb, variance, surfaceAt(at), select(0.0, trust, isInside(place)));
}

fn colorDistance(a: Tap, b: Tap) -> f32 {
  return squared(a.color - b.color) / (a.variance + b.variance + TINY);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let at = startThread(id);
  if (!isInside(at)) {
    return;
  }
  let center = tapAt(at);
  // Among a few samples, no variance may only mean that all have missed the light.
  if (center.variance == 0.0 && (tuning.spatialShare == 0.0 || any(center.color > vec3f()))) {
    store(at, vec4f(center.color, 0.0));
    return;
  }
  let scales = guideScalesAt(at);
  var sum = vec3f();
  var variance = center.variance;
  var total = 1.0;
  for (var i = 0; i < 4; i++) {
    let direction = vec2i(i % 3, i / 3) - 1;
    let steps = i32(1u << settings.level);
    let a = tapAt(at + steps * direction);
    let b = tapAt(at - steps * direction);
    let reached = vec2f(vec2(reaches(at, direction, steps), reaches(at, -direction, steps)));
    // Uncapped, a black texel with no noise would swallow its neighbours.
    let trusts = reached * min(vec2f(a.trust, b.trust) / center.trust, vec2f(2.0));
    let guides = vec2f(guideDistance(center.surface, a.surface, scales), guideDistance(center.surface, b.surface, scales));
    let singles = trusts * exp2(-guides - tuning.colorWeight * vec2f(colorDistance(center, a), colorDistance(center, b)));
    let between = Surface(0.5 * (a.surface.albedo + b.surface.albedo), 0.5 * (a.surface.normal + b.surface.normal));
    let middle = Tap(0.5 * (a.color + b.color), 0.25 * (a.variance + b.variance), between, min(trusts.x, trusts.y));
    let bend = 0.4 * (guides.x + guides.y) + 1.6 * guideDistance(center.surface, between, scales);
    let pair = middle.trust * exp2(-bend - tuning.slopeWeight * colorDistance(center, middle));
    let weights = (singles + pair) * select(0.31, 0.39, i % 2 == 1);
    sum += weights.x * (a.color - center.color) + weights.y * (b.color - center.color);
    variance += dot(weights * weights, vec2f(a.variance, b.variance));
    total += weights.x + weights.y;
  }
  store(at, vec4f(max(center.color + sum / total, vec3f()), sqrt(variance) / total));
}
