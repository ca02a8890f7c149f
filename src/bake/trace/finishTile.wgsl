// Writes the texels as a bake holds them. Filtering blends a texel with all eight around it, so one that a wall or a solid
// parts from a darker one is dimmed toward that one: a shadow that is a texel too wide shows less than a leak.

import "../../render/shading/half.wgsl";
import "./anchors.wgsl";
import "./links.wgsl";
import "./settings.wgsl";
import "./sums.wgsl";
import "./tile.wgsl";

var signals: texture_2d_array<f32>;
// Three words for each texel: four halves of light, and four bytes of direction. A probe's last byte is its reach.
var<storage, read_write> finished: array<u32>;

// Beyond a wall, light that differs by less than this factor does not show.
const CONTRAST: f32 = 3.0;
const ALIKE: f32 = 1.6;

fn lightAt(texel: vec2u) -> vec4f {
  let colors = textureLoad(signals, texel, 0u, 0).rgb + textureLoad(signals, texel, 1u, 0).rgb;
  return vec4f(min(colors, vec3f(RT_MAX_HALF)), saturate(textureLoad(signals, texel, 2u, 0).r));
}

fn brightnessOf(light: vec4f) -> f32 {
  return select(dot(light.rgb, vec3f(1.0)), light.a, bake.sources == 0u);
}

// Whether its own light is that of open space. The test of one texel is noisy, so those that it is linked to vote.
fn isExposed(texel: vec2u) -> bool {
  var votes = 0;
  for (var i = 0u; i < 9u; i++) {
    let isBuried = (anchors[indexInTile(vec2u(vec2i(texel) + directionOf(i)))].flags & BURIED) != 0u;
    votes += select(0, select(2, -2, isBuried) + select(0, select(1, -1, isBuried), i == 4u), i == 4u || reaches(vec2i(texel), directionOf(i), 1));
  }
  return votes > 0 && anchors[indexInTile(texel)].sampleCount > 0u;
}

// Whether the texel is of the same chart, and has light that may be seen.
fn mayLend(lender: vec2u, texel: vec2u) -> bool {
  return isInTile(lender) && anchors[indexInTile(lender)].chart == anchors[indexInTile(texel)].chart && isExposed(lender);
}

// The mean of the darkest of its neighbours, and of those that are much like that one.
fn fillBuried(texel: vec2u) -> vec4f {
  var darkest = 4.0 * RT_MAX_HALF;
  var lenders = 0u;
  for (var i = 0u; i < 9u; i++) {
    let other = vec2u(vec2i(texel) + directionOf(i));
    if (mayLend(other, texel)) {
      lenders |= 1u << i;
      darkest = min(darkest, brightnessOf(lightAt(other)));
    }
  }
  var sum = vec4f();
  var count = 0.0;
  for (var i = 0u; i < 9u; i++) {
    let light = lightAt(vec2u(vec2i(texel) + directionOf(i)));
    let weight = f32((lenders & (1u << i)) != 0u && brightnessOf(light) <= ALIKE * darkest);
    sum += weight * light;
    count += weight;
  }
  return select(lightAt(texel), sum / max(count, 1.0), count > 0.0);
}

fn keepDarkSide(texel: vec2u) -> vec4f {
  var light = lightAt(texel);
  var limit = brightnessOf(light) / CONTRAST;
  for (var i = 0u; i < 9u; i++) {
    let other = vec2u(vec2i(texel) + directionOf(i));
    // An anchor that was moved is beside the solid, and what lies beyond that never reads the texel on this side.
    let isDarker = (anchors[indexInTile(other)].flags & MOVED) == 0u && brightnessOf(lightAt(other)) < limit;
    if (isDarker && !reaches(vec2i(texel), directionOf(i), 1) && mayLend(other, texel)) {
      light = min(light, CONTRAST * lightAt(other));
      limit = brightnessOf(lightAt(other));
    }
  }
  return light;
}

// Over a few texels, since it is not denoised.
fn directionAt(texel: vec2u) -> vec3f {
  let normal = unpackNormal(anchors[indexInTile(texel)].normal);
  var sum = sums[indexInTile(texel)].direction;
  for (var i = 0u; i < select(18u, 0u, bake.isScattered != 0u); i++) {
    let steps = 1 + i32(i / 9u);
    let isLinked = i % 9u != 4u && reaches(vec2i(texel), directionOf(i % 9u), steps);
    let index = indexInTile(vec2u(vec2i(texel) + select(0, steps, isLinked) * directionOf(i % 9u)));
    let added = sums[index].direction;
    // Each is turned to this texel's normal, so that a curve adds no slope.
    let other = unpackNormal(anchors[index].normal);
    sum += added + dot(added, other) * (normal - other);
  }
  let scaled = sum / max(max(abs(sum.x), max(abs(sum.y), abs(sum.z))), 1e-30);
  return select(normal, normalize(scaled), dot(scaled, normal) > 0.01);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let texel = id.xy;
  if (!isInTile(texel)) {
    return;
  }
  let index = indexInTile(texel);
  let anchor = anchors[index];
  var light = lightAt(texel);
  if (anchor.chart != 0u && bake.isScattered == 0u) {
    if (isExposed(texel)) {
      light = keepDarkSide(texel);
    } else {
      light = fillBuried(texel);
    }
  }
  let reach = select(0u, anchor.flags >> REACH_SHIFT, (anchor.flags & BURIED) == 0u);
  finished[3u * index] = pack2x16float(light.rg);
  finished[3u * index + 1u] = pack2x16float(light.ba);
  finished[3u * index + 2u] = select(pack4x8unorm(vec4f(0.5 + 0.5 * directionAt(texel), 0.0)) | (reach << 24u), 0u, anchor.chart == 0u);
}
