// One light's visibility from one point, for compute passes and for materials that trace by themselves.

import "../../render/gbuffer/receiver.wgsl";
import "../../render/shading/lights.wgsl";

// Where the cosine to the light is below this, the ray starts to rise to the smooth surface.
const RT_TERMINATOR_BAND: f32 = 0.08;
// In pixels, toward the eye. At a crease the rasteriser's snapping may draw a point that is just beyond the other wall.
const RT_SHADOW_RETREAT: f32 = 0.08;

// Picks between a point of the light and the one opposite in proportion to what they add. The material's own term
// already has the cosine, so an even pick would count the horizon twice.
fn rtShadowSample(surface: RtSurface, light: RtLight, u: vec2f, choice: f32) -> RtLightSample {
  let opposite = select(vec2f(u.x, u.y + 0.5), 1.0 - u, light.kind == RT_LIGHT_RECTANGLE);
  let first = rtSampleLightShape(light, surface.position, u);
  let second = rtSampleLightShape(light, surface.position, opposite);
  let cosines = surface.normal * mat2x3f(first.direction, second.direction);
  let weights = select(max(cosines, vec2f()), abs(cosines), surface.isTranslucent) * vec2f(first.weight, second.weight);
  if (choice * (weights.x + weights.y) < weights.y - weights.x) {
    return second;
  }
  return first;
}

// The ray's end is negative if the surface has turned from the direction.
fn rtRayFrom(surface: RtSurface, direction: vec3f, distance: f32) -> RayDescriptor {
  rtDisplacedSide = surface.displacedSide;
  let facing = dot(surface.faceNormal, direction);
  let isFromBehind = surface.isTranslucent && facing < 0.0;
  let isTurnedAway = !isFromBehind && facing <= 0.0 && dot(surface.normal, direction) < -RT_TERMINATOR_BAND;
  // A facet that has turned from the light would shadow what its normals still show as lit (Hanika 2021).
  let lift = select(surface.height * saturate(1.0 - facing / RT_TERMINATOR_BAND), 0.0, isFromBehind);
  let side = select(surface.faceNormal, -surface.faceNormal, isFromBehind);
  let origin = rtOffsetOrigin(surface.position + surface.toEye * select(RT_SHADOW_RETREAT * surface.footprint, 0.0, isFromBehind), side, surface.error + lift);
  // The ray keeps its end, so that it does not pass through a lamp's mount.
  let reach = distance - select(0.0, 2.0 * (surface.error + lift), distance < RT_FAR);
  return RayDescriptor(origin, 0.0, direction, select(max(reach, 0.0), -1.0, isTurnedAway));
}

// `radius` takes the place of the light's own.
fn rtShadowRay(surface: RtSurface, lightId: u32, radius: f32, u: vec2f, choice: f32) -> RayDescriptor {
  rtIsLightRay = true;
  var light = rtLight(lightId);
  light.radius = radius;
  let toLight = rtShadowSample(surface, light, select(vec2f(0.5), u, radius > 0.0), choice);
  return rtRayFrom(surface, toLight.direction, toLight.distance);
}

// The share of each colour that arrives.
fn rtShadowColor(surface: RtSurface, lightId: u32, radius: f32, casterSet: u32, u: vec2f, choice: f32) -> vec3f {
  let ray = rtShadowRay(surface, lightId, radius, u, choice);
  if (ray.tMax < 0.0) {
    return vec3f();
  }
  let shadow = rtTraceShadow(ray, casterSet);
  return shadow.transmittance * shadow.tint;
}
