// A path's state between two vertices, and the MIS-weighted light that its ray finds.

import "./directLight.wgsl";
import "./finite.wgsl";

struct RtPath {
  ray: RayDescriptor,
  throughput: vec3f,
  // Of the ray's direction; 0 if no light sample could have found it.
  pdf: f32,
  // The last surface's factors for the sky, and its hit group.
  environmentScale: f32,
  hemisphereScale: vec3f,
  group: u32,
  // The hits so far, and those of them that were not passed as smooth glass.
  depth: u32,
  bounces: u32,
  // How far the ray has come through smooth sheets, since the vertex that its pdf belongs to.
  passedDistance: f32,
  // The lights that lie along the ray were sampled at an earlier vertex.
  hasSampledLights: bool,
  // It is still the first ray, having passed only smooth sheets.
  isUnbent: bool,
}

fn rtStartPath(ray: RayDescriptor) -> RtPath {
  return RtPath(ray, vec3f(1.0), 0.0, 1.0, vec3f(1.0), RT_NO_GROUP, 0u, 0u, 0.0, false, true);
}

// For light that the ray has found, and that light sampling finds with `lightPdf`.
fn rtMisWeight(path: RtPath, lightPdf: f32, isBalanced: bool) -> f32 {
  return select(1.0, select(rtPowerHeuristic(path.pdf, lightPdf), path.pdf / (path.pdf + lightPdf), isBalanced), path.pdf > 0.0);
}

fn rtEscaped(path: RtPath) -> vec3f {
  let direction = path.ray.direction;
  var radiance = path.hemisphereScale * rtHemispheres(direction, path.group, RT_SHARP_HORIZON);
  if (rtTables.hasEnvironment != 0u) {
    let environment = select(rtEnvironment(direction, 0.0), rtSampledEnvironment(direction, path.pdf), path.pdf > 0.0);
    radiance += path.environmentScale * environment * rtMisWeight(path, rtSkyPdf(direction), false);
  }
  return path.throughput * radiance;
}
