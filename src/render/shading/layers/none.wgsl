// No layers: every surface has the base BSDF, and glass lets rays straight through.

import "./interface.wgsl";

const RT_HAS_GLASS = false;

fn rtClearLayers() {}

fn rtLayeredBsdf(found: RtFound, hit: RtHit, view: vec3f) -> RtBsdf {
  return rtBsdfOf(hit, view);
}

fn rtEvaluateLayered(bsdf: RtBsdf, direction: vec3f, isThrough: bool) -> RtBsdfValue {
  return rtEvaluateBsdf(bsdf, direction, RT_LOBE_ALL);
}

fn rtSampleLayered(bsdf: RtBsdf, u: vec2f, choice: f32, lobes: u32) -> RtBsdfSample {
  return rtSampleBsdf(bsdf, u, lobes);
}

fn rtCrossGlass(ray: RayDescriptor, isThrough: bool) -> RtCrossing {
  return RtCrossing(vec3f(1.0), vec3f());
}
