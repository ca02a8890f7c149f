// A view's camera and G-buffer. Screen space is clip x and y with the depth in view; see CameraPose.

import "./receiver.wgsl";

struct RtView {
  fromScreen: mat4x4f,
  // From this frame's eye to the screen of the frame before.
  toPrevious: mat4x4f,
  // In the space of the TLAS.
  eye: vec3f,
  // The eye's distance from the origin of the space that meshes are drawn in.
  magnitude: f32,
  // The axes of the view, in the world.
  right: vec3f,
  up: vec3f,
  // Clip w is linear in depth.
  wOfDepth: vec2f,
  previousWOfDepth: vec2f,
  // Where clip w is 1.
  pixelSize: f32,
  forward: f32,
  size: vec2u,
  frame: u32,
  // Of the band that this dispatch covers.
  firstRow: u32,
}

var<uniform> rtView: RtView;
var rtSurfaces: texture_2d<f32>;

const RT_SURFACE_PRESENT: u32 = 1u;
const RT_SURFACE_TRANSLUCENT: u32 = 2u;
const RT_SURFACE_APPROXIMATE: u32 = 4u;
// In pixels: what is left of the rasteriser's snapping, since the plane that undoes it comes from rounded differences.
const RT_SNAP_ERROR: f32 = 0.004;
// In pixels: how far a level of detail is taken to be from its master.
const RT_DETAIL_ERROR: f32 = 4.0;
// Four roundings of a corner on its way to the screen.
const RT_VERTEX_ROUNDING: f32 = 0x1p-21f;

// The cell or pixel of a thread.
fn rtInBand(thread: vec3u) -> vec3u {
  return thread + vec3u(0u, rtView.firstRow, 0u);
}

// The pixel that stands for a cell of a grid.
fn rtPixelOf(cell: vec2u, stride: u32) -> vec2u {
  return min(cell * stride + stride / 2u, rtView.size - 1u);
}

fn rtGridSize(stride: u32) -> vec2u {
  return (rtView.size + stride - 1u) / stride;
}

// The `index`th of a cell's `count` pairs of numbers in this frame.
fn rtPattern(cell: vec2u, index: u32, count: u32) -> vec2f {
  return rtLattice(cell, rtView.frame * count + index);
}

fn rtClipW(depth: f32) -> f32 {
  return depth * rtView.wOfDepth.x + rtView.wOfDepth.y;
}

fn rtFootprint(depth: f32) -> f32 {
  return abs(rtClipW(depth)) * rtView.pixelSize;
}

fn rtPixelToNdc(pixel: vec2u) -> vec2f {
  return (vec2f(pixel) + 0.5) * 2.0 / vec2f(rtView.size) - 1.0;
}

// Relative to the eye.
fn rtUnproject(pixel: vec2u, depth: f32) -> vec3f {
  return (rtView.fromScreen * vec4f(rtPixelToNdc(pixel) * rtClipW(depth), depth, 1.0)).xyz;
}

// What rtPackNormal has packed.
fn rtUnpackSurfaceNormal(packed: f32) -> vec3f {
  let bits = u32(max(packed, -1.0 - packed));
  let folded = vec2f(vec2u(bits & 0xfffu, bits >> 12u)) / 2047.0 - 1.0;
  let z = 1.0 - abs(folded.x) - abs(folded.y);
  return normalize(vec3f(folded - select(vec2f(-1.0), vec2f(1.0), folded >= vec2f()) * max(-z, 0.0), z));
}

fn rtRoughnessOf(texel: vec4f) -> f32 {
  return f32((u32(texel.w) >> 3u) & 0x7fu) / 127.0;
}

// The material's `Falloff`, in a G-buffer that has roughness.
fn rtFalloffOf(texel: vec4f) -> u32 {
  return 1u + u32(texel.y < 0.0) + 2u * u32(texel.z < 0.0);
}

// Up to this roughness, a surface is traced as a perfect mirror.
const RT_SHARP_ROUGHNESS: f32 = 0.08;

fn rtIsMirror(pixel: vec2u) -> bool {
  let texel = textureLoad(rtSurfaces, pixel, 0);
  return texel.w > 0.0 && rtRoughnessOf(texel) <= RT_SHARP_ROUGHNESS;
}

fn rtLoadSurface(pixel: vec2u) -> RtSurface {
  let texel = textureLoad(rtSurfaces, pixel, 0);
  let rest = u32(texel.w);
  let fromEye = rtUnproject(pixel, texel.x);
  let along = rtView.fromScreen * vec4f(rtPixelToNdc(pixel) * rtView.wOfDepth.x, 1.0, 0.0);
  var surface: RtSurface;
  surface.isPresent = (rest & RT_SURFACE_PRESENT) != 0u;
  surface.isTranslucent = (rest & RT_SURFACE_TRANSLUCENT) != 0u;
  surface.position = rtView.eye + fromEye;
  surface.faceNormal = rtUnpackSurfaceNormal(texel.y);
  surface.normal = rtUnpackSurfaceNormal(texel.z);
  surface.toEye = normalize(along.xyz) * -rtView.forward;
  surface.roughness = rtRoughnessOf(texel);
  surface.height = exp2(f32((rest >> 10u) & 0xffu) / 6.0 - 26.0);
  surface.displacedSide = rest >> 18u;
  surface.footprint = rtFootprint(texel.x);
  surface.error = surface.footprint * select(RT_SNAP_ERROR, RT_DETAIL_ERROR, (rest & RT_SURFACE_APPROXIMATE) != 0u) +
    (rtView.magnitude + length(fromEye)) * RT_VERTEX_ROUNDING;
  return surface;
}
