// One level of an a-trous filter. It only evens out differences that the noise left in a cell can explain, so it fades
// as the history grows, and keeps the sharp end of a shadow.

@group(1) @binding(3) var input: texture_2d<f32>;
@group(1) @binding(4) var guides: texture_2d<u32>;
@group(1) @binding(5) var output: texture_storage_2d<rgba16float, write>;

// In variances of the difference between two cells.
const REACH: f32 = 4.0;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let stride = u32(settings.stride);
  let size = rtGridSize(stride);
  if (any(id.xy >= size)) {
    return;
  }
  let guide = unpackGuide(textureLoad(guides, id.xy, 0));
  let center = textureLoad(input, id.xy, 0);
  let free = freedom(center);
  if (guide.count == 0.0 || (settings.isColor == 0.0 && all(variance(center) * free == vec4f()))) {
    textureStore(output, id.xy, finish(center));
    return;
  }
  let fromEye = rtUnproject(rtPixelOf(id.xy, stride), guide.depth);
  let tolerance = (1.0 + 0.5 * settings.step) * settings.stride * rtFootprint(guide.depth);
  var sum = center;
  var total = vec4f(1.0);
  for (var i = 0; i < 9; i++) {
    let offset = vec2i(i % 3, i / 3) - 1;
    let cell = vec2u(vec2i(id.xy) + offset * i32(settings.step));
    if (i == 4 || any(cell >= size)) {
      continue;
    }
    let other = unpackGuide(textureLoad(guides, cell, 0));
    let value = textureLoad(input, cell, 0);
    let apart = rtUnproject(rtPixelOf(cell, stride), other.depth) - fromEye;
    let nearness = select(0.5, 0.75, offset.x * offset.y == 0) * sameSurface(guide.normal, other.normal, apart, tolerance);
    let noise = variance(0.5 * (center + value)) * (1.0 / guide.count + 1.0 / max(other.count, 1.0));
    var distance = (value - center) * (value - center) / (REACH * noise + 1e-12);
    if (settings.isColor > 0.0) {
      distance = vec4f(max(distance.r, max(distance.g, distance.b)));
    }
    let weight = nearness * free * exp(-distance);
    sum += weight * value;
    total += weight;
  }
  textureStore(output, id.xy, roundToHalf(finish(sum / total)));
}
