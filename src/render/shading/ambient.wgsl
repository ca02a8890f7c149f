// Ambient light at a hit, scaled as Babylon's materials scale it.

import "./hit.wgsl";
import "./sky.wgsl";

// Converts a sum of lights in gamma space to the linear irradiance over pi that draws the same colour.
fn rtFromGammaSum(hit: RtHit, sum: vec3f) -> vec3f {
  let material = rtMaterial(hit.material);
  let lit = min(sum + material.gammaBias, material.gammaLimit);
  return max(pow(max(lit, vec3f(1e-10)), vec3f(2.2)) - pow(max(material.gammaBias, vec3f(1e-10)), vec3f(2.2)), vec3f());
}

// The irradiance over pi of the hemispheric lights, as the material sums it.
fn rtOwnHemispheres(hit: RtHit) -> vec3f {
  return hit.lightScale * rtHemispheres(hit.normal, hit.group, 1.0);
}

// Scales the hemispheric lights' radiance, so that the material gets from it what Babylon draws.
fn rtHemisphereScale(hit: RtHit) -> vec3f {
  if (!hit.isGamma) {
    return vec3f(hit.lightScale);
  }
  let sum = max(rtOwnHemispheres(hit), vec3f(1e-3));
  return rtFromGammaSum(hit, sum) / sum;
}

// `value` has the bounced irradiance over pi, and in alpha the share of the sky's light that arrives.
fn rtAmbientLight(hit: RtHit, value: vec4f) -> vec3f {
  var sky = rtOwnHemispheres(hit) + rtMaterial(hit.material).ambient;
  if (hit.isGamma) {
    sky = rtFromGammaSum(hit, sky);
  }
  return max(value.rgb + value.a * (sky + hit.environmentScale * rtEnvironmentIrradiance(hit.normal)), vec3f());
}
