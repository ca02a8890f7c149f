// A path's steps, for the path tracer and for the short paths of the real-time effects.

struct RtPath {
  ray: RayDescriptor,
  throughput: vec3f,
  // With which the last direction was drawn; 0 if no light sample could have found it.
  density: f32,
  // What the last surface makes of the sky.
  environmentScale: f32,
  hemisphereScale: vec3f,
  group: u32,
}

fn rtStartPath(ray: RayDescriptor) -> RtPath {
  return RtPath(ray, vec3f(1.0), 0.0, 1.0, vec3f(1.0), RT_NO_GROUP);
}

// The share of a light that a path keeps, when light sampling finds the same light with `density`.
fn rtPathShare(path: RtPath, density: f32) -> f32 {
  return select(1.0, rtPowerHeuristic(path.density, density), path.density > 0.0);
}

fn rtEmitted(path: RtPath, hit: RtHit, distance: f32) -> vec3f {
  return path.throughput * hit.emission * rtPathShare(path, rtEmitterHitDensity(hit, path.ray.direction, distance));
}

fn rtEscaped(path: RtPath) -> vec3f {
  let direction = path.ray.direction;
  var radiance = path.hemisphereScale * rtHemispheres(direction, path.group, RT_SHARP_HORIZON);
  if (rtTables.hasEnvironment != 0u) {
    radiance += path.environmentScale * rtEnvironment(direction, 0.0) * rtPathShare(path, rtSkyDensity(direction));
  }
  return path.throughput * radiance;
}

// A smooth normal can send a direction into the triangle. It is then mirrored in it, so that no light is lost; since
// no light sample goes there, nothing is counted twice.
fn rtScatter(path: RtPath, hit: RtHit, bsdf: RtBsdf, u: vec2f) -> RtPath {
  let direction = rtSampleBsdf(bsdf, u);
  let response = rtEvaluateBsdf(bsdf, direction);
  let depth = min(dot(direction, hit.geometricNormal), 0.0);
  let ray = RayDescriptor(hit.position, 0.0, direction - 2.0 * depth * hit.geometricNormal, RT_FAR);
  let throughput = path.throughput * response.rgb / max(response.a, 1e-30);
  return RtPath(ray, throughput, select(response.a, 0.0, depth < 0.0), hit.environmentScale, rtHemisphereScale(hit), hit.group);
}

// One sample that overflowed would stay in a sum for ever.
fn rtFinite(color: vec3f) -> vec3f {
  return select(vec3f(), color, rtIsFinite(bitcast<vec3u>(color)));
}

// The largest half float, rounded down.
const RT_MAX_HALF: f32 = 65000.0;
