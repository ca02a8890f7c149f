// What the statements of lightTerms.ts call. `lobes` is the roughness of the base, that of the coat, and its weight.

// A pixel traces one lobe: the sharper, since only that shows a picture.
fn rtIsCoatTraced(lobes: vec3f) -> bool {
  return lobes.z > 0.05 && lobes.y + 0.02 < lobes.x;
}

fn rtTracedRoughness(lobes: vec3f) -> f32 {
  return select(lobes.x, lobes.y, rtIsCoatTraced(lobes));
}

fn rtLobeLikeness(roughness: f32, lobes: vec3f) -> f32 {
  return 1.0 - smoothstep(0.02, 0.25, abs(roughness - rtTracedRoughness(lobes)));
}

// A narrow lobe that looks straight out escapes what blocks the hemisphere (Lagarde and de Rousiers, 2014).
fn rtSpecularOcclusion(occlusion: f32, cosine: f32, roughness: f32) -> f32 {
  return clamp(pow(max(cosine + occlusion, 1e-6), exp2(-16.0 * roughness * roughness - 1.0)) - 1.0 + occlusion, 0.0, 1.0);
}

// Where little of the sky arrives, a reflection of it would shine through the walls.
fn rtOpenShare(irradiance: vec4f) -> f32 {
  return smoothstep(0.0, 0.4, irradiance.a);
}

// Bounced light takes the place of the sky that a lobe does not see.
fn rtUntracedLobe(irradiance: vec4f, open: f32) -> vec4f {
  return vec4f(max(irradiance.rgb, vec3f(0.0)) * (1.0 - open), open);
}

// Adds what hides the sky from a lobe. A wide one may be open to the sun, and still be half filled by a floor.
fn rtWithBlockers(lobe: vec4f, blockers: vec4f, roughness: f32, likeness: f32) -> vec4f {
  let filled = mix(blockers.a, 1.0 - lobe.a, likeness * (1.0 - smoothstep(0.2, 0.7, roughness)));
  return vec4f(max(lobe.rgb, blockers.rgb * filled), lobe.a);
}

// A rough lobe may be mostly open while the sun in it is hidden. A mirror's own ray knows better.
fn rtShadowedLobe(radiance: vec4f, open: f32, lobes: vec3f) -> vec4f {
  let limit = max(radiance.a, 1.0) * mix(1.0, open, smoothstep(0.08, 0.2, rtTracedRoughness(lobes)));
  return vec4f(radiance.rgb, min(radiance.a, limit));
}

fn rtToGamma(linear: f32) -> f32 {
  return pow(max(linear, 1e-20), 1.0 / 2.2);
}

// `sum` and the result are in gamma space. A light of negative intensity keeps what it takes away.
fn rtAddInLinearSpace(sum: vec3f, linear: vec3f) -> vec3f {
  let positive = max(sum, vec3f(1e-10));
  return sum - positive + pow(max(pow(positive, vec3f(2.2)) + linear, vec3f(1e-22)), vec3f(1.0 / 2.2));
}
