// Copies a texture and its mip levels into a rectangle of the atlas's pages. The variant is the encoding.

import "./atlasPages.wgsl";
import { atlasConstants } from "./atlasLayout.js";
import "../shading/half.wgsl";

struct TilePart {
  // Of the copy's finest level.
  size: vec2u,
  // The rectangle, in pages, and its first page, counted from the texture's.
  extent: vec2u,
  page: u32,
  lastLevel: u32,
  // How often the texture has been halved.
  halvings: u32,
  lastSourceLevel: u32,
}

var source: texture_2d<f32>;
var<uniform> part: TilePart;

const MAX_TAPS: f32 = 8.0;

// One texel of the source, or the mean of several where a texture with no mipmaps shrinks.
fn readSource(texel: vec2u, size: vec2u, level: u32) -> vec4f {
  let ratio = vec2f(textureDimensions(source, level)) / vec2f(size);
  let taps = vec2u(clamp(ratio + 0.5, vec2f(1.0), vec2f(MAX_TAPS)));
  var sum = vec4f();
  for (var i = 0u; i < taps.x * taps.y; i++) {
    let within = (vec2f(vec2u(i % taps.x, i / taps.x)) + 0.5) / vec2f(taps);
    sum += textureLoad(source, vec2u((vec2f(texel) + within) * ratio), level);
  }
  return clamp(sum / f32(taps.x * taps.y), vec4f(-RT_MAX_HALF), vec4f(RT_MAX_HALF));
}

fn paint(uv: vec2f, encoding: u32) -> vec4f {
  let at = vec2u(uv * vec2f(part.extent * RT_PAGE_SIDE));
  let page = part.page + at.y / RT_PAGE_SIDE * RT_ROW_PAGES + at.x / RT_PAGE_SIDE;
  var level = 0u;
  while (level < part.lastLevel && page >= rtLevelStart(part.size, level + 1u)) {
    level++;
  }
  let size = rtLevelSize(part.size, level);
  let across = size.x / RT_PAGE_STEP + 1u;
  let index = page - rtLevelStart(part.size, level);
  // A level starts with its last texel and ends with its first, for the seam of a texture that repeats.
  let texel = (vec2u(index % across, index / across) * RT_PAGE_STEP + at % RT_PAGE_SIDE + size - 1u) % size;
  let value = readSource(texel, size, min(level + part.halvings, min(part.lastSourceLevel, textureNumLevels(source) - 1u)));
  if (encoding == RT_ENCODING_SRGB) {
    let curve = 1.055 * pow(max(value.rgb, vec3f(1e-10)), vec3f(1.0 / 2.4)) - 0.055;
    return vec4f(select(curve, 12.92 * value.rgb, value.rgb <= vec3f(0.0031308)), value.a);
  }
  if (encoding == RT_ENCODING_PROFILE) {
    // Two digits in base 255. Their sum is linear, so they can be filtered.
    let steps = 255.0 * saturate(value.r);
    return vec4f(floor(steps) / 255.0, fract(steps), 0.0, 1.0);
  }
  return value;
}
