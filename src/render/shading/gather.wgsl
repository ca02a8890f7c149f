// The light that arrives at a G-buffer surface through its diffuse lobe, or with IS_SPECULAR its GGX lobe, by a short
// path that ends on the cache. The material itself adds the direct light of the lights and of the sky.

import "../gbuffer/surface.wgsl";
import "./integrator.wgsl";
extern IS_SPECULAR;

// In pixels, toward the eye. At a crease the rasteriser may draw a point that is just beyond the other wall.
const CREASE_RETREAT: f32 = 0.5;

// A white lobe that loses nothing, since the material applies its own colour and Fresnel term.
fn lobeOf(surface: RtSurface, normal: vec3f) -> RtBsdf {
  if (!IS_SPECULAR) {
    return rtLambert(normal, vec3f(1.0));
  }
  var white = RtHit();
  white.normal = rtFacing(normal, surface.toEye);
  white.base = vec3f(1.0);
  white.metallic = 1.0;
  white.roughness = surface.roughness;
  return rtBsdfOf(white, surface.toEye);
}

struct Gathered {
  // From surfaces.
  light: vec3f,
  // The share of the sky that arrives through the lobe.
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
  var vertex = RtVertex(false, 0.0, hit, lobeOf(surface, side * surface.normal), select(RT_LOBE_DIFFUSE, RT_LOBE_GLOSSY, IS_SPECULAR), vec3f(), vec3f(1.0));
  var integrator = RtIntegrator();
  integrator.maxBounces = u32(IS_SPECULAR && surface.roughness < RT_MIRROR_ROUGHNESS);
  integrator.endsOnCache = true;
  integrator.retreat = surface.toEye;
  integrator.isMatte = !IS_SPECULAR;
  // A sharper highlight would flash through the filter.
  integrator.minAlpha = 0.5 * surface.roughness;
  integrator.isSharp = isSharp;
  var path = rtStartPath(RayDescriptor());
  rtCone = vec2f(surface.footprint, surface.roughness * surface.roughness);
  var state = rtSeed(cell, select(rtView.frame, 0u, isSharp));
  var result = Gathered(vec3f(), 0.0, vec3f(), vec3f(), vertex.bsdf.normal);
  // A mirror finds emitters by its own ray.
  var sources = select(RT_FROM_EMITTERS | RT_FROM_SKY, select(RT_FROM_EMITTERS, 0u, surface.roughness < 0.15), IS_SPECULAR);
  for (var isFirst = true;; isFirst = false) {
    var u = RtVertexSamples(rtRandom2(&state), rtRandom(&state), rtPattern(cell, 0u, 1u), 0.5);
    if (isFirst) {
      u.onLight = rtBlueNoise2(cell, rtView.frame, 0u);
    } else {
      u.bsdf = rtRandom2(&state);
    }
    u.onLight = select(u.onLight, vec2f(0.5), isSharp);
    let scattered = rtScatterPath(integrator, path, vertex, sources, u);
    result.light += scattered.direct.light;
    result.sky += scattered.direct.sky;
    result.unshadowedSky += scattered.direct.unshadowedSky;
    if (vertex.lobes == 0u) {
      break;
    }
    // Even a first ray that carries no light tells whether the way is open.
    path = scattered.path;
    vertex = rtTracePath(integrator, path, state);
    result.light += vertex.light;
    result.open = select(result.open, f32(!vertex.isHit), isFirst);
    if (isFirst && !IS_SPECULAR) {
      let sky = rtEscaped(path);
      result.unshadowedSky += sky;
      result.sky += sky * result.open;
    }
    if (!vertex.isHit || rtMax3(path.throughput) <= 0.0) {
      break;
    }
    // A pure mirror shows a light at one point only.
    sources = select(RT_FROM_LIGHTS, 0u, vertex.hit.roughness <= RT_SHARP_ROUGHNESS && vertex.hit.metallic == 1.0);
  }
  return result;
}

fn toHalves(light: vec3f, share: f32) -> vec4f {
  return clamp(vec4f(rtFinite(light), rtFinite(vec3f(share)).x), vec4f(-RT_MAX_HALF), vec4f(RT_MAX_HALF));
}
