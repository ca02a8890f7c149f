// One level of an a-trous filter. It only evens out differences that the noise left in a cell can explain, so it fades
// as the history grows, and keeps the sharp end of a shadow.

import "./common.wgsl";

var input: texture_2d<f32>;
var guides: texture_2d<u32>;
var output: texture_storage_2d<rgba16float, write>;

// In variances of the difference between two cells.
const REACH: f32 = 4.0;

// The share of one frame's variance that is left after `count`. Visibility's evenly spread rays soon beat random ones,
// and each level leaves less for the next.
fn residue(count: f32) -> f32 {
  return select(min(1.0, max(12.0 / count, settings.randomness) / settings.step), 1.0, settings.isColor > 0.0) / count;
}

struct Tap {
  value: vec4f,
  weight: f32,
  residue: f32,
}

fn loadTap(place: vec2i, center: Guide, fromEye: vec3f, tolerance: f32) -> Tap {
  let stride = u32(settings.stride);
  let cell = min(vec2u(place), rtGridSize(stride) - 1u);
  let guide = unpackGuide(textureLoad(guides, cell, 0));
  let apart = rtUnproject(rtPixelOf(cell, stride), guide.depth) - fromEye;
  let weight = select(0.0, sameSurface(center.normal, guide.normal, apart, tolerance), all(cell == vec2u(place)));
  return Tap(textureLoad(input, cell, 0), weight, residue(max(guide.count, 1.0)));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let id = rtInBand(thread);
  let stride = u32(settings.stride);
  if (any(id.xy >= rtGridSize(stride)) || isLeftToMirrors(id.xy)) {
    return;
  }
  let guide = unpackGuide(textureLoad(guides, id.xy, 0));
  let center = textureLoad(input, id.xy, 0);
  let free = freedom(id.xy);
  // Where few random rays get through, a cell that none has reached is a speck and not an umbra.
  if (guide.count == 0.0 || (settings.isColor + settings.randomness == 0.0 && all(variance(center) * free == vec4f()))) {
    textureStore(output, id.xy, finish(center));
    return;
  }
  let fromEye = rtUnproject(rtPixelOf(id.xy, stride), guide.depth);
  let tolerance = (1.0 + 0.5 * settings.step) * settings.stride * rtFootprint(guide.depth);
  // The sky's share has no rare, bright samples, so the earlier levels have evened it out. Wide ones would leave bands.
  let trust = vec4f(vec3f(1.0), select(1.0, min(1.0, max(12.0 / guide.count, 1.0 / settings.step) / settings.step), settings.isColor > settings.isReflection));
  var sum = center;
  var total = vec4f(1.0);
  for (var i = 0; i < 4; i++) {
    let offset = (vec2i(i % 3, i / 3) - 1) * i32(settings.step);
    // Opposite cells count as one, so that an even slope is no difference, and is not flattened.
    let a = loadTap(vec2i(id.xy) + offset, guide, fromEye, tolerance);
    let b = loadTap(vec2i(id.xy) - offset, guide, fromEye, tolerance);
    let share = a.weight / max(a.weight + b.weight, 1e-6);
    let value = mix(b.value, a.value, share);
    // The middle of a lit cell and a dark one would pass for a noisy penumbra.
    let own = 0.5 * (variance(abs(center)) + mix(variance(abs(b.value)), variance(abs(a.value)), share));
    let noise = select(own, variance(0.5 * (abs(center) + abs(value))), settings.isColor > 0.0) * (residue(guide.count) + mix(b.residue, a.residue, share));
    var distance = linkTint((value - center) * (value - center) / (REACH * noise * trust + 1e-12));
    if (settings.isColor > 0.0) {
      distance = vec4f(max(max(distance.r, distance.a), max(distance.g, distance.b)));
    }
    // One cell alone does flatten a slope, which is a fair price only while there is little history.
    let nearness = mix(min(a.weight, b.weight), max(a.weight, b.weight), min(0.2, 2.0 / guide.count)) * select(1.0, 1.5, i % 2 == 1);
    let weight = nearness * free * exp(-distance);
    sum += weight * value;
    total += weight;
  }
  textureStore(output, id.xy, roundToHalf(finish(sum / total)));
}
