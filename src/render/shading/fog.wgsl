// Babylon's fog.

import "./hit.wgsl";

// The share of a surface's own colour that is left at a distance from the eye, in gamma space.
fn rtFogFactor(hit: RtHit, distance: f32) -> f32 {
  let fog = rtTables.fog;
  if (fog.x == 0.0 || (rtGroup(hit.group).flags & RT_GROUP_UNFOGGED) != 0u) {
    return 1.0;
  }
  let depth = distance * fog.w;
  return saturate(select(exp(-depth * select(1.0, depth, fog.x == 2.0)), (fog.z - distance) / (fog.z - fog.y), fog.x == 3.0));
}

// `light` is multiplied by its coverage. A material that sums in gamma space is fogged there too.
fn rtFogged(light: vec3f, coverage: f32, factor: f32, isGamma: bool) -> vec3f {
  let color = rtTables.fogColor * coverage;
  if (isGamma) {
    return pow(mix(pow(max(color, vec3f(1e-20)), vec3f(1.0 / 2.2)), pow(max(light, vec3f(1e-20)), vec3f(1.0 / 2.2)), factor), vec3f(2.2));
  }
  return mix(color, light, pow(max(factor, 1e-20), 2.2));
}
