// The GGX distribution of microfacets, with Smith's height-correlated masking (Heitz 2014).

import "./random.wgsl";

const RT_MIN_ALPHA: f32 = 1e-3;

struct RtGgx {
  normal: vec3f,
  alpha: f32,
  // The direction in which it is rougher, and its alpha there. The tangent is zero if it is isotropic.
  tangent: vec3f,
  tangentAlpha: f32,
}

fn rtIsotropic(normal: vec3f, alpha: f32) -> RtGgx {
  return RtGgx(normal, alpha, vec3f(), alpha);
}

// The squares of a direction's parts along the tangent and across it.
fn rtSquaredSines(ggx: RtGgx, direction: vec3f) -> vec2f {
  // They come from a cross product, because one minus the cosine rounds to nothing on a mirror.
  let across = cross(ggx.normal, direction);
  let bitangent = cross(ggx.normal, ggx.tangent);
  let along = dot(across, bitangent);
  let rest = across - along * bitangent;
  return vec2f(along * along, dot(rest, rest));
}

// The pdf with which the view's visible normals give `halfway`, over their cosine; and the share of the light that then
// leaves along `direction`, on either side, unmasked.
fn rtMicrofacet(ggx: RtGgx, view: vec3f, halfway: vec3f, direction: vec3f) -> vec2f {
  let alphas = vec2f(ggx.tangentAlpha, ggx.alpha);
  let squares = alphas * alphas;
  let height = dot(ggx.normal, halfway);
  let spread = dot(rtSquaredSines(ggx, halfway), 1.0 / squares) + height * height;
  let cosines = max(vec2f(dot(ggx.normal, view), abs(dot(ggx.normal, direction))), vec2f(1e-4, 1e-7));
  let stretched = sqrt(vec2f(dot(rtSquaredSines(ggx, view), squares), dot(rtSquaredSines(ggx, direction), squares)) + cosines * cosines);
  let visible = cosines.x + stretched.x;
  return vec2f(2.0 / (RT_PI * alphas.x * alphas.y * spread * spread * visible), cosines.y * visible / dot(cosines, stretched.yx));
}

// Samples the distribution of visible normals (Dupuy and Benyoub 2023).
fn rtSampleVisibleNormal(ggx: RtGgx, view: vec3f, u: vec2f) -> vec3f {
  var basis = rtBasis(ggx.normal);
  if (dot(ggx.tangent, ggx.tangent) > 0.0) {
    basis = mat3x3f(ggx.tangent, cross(ggx.normal, ggx.tangent), ggx.normal);
  }
  let scale = vec3f(ggx.tangentAlpha, ggx.alpha, 1.0);
  let stretched = normalize((view * basis) * scale);
  let z = (1.0 - u.x) * (1.0 + stretched.z) - stretched.z;
  return basis * normalize((vec3f(sqrt(saturate(1.0 - z * z)) * rtCircle(u.y), z) + stretched) * scale);
}

fn rtAlphaOf(roughness: f32) -> f32 {
  return max(roughness * roughness, RT_MIN_ALPHA);
}

// How far Schlick's approximation is from f0 toward f90.
fn rtSchlickWeight(cosine: f32) -> f32 {
  return pow(max(1.0 - cosine, 1e-6), 5.0);
}

// The cosine of the refracted ray, or 0 under total internal reflection.
fn rtRefractedCosine(cosine: f32, eta: f32) -> f32 {
  return sqrt(max(1.0 - (1.0 - cosine * cosine) / (eta * eta), 0.0));
}
