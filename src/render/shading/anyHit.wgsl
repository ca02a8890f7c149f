// Shadow rays and closest-hit rays, and the any-hit test that filters their hits.

import "../scene/tables.wgsl";
import "./random.wgsl";
import "../../device/gpu/trace/walk.wgsl";
extern RT_HAS_ALPHA, RT_HAS_TINT;

const RT_FAR: f32 = 1e30;
// Darker than this, a shadow ray is done.
const RT_MIN_TRANSMITTANCE: f32 = 0x1p-9f;

struct RtFilter {
  ray: RayDescriptor,
  casterSet: u32,
  isShadow: bool,
  // Skips the back faces of materials that cull them, as a camera does.
  skipsBacks: bool,
  // Seed for stochastic alpha on closest-hit rays.
  seed: u32,
  transmittance: f32,
  // Its brightest channel is 1.
  tint: vec3f,
  dimmedAt: f32,
  group: u32,
}

var<private> rtFilter: RtFilter;

// The nearest back of a flattened mesh. It is the hit only if no front lies in the same place.
var<private> rtFlatBack: RtFound;

// Set for rays from a surface that its shader may have displaced: twice its mesh's tag, plus 1 if its back is seen. It
// may have sunk below the triangles that rays see, so its rays leave that mesh unhindered.
var<private> rtDisplacedSide: u32;

// Set for shadow rays toward a light that no other ray can find. They take the colour of glass, pass translucent
// sheets, and end at the light's bulb. Other rays must agree with the closest-hit rays that they are weighted against.
var<private> rtIsLightRay: bool;

// Set where glass has a BSDF. Closest-hit rays then stop at it, and shadow rays list it, to be shaded afterwards.
var<private> rtShadesGlass: bool;

struct RtDeferred {
  found: RtFound,
  opacity: f32,
}

// Further surfaces count as the plain sheets that real-time effects take all glass for.
const RT_MAX_DEFERRED: u32 = 8u;

var<private> rtDeferred: array<RtDeferred, RT_MAX_DEFERRED>;
var<private> rtDeferredCount: u32;

// Set for a shadow ray toward a part of the sky that the screen shows through solid glass.
var<private> rtIsPeakRay: bool;

fn rtMayPassSky(group: RtGroup) -> bool {
  return (rtMaterial(group.material).flags & (RT_MATERIAL_FROSTED | select(RT_MATERIAL_SOLID, 0u, rtIsPeakRay))) == 0u;
}

// A glowing surface this near a ray's end, as a fraction of its length, is part of the lamp.
const RT_LAMP_FRACTION: f32 = 0.1;

// A ray enters the bulb around its light and never leaves, while any other glowing solid stops it on its way out.
fn rtMayBeBulb(found: RtFound, group: RtGroup) -> bool {
  if ((group.flags & RT_GROUP_GLOWING) == 0u || !rtIsLightRay || !rtFilter.isShadow || rtFilter.ray.tMax >= RT_FAR) {
    return false;
  }
  return ((group.flags & RT_GROUP_BULB) != 0u && rtIsFront(found)) || found.t > (1.0 - RT_LAMP_FRACTION) * rtFilter.ray.tMax;
}

// The caster set that paths and their shadow rays see. A bake leaves out what moves.
var<private> rtPathCasters: u32;

// Added to a caster set, it lets rays meet shadow catchers too. Caster sets are numbered below it.
const RT_WITH_CATCHERS: u32 = RT_GROUP_CATCHES;

fn rtIsCaster(groupIndex: u32, group: RtGroup, seen: u32) -> bool {
  let casterSet = seen & (RT_WITH_CATCHERS - 1u);
  let blocksLight = (group.flags & (RT_GROUP_BLOCKS_LIGHT | (seen & RT_WITH_CATCHERS))) != 0u;
  if (casterSet == RT_ALL_CASTERS || !blocksLight) {
    return blocksLight;
  }
  return rtTableBit(rtTables.casterBits + groupIndex * rtTables.casterStride, casterSet - 1u);
}

