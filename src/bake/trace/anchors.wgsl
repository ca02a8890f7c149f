// Each texel has an anchor: the site nearest to its centre that is not inside a solid. Its other sites must see that one.

import "./packNormal.wgsl";

struct Anchor {
  // Raised a little more than a site, so that a ray along the surface does not graze it.
  position: vec3f,
  // 0 if the texel is not used, and else the same for all of a chart.
  chart: u32,
  faceNormal: u32,
  normal: u32,
  // The flags below. For a probe, above them how far the way is free.
  flags: u32,
  sampleCount: u32,
}

// It seems to be inside a solid, or in a hollow that nobody sees into.
const BURIED: u32 = 1u;
// The texel's centre is buried, but this is not.
const MOVED: u32 = 2u;
// There is no doubt that it is buried.
const SEALED: u32 = 4u;
const REACH_SHIFT: u32 = 8u;

var<storage, read_write> anchors: array<Anchor>;
