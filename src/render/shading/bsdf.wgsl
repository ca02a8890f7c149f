// Lambert under GGX. The specular lobe gets back what its further bounces would (Turquin 2019) and the diffuse lobe
// gets the rest, so that a white surface loses no light.

const RT_MIN_ALPHA: f32 = 1e-3;

struct RtBsdf {
  normal: vec3f,
  view: vec3f,
  diffuse: vec3f,
  // Both already scaled up for further bounces.
  headOn: vec3f,
  grazing: vec3f,
  // All that the specular lobe reflects.
  specular: vec3f,
  alpha: f32,
  specularChance: f32,
}

fn rtGgxAlbedo(cosine: f32, roughness: f32) -> vec2f {
  let place = min(vec2f(sqrt(cosine), roughness), vec2f(0.9999)) * f32(RT_ALBEDO_STEPS - 1u);
  let at = rtTables.albedo + 2u * (u32(place.y) * RT_ALBEDO_STEPS + u32(place.x));
  let next = at + 2u * RT_ALBEDO_STEPS;
  let share = fract(place);
  return mix(mix(rtTablePair(at), rtTablePair(at + 2u), share.x), mix(rtTablePair(next), rtTablePair(next + 2u), share.x), share.y);
}

fn rtLambert(normal: vec3f, albedo: vec3f) -> RtBsdf {
  return RtBsdf(normal, normal, albedo, vec3f(), vec3f(), vec3f(), 1.0, 0.0);
}

// All that a surface reflects, as if it were matte.
fn rtMatteAlbedo(hit: RtHit) -> vec3f {
  return mix(hit.base, vec3f(1.0), hit.reflectance.rgb * (1.0 - hit.metallic));
}

fn rtBsdfOf(hit: RtHit, view: vec3f) -> RtBsdf {
  var bsdf = rtLambert(hit.normal, hit.base);
  let headOn = mix(hit.reflectance.rgb, hit.base, hit.metallic);
  let grazing = mix(hit.reflectance.a, 1.0, hit.metallic);
  if (grazing + rtMax3(headOn) <= 0.0) {
    return bsdf;
  }
  let albedo = rtGgxAlbedo(saturate(dot(hit.normal, view)), hit.roughness);
  let lost = 1.0 / (albedo.x + albedo.y) - 1.0;
  let coat = (hit.reflectance.rgb * albedo.x + hit.reflectance.a * albedo.y) * (1.0 + hit.reflectance.rgb * lost);
  bsdf.view = view;
  bsdf.headOn = headOn * (1.0 + headOn * lost);
  bsdf.grazing = grazing * (1.0 + headOn * lost);
  bsdf.specular = bsdf.headOn * albedo.x + bsdf.grazing * albedo.y;
  bsdf.diffuse = hit.base * (1.0 - hit.metallic) * saturate(1.0 - coat);
  bsdf.alpha = max(hit.roughness * hit.roughness, RT_MIN_ALPHA);
  let specular = rtLuminance(bsdf.specular) + 1e-6;
  bsdf.specularChance = max(specular / (specular + rtLuminance(bsdf.diffuse)), 0.1);
  return bsdf;
}

// The reflectance times the cosine, and the density with which rtSampleBsdf gives this direction.
fn rtEvaluateBsdf(bsdf: RtBsdf, direction: vec3f) -> vec4f {
  let cosine = dot(bsdf.normal, direction);
  if (cosine <= 0.0) {
    return vec4f();
  }
  var result = vec4f(bsdf.diffuse, 1.0 - bsdf.specularChance) * (cosine / RT_PI);
  if (bsdf.specularChance > 0.0) {
    let halfway = normalize(bsdf.view + direction);
    let squared = bsdf.alpha * bsdf.alpha;
    // The sine comes from a cross product, because one minus the cosine rounds to nothing on a mirror.
    let across = cross(bsdf.normal, halfway);
    let spread = dot(across, across) * (1.0 - squared) + squared;
    let distribution = squared / (RT_PI * spread * spread);
    let cosines = vec2f(max(dot(bsdf.normal, bsdf.view), 1e-4), cosine);
    let stretched = sqrt(squared + (1.0 - squared) * cosines * cosines);
    let fresnel = mix(bsdf.headOn, bsdf.grazing, pow(max(1.0 - dot(bsdf.view, halfway), 1e-6), 5.0));
    let visibility = 0.5 / dot(cosines, stretched.yx);
    result += distribution * vec4f(fresnel * visibility * cosine, bsdf.specularChance * 0.5 / (cosines.x + stretched.x));
  }
  return result;
}

// Reflects about a normal that the viewer can see (Dupuy and Benyoub 2023).
fn rtSampleGgx(normal: vec3f, view: vec3f, alpha: f32, u: vec2f) -> vec3f {
  let basis = rtBasis(normal);
  let scale = vec3f(alpha, alpha, 1.0);
  let stretched = normalize((view * basis) * scale);
  let z = (1.0 - u.x) * (1.0 + stretched.z) - stretched.z;
  let halfway = (vec3f(sqrt(saturate(1.0 - z * z)) * rtCircle(u.y), z) + stretched) * scale;
  return reflect(-view, basis * normalize(halfway));
}

fn rtSampleBsdf(bsdf: RtBsdf, u: vec2f) -> vec3f {
  if (u.x < bsdf.specularChance) {
    return rtSampleGgx(bsdf.normal, bsdf.view, bsdf.alpha, vec2f(u.x / bsdf.specularChance, u.y));
  }
  return rtCosineDirection(bsdf.normal, vec2f(min((u.x - bsdf.specularChance) / (1.0 - bsdf.specularChance), 0.99999), u.y));
}
