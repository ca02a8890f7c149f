// How much light each source sends to a shadow catcher, as the luminance of its irradiance over pi.

// A sky, by its light on planes that face along each axis and against it.
fn rtSkyWeight(along: vec4f, against: vec4f, normal: vec3f) -> f32 {
  return dot(normal * normal, select(against.xyz, along.xyz, normal > vec3f(0.0)));
}

// `place` is a lamp's position and 1, or the direction to a sun and 0. `cone` has an axis and the cosine at its edge.
// `power` has the luminance, one over the range, 1 for an inverse square law, and how fast the cone fades.
fn rtLightWeight(place: vec4f, cone: vec4f, power: vec4f, position: vec3f, normal: vec3f) -> f32 {
  let offset = place.xyz - position * place.w;
  let reach = max(length(offset), 1e-6);
  let fraction = min(reach * power.y, 1.0);
  let window = 1.0 - fraction * fraction * fraction * fraction;
  let falloff = select(1.0 - fraction, window * window / (reach * reach), power.z > 0.0);
  let cosine = -dot(offset, cone.xyz) / reach;
  return power.x * falloff * step(cone.w, cosine) * exp2(power.w * (cosine - 1.0)) * max(dot(offset, normal) / reach, 0.0);
}
