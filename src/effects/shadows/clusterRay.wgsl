// One shadow ray that stands for all the lamps of a container.

import "../../render/shading/lampTree.wgsl";
import "./shadowRay.wgsl";

// How much a white specular lobe counts in the choice of a lamp, beside a white diffuse one.
const RT_SPECULAR_WEIGHT: f32 = 0.25;
// Where the brightest lamp is blocked, the faint ones are all that is seen.
const RT_TEMPERING: f32 = 0.25;
// The first estimate of all lamps' light is kept unless it is below this share of a better one.
const RT_TOTAL_TRUST: f32 = 0.85;

fn rtLampQueryAt(surface: RtSurface, falloff: u32) -> RtLampQuery {
  var query = RtLampQuery();
  query.position = surface.position;
  query.normal = surface.normal;
  query.isTranslucent = surface.isTranslucent;
  query.group = RT_NO_GROUP;
  query.falloff = falloff;
  query.weights = vec4f(vec3f(1.0 / 3.0), RT_SPECULAR_WEIGHT);
  query.tempering = RT_TEMPERING;
  query.mirror = reflect(-surface.toEye, surface.normal);
  // Normal maps turn a sharper lobe by more than its width from one cell to the next.
  query.alpha = max(surface.roughness * surface.roughness, 0.05);
  return query;
}

// Each has the channels of diffuse light, and then specular light.
struct RtLampShadow {
  // Of the lamp that was picked.
  visibility: vec4f,
  // The lamp's share of the unshadowed light, over its probability. It is near 1, and only its mean is uncertain.
  weight: vec4f,
}

fn rtTraceLamp(surface: RtSurface, query: RtLampQuery, nodes: vec2u, u: vec2f, choice: f32) -> RtLampShadow {
  if (nodes.x == nodes.y) {
    return RtLampShadow(vec4f(1.0), vec4f(1.0));
  }
  let pick = rtPickLamp(query, nodes, u.x);
  let node = rtLampNode(pick.node);
  let light = rtLight(node.light);
  // The first total is the same for every lamp, and so adds no bias. Where it is far too low, a history would oscillate.
  let total = max(pick.total, RT_TOTAL_TRUST * pick.refinedTotal);
  let weight = pick.importance / max(pick.probability * total, vec4f(1e-36));
  var blocked = vec3f();
  if (light.shadowStrength > 0.0) {
    blocked = light.shadowStrength * (1.0 - rtShadowColor(surface, node.light, light.shadowRadius, light.casterSet, vec2f(pick.u, u.y), choice));
  }
  return RtLampShadow(1.0 - vec4f(blocked, rtLuminance(blocked)), weight);
}
