// The light that arrives at each cell's surface through one lobe: the diffuse one, or with IS_SPECULAR the specular.
// It is a short path, which ends in rtAmbient. The lights' direct term is left to the material.

struct Gather {
  stride: f32,
  // This pass is for mirrors alone, and its result is not filtered.
  isSharp: f32,
  // Of that pass. The denoiser scales the others.
  intensity: f32,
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

fn traceLobe(surface: RtSurface, cell: vec2u, isSharp: bool) -> vec3f {
  let side = select(1.0, -1.0, dot(surface.faceNormal, surface.toEye) < -0.1);
  var hit = RtHit();
  hit.geometricNormal = side * surface.faceNormal;
  let start = surface.position + surface.toEye * select(CREASE_RETREAT * surface.footprint, 0.0, IS_SPECULAR);
  hit.position = rtOffsetOrigin(start, hit.geometricNormal, surface.error);
  hit.group = RT_NO_GROUP;
  hit.lightScale = 1.0;
  hit.environmentScale = 1.0;
  var bsdf = lobeOf(surface, side * surface.normal);
  var path = rtStartPath(RayDescriptor());
  var state = rtSeed(cell, select(rtView.frame, 0u, isSharp));
  var u = rtPattern(cell, 0u, 1u);
  var light = vec3f();
  var goesOn = true;
  // A mirror finds emitters and the sky by its own ray.
  var sources = select(RT_FROM_EMITTERS | RT_FROM_SKY, 0u, IS_SPECULAR && surface.roughness < 0.15);
  for (var hits = 0u;; hits++) {
    let place = select(rtRandom2(&state), rtBlueNoise2(cell, rtView.frame, 0u), hits == 0u);
    let direct = rtTraceDirect(hit, bsdf, sources, select(place, vec2f(0.5), isSharp), rtRandom(&state), isSharp);
    light += path.throughput * (direct.light + direct.sky);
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
    path = rtScatter(path, hit, bsdf, u);
    if (rtMax3(path.throughput) <= 0.0) {
      break;
    }
    path.density *= f32((sources & RT_FROM_SKY) != 0u);
    let found = rtTraceNearest(path.ray, state);
    if (found.record == 0u) {
      light += rtEscaped(path);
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
    light += rtEmitted(path, hit, found.t);
    if (rtMax3(albedo) > 0.0) {
      light += path.throughput * albedo * rtAmbient(hit, -path.ray.direction, found.t, surface.toEye * f32(hits == 0u));
    }
    // A pure mirror shows a light at one point only.
    sources = select(RT_FROM_LIGHTS, 0u, hit.roughness <= SHARP_ROUGHNESS && hit.metallic == 1.0);
  }
  return light;
}

fn isMirror(surface: RtSurface) -> bool {
  return surface.isPresent && surface.roughness <= SHARP_ROUGHNESS;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let stride = u32(gather.stride);
  if (any(id.xy >= rtGridSize(stride))) {
    return;
  }
  let surface = rtLoadSurface(rtPixelOf(id.xy, stride));
  let isSharp = IS_SPECULAR && gather.isSharp > 0.0;
  if (isSharp && !isMirror(surface)) {
    return;
  }
  var light = vec3f();
  if (surface.isPresent) {
    light = clamp(rtFinite(traceLobe(surface, id.xy, isSharp)) * select(1.0, gather.intensity, isSharp), vec3f(), vec3f(RT_MAX_HALF));
  }
  if (!isSharp) {
    textureStore(output, id.xy, vec4f(light, select(1.0, smoothstep(0.0, 0.15, surface.roughness), IS_SPECULAR)));
    return;
  }
  for (var i = 0u; i < stride * stride; i++) {
    let pixel = min(id.xy * stride + vec2u(i % stride, i / stride), rtView.size - 1u);
    if (isMirror(rtLoadSurface(pixel))) {
      textureStore(output, pixel, vec4f(light, 0.0));
    }
  }
}
