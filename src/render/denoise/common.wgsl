// What the denoiser's passes share.

import "../gbuffer/surface.wgsl";
import "../shading/half.wgsl";

struct Settings {
  // 1 in each channel that has no noise, and is passed through.
  isExact: vec4f,
  // The output is `darkest + gain * value`.
  darkest: vec4f,
  gain: vec4f,
  stride: f32,
  isColor: f32,
  isReflection: f32,
  // Whether the first three channels of a visibility are one colour.
  isTinted: f32,
  // About the radiance that a colour's alpha stands for.
  skyLevel: f32,
  // The variance of one frame's value, as a multiple of what `variance` assumes.
  noise: f32,
  randomness: f32,
  maxHistory: f32,
  isChanging: f32,
  isCameraStill: f32,
  hasMotion: f32,
  // Of the grid of a pass that has written the mirrors' pixels; 0 if there is none.
  mirrorStride: f32,
  // Between the taps of a smoothing pass, in cells.
  step: f32,
}

var<uniform> settings: Settings;

// What tells whether two cells are on one surface.
struct Guide {
  depth: f32,
  normal: vec3f,
  // How many frames its value is worth. 0 where there is no surface.
  count: f32,
}

fn packGuide(guide: Guide) -> vec4u {
  return vec4u(bitcast<u32>(guide.depth), pack4x8snorm(vec4f(guide.normal, guide.count / 127.0)), 0u, 0u);
}

fn unpackGuide(texel: vec4u) -> Guide {
  let rest = unpack4x8snorm(texel.y);
  return Guide(bitcast<f32>(texel.x), rest.xyz, round(rest.w * 127.0));
}

// `tolerance` is how far off the centre's plane a point may be.
fn sameSurface(normal: vec3f, otherNormal: vec3f, offset: vec3f, tolerance: f32) -> f32 {
  return saturate(2.0 - 2.0 * abs(dot(normal, offset)) / tolerance) * saturate(4.0 * dot(normal, otherNormal) - 2.4);
}

// Of one frame's value, given its mean: a ray is blocked or not, and light varies in proportion to its amount.
fn variance(mean: vec4f) -> vec4f {
  let light = abs(mean.rgb) + abs(mean.a) * settings.skyLevel;
  return settings.noise * select(mean * saturate(1.0 - mean), vec4f(light * light, abs(mean.a)), settings.isColor > 0.0);
}

// A colour's channels are filtered alike, or noise in one would show as a speck of another hue.
fn linkTint(amounts: vec4f) -> vec4f {
  return select(amounts, vec4f(vec3f(max(amounts.r, max(amounts.g, amounts.b))), amounts.a), settings.isTinted > 0.0);
}

// How much of a cell's value may come from other cells and frames.
fn freedom(cell: vec2u) -> vec4f {
  if (settings.isReflection == 0.0) {
    return 1.0 - settings.isExact;
  }
  return vec4f(smoothstep(0.0, 0.15, rtRoughnessOf(textureLoad(rtSurfaces, rtPixelOf(cell, u32(settings.stride)), 0))));
}

fn isLeftToMirrors(pixel: vec2u) -> bool {
  let stride = u32(settings.mirrorStride);
  return stride > 0u && rtIsMirror(pixel) && rtIsMirror(rtPixelOf(pixel / stride, stride));
}

fn finish(value: vec4f) -> vec4f {
  return min(settings.darkest + settings.gain * value, vec4f(RT_MAX_HALF));
}

// Some GPUs cut a float short to store it as a half, and even rounding would lose the small steps of a long history.
// Over the frames, this dither makes both come out right.
fn roundToHalf(value: vec4f) -> vec4f {
  return bitcast<vec4f>((bitcast<vec4u>(value) + ((rtView.frame * 0x9e3779b9u) >> 19u)) & vec4u(0xffffe000u));
}