fn rtAnyHit(found: RtFound) -> bool {
  let groupIndex = rtGroupOf(found);
  let group = rtGroup(groupIndex);
  if (!rtIsCaster(groupIndex, group, rtFilter.casterSet)) {
    return false;
  }
  let isOwn = rtDisplacedSide != 0u && (group.flags >> RT_GROUP_TAG_SHIFT) == (rtDisplacedSide >> 1u);
  if (isOwn || (rtFilter.skipsBacks && (group.flags & RT_GROUP_ONE_SIDED) != 0u)) {
    if (rtIsFront(found) == (isOwn && (rtDisplacedSide & 1u) != 0u)) {
      return false;
    }
  }
  if (RT_HAS_ALPHA && rtIsClipped(group, rtFilter.ray.origin + found.t * rtFilter.ray.direction)) {
    return false;
  }
  let mayBeBulb = rtMayBeBulb(found, group);
  if (mayBeBulb && (group.flags & RT_GROUP_GLOW_MAP) == 0u) {
    return false;
  }
  var isStopped = true;
  // Glass that has a BSDF is as opaque as its alpha says. Looking its maps up here would hold up the whole subgroup.
  var surface = group;
  var isDeferred = false;
  if (rtShadesGlass && (group.flags & (RT_GROUP_TRANSMISSIVE | RT_GROUP_TINTING)) != 0u && !mayBeBulb && rtDeferredCount < RT_MAX_DEFERRED) {
    surface.flags &= ~(RT_GROUP_TRANSMISSIVE | RT_GROUP_TINTING);
    isDeferred = rtFilter.isShadow && (rtIsLightRay || ((group.flags & RT_GROUP_TRANSMISSIVE) != 0u && rtMayPassSky(group)));
  }
  let isTinted = RT_HAS_TINT && rtIsLightRay && rtFilter.isShadow && (surface.flags & RT_GROUP_TINTING) != 0u;
  var opacity = 1.0;
  if (RT_HAS_ALPHA && ((surface.flags & RT_GROUP_SEE_THROUGH) != 0u || isTinted || mayBeBulb)) {
    let point = rtPointOf(group, rtLoadPrimitiveIndex(found.record), found.barycentrics, true);
    opacity = rtOpacity(surface, point, rtThinColor(group, rtThinIndex(found)).a);
    if ((isTinted || mayBeBulb) && opacity > 0.0) {
      let material = rtMaterial(group.material);
      let texel = rtSampleMap(material, select(RT_MAP_BASE, RT_MAP_EMISSION, mayBeBulb), point.uv).rgb;
      if (mayBeBulb) {
        opacity *= f32(rtMax3(material.emission * texel) < RT_MIN_GLOW);
      } else if (RT_HAS_TINT) {
        let color = material.tint * pow(clamp(material.base * texel, vec3f(1e-6), vec3f(1.0)), vec3f(material.basePower));
        let passed = select((1.0 - opacity) * color, 1.0 - opacity + opacity * material.translucency * color, material.translucency > 0.0);
        let brightest = max(rtMax3(rtFilter.tint * passed), 1e-9);
        rtFilter.tint *= passed / brightest;
        opacity = 1.0 - min(brightest, 1.0);
      }
    }
    isStopped = rtUnit(rtHash(rtFilter.seed + rtHash(found.record + rtHash(found.instance)))) < opacity;
    if (rtFilter.isShadow && !isDeferred) {
      rtFilter.transmittance *= 1.0 - opacity;
      isStopped = rtFilter.transmittance < RT_MIN_TRANSMITTANCE;
      if (opacity > 0.0) {
        rtFilter.dimmedAt = found.t;
        rtFilter.group = groupIndex;
      }
    }
  }
  if (isDeferred) {
    rtDeferred[rtDeferredCount] = RtDeferred(found, opacity);
    rtDeferredCount += u32(opacity > 0.0);
    return false;
  }
  if (RT_HAS_ALPHA && isStopped && !rtFilter.isShadow && (group.flags & RT_GROUP_FLATTENED) != 0u && !rtIsFront(found)) {
    if (rtFlatBack.record == 0u || found.t < rtFlatBack.t) {
      rtFlatBack = found;
    }
    return false;
  }
  rtFilter.group = select(rtFilter.group, groupIndex, isStopped);
  return isStopped;
}

fn rtIsFront(found: RtFound) -> bool {
  return rtFrontFace(found.isFront, rtLoadInstanceFields(found.instance).y >> 24u);
}

fn rtFinishSearch(begun: RtSearch, flags: u32) -> RtFound {
  var stack: RtStack;
  var search = begun;
  rtContinueSearch(&search, &stack, flags | RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES, false);
  return search.committed;
}

struct RtShadow {
  // In the brightest channel. Times the tint it is the colour that arrives.
  transmittance: f32,
  tint: vec3f,
  // Of some blocker, not the nearest; negative if there is none.
  distance: f32,
  group: u32,
}

// A ray with a negative end counts as blocked.
fn rtBeginShadow(ray: RayDescriptor, casterSet: u32) -> RtSearch {
  rtDeferredCount = 0u;
  rtFilter = RtFilter(ray, casterSet, true, false, 0u, f32(!(ray.tMax < 0.0)), vec3f(1.0), -1.0, 0u);
  return rtBeginSearch(rtTlas(), 0xffu, ray);
}

// Of the ray that was begun last, once its search has found this.
fn rtShadowOf(found: RtFound) -> RtShadow {
  let isStopped = found.record != 0u;
  return RtShadow(select(rtFilter.transmittance, 0.0, isStopped), select(vec3f(1.0), rtFilter.tint, RT_HAS_TINT), select(rtFilter.dimmedAt, found.t, isStopped), rtFilter.group);
}

fn rtTraceShadow(ray: RayDescriptor, casterSet: u32) -> RtShadow {
  return rtShadowOf(rtFinishSearch(rtBeginShadow(ray, casterSet), RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH));
}

// The record of a miss is 0. A blended surface stops a ray with the probability of its opacity.
fn rtTraceClosest(ray: RayDescriptor, seed: u32, casterSet: u32, skipsBacks: bool) -> RtFound {
  rtFilter = RtFilter(ray, casterSet, false, skipsBacks, seed, 1.0, vec3f(1.0), -1.0, 0u);
  rtFlatBack.record = 0u;
  rtDeferredCount = 0u;
  let found = rtFinishSearch(rtBeginSearch(rtTlas(), 0xffu, ray), RAY_FLAG_NONE);
  if (RT_HAS_ALPHA && rtFlatBack.record != 0u && (found.record == 0u || rtFlatBack.t < 0.9999 * found.t)) {
    return rtFlatBack;
  }
  return found;
}

// Eight roundings: those of interpolating a point, of its transform and of the transform back (Pharr et al., 6.8).
const RT_ROUNDING: f32 = 0x1p-20f;

// Just clear of the rounding of a point's coordinates, and of a further `error`.
fn rtLiftAt(position: vec3f, geometricNormal: vec3f, error: f32) -> f32 {
  return dot(abs(position), abs(geometricNormal)) * RT_ROUNDING + error;
}

fn rtOffsetOrigin(position: vec3f, geometricNormal: vec3f, error: f32) -> vec3f {
  return position + geometricNormal * rtLiftAt(position, geometricNormal, error);
}
