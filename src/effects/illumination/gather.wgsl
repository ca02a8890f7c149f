// The light that arrives at a surface through one lobe: the diffuse one, or with IS_SPECULAR the specular. It is a short
// path, which ends in rtAmbient. The lights' direct term is left to the material, and so is the light of the sky.

struct Gather {
  stride: f32,
  // This pass is for mirrors alone, and its result is not filtered.
  isSharp: f32,
  // Of that pass. The denoiser scales the others.
  intensity: f32,
  hasPrevious: f32,
}

@group(1) @binding(5) var<uniform> gather: Gather;
@group(1) @binding(6) var output: texture_storage_2d<rgba16float, write>;

// A reflection goes on from a surface that is this smooth and mostly specular.
const MIRROR_ROUGHNESS: f32 = 0.35;
// Up to this roughness, a surface is traced as a perfect mirror.
const SHARP_ROUGHNESS: f32 = 0.08;
// In pixels, toward the eye. At a crease the rasteriser may draw a point that is just beyond the other wall.
const CREASE_RETREAT: f32 = 0.5;
const MAX_HITS: u32 = select(1u, 2u, IS_SPECULAR);

// A white lobe that loses nothing, since the material applies its own colour and Fresnel term.
fn lobeOf(surface: RtSurface, normal: vec3f) -> RtBsdf {
  if (!IS_SPECULAR) {
    return rtLambert(normal, vec3f(1.0));
  }
  var white = RtHit();
  white.normal = normalize(normal + surface.toEye * max(0.01 - dot(normal, surface.toEye), 0.0));
  white.base = vec3f(1.0);
  white.metallic = 1.0;
  white.roughness = surface.roughness;
  return rtBsdfOf(white, surface.toEye);
}

struct Gathered {
  // From surfaces.
  light: vec3f,
  // The share of the lobe that meets none.
  open: f32,
  // Of a diffuse lobe: the sky's light, and what the same samples find if nothing blocks them.
  sky: vec3f,
  unshadowedSky: vec3f,
  normal: vec3f,
}

fn traceLobe(surface: RtSurface, cell: vec2u, isSharp: bool) -> Gathered {
  let side = select(1.0, -1.0, dot(surface.faceNormal, surface.toEye) < -0.1);
  var hit = RtHit();
  hit.geometricNormal = side * surface.faceNormal;
  let start = surface.position + surface.toEye * select(CREASE_RETREAT * surface.footprint, 0.0, IS_SPECULAR);
  hit.position = rtOffsetOrigin(start, hit.geometricNormal, surface.error);
  hit.group = RT_NO_GROUP;
  hit.lightScale = 1.0;
  hit.environmentScale = 1.0;
  rtDisplacedSide = surface.displacedSide;
  var bsdf = lobeOf(surface, side * surface.normal);
  var path = rtStartPath(RayDescriptor());
  var state = rtSeed(cell, select(rtView.frame, 0u, isSharp));
  var u = rtPattern(cell, 0u, 1u);
  var result = Gathered(vec3f(), 0.0, vec3f(), vec3f(), bsdf.normal);
  var goesOn = true;
  // A mirror finds emitters by its own ray.
  var sources = select(RT_FROM_EMITTERS | RT_FROM_SKY, select(RT_FROM_EMITTERS, 0u, surface.roughness < 0.15), IS_SPECULAR);
  for (var hits = 0u;; hits++) {
    let place = select(rtRandom2(&state), rtBlueNoise2(cell, rtView.frame, 0u), hits == 0u);
    let direct = rtTraceDirect(hit, bsdf, sources, select(place, vec2f(0.5), isSharp), rtRandom(&state), isSharp);
    result.light += path.throughput * direct.light;
    result.sky += direct.sky;
    result.unshadowedSky += direct.unshadowedSky;
    if (!goesOn) {
      break;
    }
    if (hits > 0u) {
      bsdf.diffuse = vec3f();
      bsdf.specularChance = 1.0;
      u = rtRandom2(&state);
    }
    if (isSharp) {
      bsdf.alpha = RT_MIN_ALPHA;
      u = vec2f(0.0);
    }
    // Even a first ray that carries no light tells whether the way is open.
    path = rtScatter(path, hit, bsdf, u);
    path.density *= f32((sources & RT_FROM_EMITTERS) != 0u);
    let found = rtTraceNearest(path.ray, state);
    rtDisplacedSide = 0u;
    let isOpen = found.record == 0u;
    if (hits > 0u && isOpen) {
      result.light += rtEscaped(path);
    } else if (hits == 0u) {
      result.open = f32(isOpen);
      if (!IS_SPECULAR) {
        let sky = rtEscaped(path);
        result.unshadowedSky += sky;
        result.sky += sky * result.open;
      }
    }
    if (isOpen || rtMax3(path.throughput) <= 0.0) {
      break;
    }
    hit = rtDescribeHit(found, path.ray.direction, IS_SPECULAR);
    if (!IS_SPECULAR) {
      hit.position = rtPulledBack(hit, path.ray, found.t);
    }
    bsdf = rtLambert(hit.normal, rtMatteAlbedo(hit));
    if (IS_SPECULAR) {
      bsdf = rtBsdfOf(hit, -path.ray.direction);
      // A sharper highlight would flash through the filter.
      bsdf.alpha = max(bsdf.alpha, 0.5 * surface.roughness);
    }
    goesOn = hits + 1u < MAX_HITS && max(hit.roughness, surface.roughness) < MIRROR_ROUGHNESS && bsdf.specularChance > 0.5;
    let albedo = bsdf.diffuse + select(bsdf.specular, vec3f(), goesOn);
    result.light += rtEmitted(path, hit, found.t);
    if (rtMax3(albedo) > 0.0) {
      result.light += path.throughput * albedo * rtAmbient(hit, -path.ray.direction, found.t, surface.toEye * f32(hits == 0u));
    }
    // A pure mirror shows a light at one point only.
    sources = select(RT_FROM_LIGHTS, 0u, hit.roughness <= SHARP_ROUGHNESS && hit.metallic == 1.0);
  }
  return result;
}

fn toHalves(light: vec3f, share: f32) -> vec4f {
  return clamp(vec4f(rtFinite(light), rtFinite(vec3f(share)).x), vec4f(-RT_MAX_HALF), vec4f(RT_MAX_HALF));
}
