// For each cell, the ratio of a container's shadowed light to its unshadowed light (Heitz, Hill and McGuire 2018).
// The mean of each frame's own ratio would be biased. So a cell gives its history plus the weighted differences of its
// rays from it. A running mean of that settles at the ratio of the two sums, and has no noise where all rays agree.

import "../../render/denoise/common.wgsl";
import "./clusterRay.wgsl";

struct Cluster {
  nodes: vec2u,
  // The container's tiles across and up the picture.
  tiles: vec2f,
  // Its first depth slice starts here, and each ends this many octaves further.
  near: f32,
  sliceOctaves: f32,
  samples: u32,
  stride: u32,
}

var<uniform> cluster: Cluster;
var warped: texture_2d<f32>;
var guides: texture_2d<u32>;
var output: texture_storage_2d<rgba16float, write>;

// A ray that weighed more than the frames of its history would overshoot.
const MAX_WEIGHT: f32 = 32.0;
// A heavier one would look like a change to the denoiser, while it looks for them.
const MAX_CHANGING_WEIGHT: f32 = 4.0;
// A still picture forgets its first, biased frames by this power of their number, for an eighth more variance.
const STILL_GAIN: f32 = 1.5;

// The physical falloff never ends, so Babylon adds every lamp whose range touches the fragment's tile and depth slice.
fn inCluster(alone: RtLampQuery, pixel: vec2u, depth: f32) -> RtLampQuery {
  let ndc = rtPixelToNdc(pixel);
  let tile = (floor((0.5 * ndc + 0.5) * cluster.tiles) + 0.5) * 2.0 / cluster.tiles - 1.0;
  let w = rtClipW(depth);
  let toTile = (rtView.fromScreen * vec4f(tile * w, depth, 1.0)).xyz;
  let slice = floor(log2(max(abs(depth) / cluster.near, 1.0)) / cluster.sliceOctaves);
  let ends = cluster.near * exp2(cluster.sliceOctaves * vec2f(slice, slice + 1.0));
  var query = alone;
  query.hasCluster = true;
  query.clusterAxes = mat3x3f(normalize(cross(rtView.up, toTile)), normalize(cross(rtView.right, toTile)), cross(rtView.right, rtView.up));
  query.clusterCenter = vec3f(((toTile - rtUnproject(pixel, depth)) * query.clusterAxes).xy, 0.5 * (ends.x + ends.y) * rtView.forward - depth);
  let halfTile = vec2f(length(rtView.fromScreen[0].xyz), length(rtView.fromScreen[1].xyz)) * abs(w) / cluster.tiles;
  query.clusterSize = vec3f(halfTile, 0.5 * (ends.y - ends.x));
  return query;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let id = rtInBand(thread);
  if (any(id.xy >= rtGridSize(cluster.stride))) {
    return;
  }
  let pixel = rtPixelOf(id.xy, cluster.stride);
  let texel = textureLoad(rtSurfaces, pixel, 0);
  let surface = rtLoadSurface(pixel);
  let query = inCluster(rtLampQueryAt(surface, rtFalloffOf(texel)), pixel, texel.x);
  var random = rtSeed(id.xy, rtView.frame);
  var lit = vec4f();
  var whole = vec4f(1e-20);
  for (var i = 0u; i < cluster.samples && surface.isPresent; i++) {
    // Neighbours' lamps are stratified, and so are a cell's own.
    let pattern = rtPattern(id.xy, 0u, 1u);
    let u = vec2f((pattern.x + f32(i)) / f32(cluster.samples), fract(pattern.y + 0.618034 * f32(i)));
    let shadow = rtTraceLamp(surface, query, cluster.nodes, u, rtRandom(&random));
    lit += (shadow.weight + 1e-6) * shadow.visibility;
    whole += shadow.weight + 1e-6;
  }
  let own = lit / whole;
  let count = unpackGuide(textureLoad(guides, id.xy, 0)).count;
  let history = select(own, saturate(textureLoad(warped, id.xy, 0)), count > 1.0);
  let limit = select(MAX_WEIGHT, MAX_CHANGING_WEIGHT, settings.isChanging > 0.0);
  let gain = select(1.0, STILL_GAIN, settings.isCameraStill > settings.isChanging);
  textureStore(output, id.xy, history + min(gain * whole / f32(cluster.samples), vec4f(min(count, limit))) * (own - history));
}
