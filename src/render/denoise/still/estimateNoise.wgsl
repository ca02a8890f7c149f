// Takes the albedo and the fireflies out of a signal, and steadies the estimate of its error.

import "./common.wgsl";
import "./window.wgsl";

// Half the difference between the halves of a texel's samples, in its standard errors.
var halves: texture_2d<f32>;

struct Texel {
  brightness: f32,
  error: f32,
  // As in `halves`, squared.
  disagreement: f32,
}

var<workgroup> texels: array<Texel, SIDE * SIDE>;

fn signalAt(at: vec2i) -> vec4f {
  return textureLoad(input, at, layer, 0) / modulationAt(at);
}

fn texelAt(corner: i32, i: i32) -> Texel {
  return texels[inWindow(corner, i)];
}

// The second brightest texel around is the measure, so that two fireflies do not vouch for each other.
fn brightnessLimit(corner: i32) -> f32 {
  var first = 0.0;
  var second = 0.0;
  for (var i = 0; i < 25; i++) {
    let brightness = select(texelAt(corner, i).brightness, 0.0, i == 12);
    second = max(second, min(first, brightness));
    first = max(first, brightness);
  }
  return tuning.fireflyRatio * second;
}

// A glint that many samples agree on is no firefly, so nothing is lost in the end.
fn keptShare(own: Texel, limit: f32) -> f32 {
  let excess = max(own.brightness - limit, 0.0);
  let belief = select(0.0, saturate(0.5 * excess / (own.error + TINY) - 1.0), settings.sampleCount > 1.0);
  return saturate(1.0 - excess * (1.0 - belief) / (own.brightness + TINY));
}

// A texel whose samples have all missed the light knows of no error, but its neighbours do.
fn pooledVariance(corner: i32, own: f32, limit: f32) -> f32 {
  var sum = 0.0;
  for (var i = 0; i < 9; i++) {
    sum += select(min(texelAt(corner + SIDE + 1, i % 3 + i / 3 * 5).error, limit + own), 0.0, i == 4);
  }
  return mix(sum * sum / 64.0, own * own, tuning.ownShare);
}

// Stratified samples have less error than their variance says.
fn stratifiedShare(corner: i32, own: f32) -> f32 {
  var sums = vec2f(0.01);
  for (var i = 0; i < 25; i++) {
    let texel = texelAt(corner, i);
    let variance = texel.error * texel.error;
    sums += vec2f(texel.disagreement, 1.0) * variance / (variance + own * own + TINY);
  }
  return pow(sums.x / sums.y, tuning.stratification);
}

// A few samples say little of their own variance. This is that between texels.
fn spatialVariance(corner: i32, limit: f32) -> f32 {
  var sums = vec4f();
  for (var i = 0; i < 16; i++) {
    let at = squareAt(corner, i);
    let square = min(vec4f(texels[at.x].brightness, texels[at.y].brightness, texels[at.z].brightness, texels[at.w].brightness), vec4f(limit));
    let apart = square.xxxy - square.yzwz;
    sums += apart * apart;
  }
  return leastVariance(sums);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
  let at = startThread(id);
  for (var i = i32(local.x + 8u * local.y); i < SIDE * SIDE; i += 64) {
    let source = sourceOf(at - vec2i(local.xy), i, settings.size);
    let signal = signalAt(source);
    let half = textureLoad(halves, source, 0).x;
    texels[i] = Texel(dot(signal.rgb, vec3f(1.0 / 3.0)), signal.a, half * half);
  }
  workgroupBarrier();
  if (!isInside(at)) {
    return;
  }
  let corner = i32(local.x) + i32(local.y) * SIDE;
  let own = texelAt(corner, 12);
  let limit = brightnessLimit(corner);
  let kept = keptShare(own, limit);
  var variance = pooledVariance(corner, kept * own.error, limit);
  if (tuning.stratification > 0.0) {
    variance *= stratifiedShare(corner, own.error);
  }
  if (tuning.spatialShare > 0.0) {
    variance += tuning.spatialShare / settings.sampleCount * spatialVariance(corner, max(limit, kept * own.brightness));
  }
  store(at, vec4f(kept * signalAt(at).rgb, sqrt(variance)));
}
