// Enlarges a preview's cells, and blends them into the last picture as temporal upsampling does (Karis 2014).

import "../../../render/shading/half.wgsl";
import "../turn.wgsl";

struct Blend {
  // The pixel of each cell that was traced.
  place: u32,
  // The frames that the history is worth. 0 if there is none.
  frames: f32,
  // Whether anything has changed since the history.
  isStale: u32,
}

var<uniform> blend: Blend;
var colors: texture_2d<f32>;
var motions: texture_2d<f32>;
var history: texture_2d<f32>;
var linear: sampler;
var output: texture_storage_2d<rgba16float, write>;

// In standard errors of the cells' samples: what the denoiser leaves, and how far the history may be from the cells around.
const LEFT_NOISE: f32 = 0.08;
const TOLERANCE: f32 = 0.25;

fn historyTap(at: vec2f) -> vec4f {
  return textureSampleLevel(history, linear, at / vec2f(turn.size), 0.0);
}

// Catmull-Rom in five taps, since a bilinear one would blur the history a little more in every frame.
fn historyAt(at: vec2f) -> vec4f {
  let center = floor(at - 0.5) + 0.5;
  let t = at - center;
  let before = -0.5 * t * (1.0 - t) * (1.0 - t);
  let after = -0.5 * t * t * (1.0 - t);
  let inner = 1.0 - before - after;
  let middle = center + t * (0.5 + t * (2.0 - 1.5 * t)) / inner;
  let weights = vec4f(before.x * inner.y, after.x * inner.y, inner.x * before.y, inner.x * after.y);
  let outer = mat4x4f(historyTap(vec2f(center.x - 1.0, middle.y)), historyTap(vec2f(center.x + 2.0, middle.y)), historyTap(vec2f(middle.x, center.y - 1.0)), historyTap(vec2f(middle.x, center.y + 2.0)));
  let core = historyTap(middle);
  let sharp = (outer * weights + inner.x * inner.y * core) / (dot(weights, vec4f(1.0)) + inner.x * inner.y);
  // It must not ring around a highlight.
  return clamp(sharp, 0.75 * core, 1.25 * core);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (any(id.xy >= turn.size)) {
    return;
  }
  let stride = f32(turn.stride);
  let last = vec2f(cellCounts() - 1u);
  // The traced pixels form a grid. This is the pixel's place in it.
  let inGrid = clamp((vec2f(id.xy) - vec2f(pixelAt(vec2u(), blend.place))) / stride, vec2f(), last);
  let uv = (inGrid + 0.5) / vec2f(textureDimensions(colors));
  let current = textureSampleLevel(colors, linear, uv, 0.0);
  let motion = textureSampleLevel(motions, linear, uv, 0.0);
  let was = vec2f(id.xy) + 0.5 + motion.xy;
  if (blend.frames == 0.0 || any(was < vec2f()) || any(was > vec2f(turn.size))) {
    textureStore(output, id.xy, current);
    return;
  }
  var old = historyAt(was);
  var doubt = 0.0;
  let nearest = round(inGrid);
  if (blend.isStale != 0u) {
    var low = current;
    var high = current;
    for (var i = 0; i < 9; i++) {
      let color = textureLoad(colors, vec2u(clamp(nearest + vec2f(vec2i(i % 3, i / 3) - 1), vec2f(), last)), 0);
      low = min(low, color);
      high = max(high, color);
    }
    let tolerance = TOLERANCE * motion.zzzw;
    let clamped = clamp(old, low - tolerance, high + tolerance);
    // A history that is far outside is of something else.
    doubt = saturate(0.5 * distance(old, clamped) / (length(high - low + 2.0 * tolerance) + 1e-6) - 0.25);
    old = clamped;
  }
  // The more frames there are, the nearer a traced pixel must be to count.
  let radius = max(0.5, 0.5 * stride / sqrt(blend.frames));
  let apart = (inGrid - nearest) * stride / radius;
  let weight = exp(-0.5 * dot(apart, apart));
  let meanWeight = min(1.0, 6.28 * radius * radius / (stride * stride));
  let evenShare = 1.0 / (1.0 + blend.frames);
  let nearShare = max(weight / (weight + blend.frames * meanWeight), 0.3 * evenShare);
  // What noise explains is blended evenly, or it would print the grid.
  let noise = clamp(current - old, -LEFT_NOISE * motion.zzzw, LEFT_NOISE * motion.zzzw);
  let blended = old + evenShare * noise + nearShare * (current - old - noise);
  textureStore(output, id.xy, min(mix(blended, current, doubt), vec4f(vec3f(RT_MAX_HALF), 1.0)));
}
