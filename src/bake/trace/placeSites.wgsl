// Turns locations into sites, and keeps those that are on the right side of walls and outside of solids.

import "../../render/shading/hit.wgsl";
import "./anchors.wgsl";
import "./areJoined.wgsl";
import "./settings.wgsl";
import "./site.wgsl";
import "./surfaces.wgsl";

struct Probes {
  spacing: vec3f,
}

var<uniform> probes: Probes;

// In texels: how far a site keeps from its triangle's edges, where another may stand, and how far an anchor is raised.
const CLEARANCE: f32 = 0.02;
// Open space shows no backs of solids. Inside one, rays also meet the fronts of others that reach in, and cracks.
const BURIAL_RAYS: u32 = 12u;
const BURIED_BACKS: u32 = 4u;
const SEALED_BACKS: u32 = 10u;
const MAX_ESCAPES: u32 = 1u;
// In texels, and at most `bake.hollowSize`: how far the walls of a hollow may be, if they are backs and if they are fronts.
const MAX_HOLLOW: f32 = 16.0;
const MAX_CRANNY: f32 = 6.0;
// A texel inside a solid has the longest paths, and is seen only if it was taken for that wrongly.
const SEALED_ROUNDS: u32 = 1u;
// Normals that are farther from the face's, by the cosine, stand for no smooth surface.
const MIN_SMOOTHNESS: f32 = 0.8;

struct Placed {
  site: Site,
  chart: u32,
  raised: vec3f,
  texelSize: f32,
}

fn placeProbe(location: Location) -> Placed {
  var normal = vec3f();
  normal[location.triangle / 2u] = 1.0 - 2.0 * f32(location.triangle & 1u);
  return Placed(Site(location.weights, PROBE, normal, normal, vec3f()), 1u, location.weights, 0.0);
}

// Where its two words are.
fn partOf(owner: Use, triangle: u32) -> u32 {
  var at = owner.parts;
  for (var count = owner.partCount; count > 1u; count -= count / 2u) {
    let middle = at + 2u * (count / 2u);
    at = select(at, middle, surfaceWord(middle) >> 1u <= triangle);
  }
  return at;
}

fn placeOnTriangle(location: Location) -> Placed {
  let owner = loadUse((location.side >> 1u) * USE_QUADS);
  let triangle = surfaces[(owner.triangles >> 2u) + location.triangle];
  let at = owner.vertices + 6u * triangle.xyz;
  let toWorld = transpose(owner.rows);
  let linear = rtLinearPart(toWorld);
  let first = surfaceVector(at.x);
  let edges = linear * mat2x3f(surfaceVector(at.y) - first, surfaceVector(at.z) - first);
  let origin = toWorld * vec4f(first, 1.0);
  let part = partOf(owner, location.triangle);
  let wound = rtNormalizeOr(cross(rtNormalizeOr(edges[0], vec3f()), edges[1]), vec3f(0.0, 1.0, 0.0));
  let faceNormal = select(wound, -wound, ((surfaceWord(part) ^ location.side) & 1u) != 0u);

  // The BLAS has rounded the corners in a way of its own.
  let reach = mat3x3f(abs(linear[0]), abs(linear[1]), abs(linear[2])) * abs(first) + abs(origin);
  let lift = 2.0 * RT_ROUNDING * (dot(reach, abs(faceNormal)) + rtMax3(max(abs(edges[0]), abs(edges[1]))));
  let clearance = max(CLEARANCE * owner.texelSize, 4.0 * RT_ROUNDING * rtMax3(reach));
  let lengths = vec3f(distance(edges[0], edges[1]), length(edges[1]), length(edges[0]));
  let least = min(clearance * lengths / max(abs(dot(cross(edges[0], edges[1]), faceNormal)), 1e-30), vec3f(0.25));
  var weights = max(vec3f(1.0 - location.weights.x - location.weights.y, location.weights.xy), least);
  weights /= dot(weights, vec3f(1.0));
  let fromFirst = edges * weights.yz;

  let axes = mat3x3f(rtNormalizeOr(linear[0], vec3f()), rtNormalizeOr(linear[1], vec3f()), rtNormalizeOr(linear[2], vec3f()));
  let scales = vec3f(dot(axes[0], linear[0]), dot(axes[1], linear[1]), dot(axes[2], linear[2]));
  let shares = scales / rtMax3(scales);
  let cofactors = mat3x3f(cross(axes[1], axes[2]) * shares.y * shares.z, cross(axes[2], axes[0]) * shares.z * shares.x, cross(axes[0], axes[1]) * shares.x * shares.y);
  let corners = mat3x3f(vec3f(), edges[0], edges[1]);
  var normal = vec3f();
  var offset = 0.0;
  var smoothness = 1.0;
  for (var i = 0u; i < 3u; i++) {
    var own = rtNormalizeOr(cofactors * surfaceVector(at[i] + 3u), faceNormal);
    own = select(own, -own, dot(own, faceNormal) < 0.0);
    normal += weights[i] * own;
    offset += weights[i] * max(dot(corners[i] - fromFirst, own), 0.0);
    smoothness = min(smoothness, dot(own, faceNormal));
  }
  normal = rtNormalizeOr(normal, faceNormal);
  let position = origin + fromFirst + lift * faceNormal;
  let site = Site(position, part + 1u, faceNormal, normal, normal * offset * f32(smoothness > MIN_SMOOTHNESS && offset > lift));
  return Placed(site, rtHash(location.side + rtHash(triangle.w)) | 1u, position + clearance * faceNormal, owner.texelSize);
}

// BURIED and SEALED, by what the site sees.
fn burialOf(site: Site, texelSize: f32, seed: u32) -> u32 {
  var escapes = 0u;
  var backs = 0u;
  var walls = 0u;
  for (var i = 0u; i < BURIAL_RAYS && escapes <= MAX_ESCAPES; i++) {
    let ray = RayDescriptor(site.position, 0.0, rtCosineDirection(site.faceNormal, rtSobol2(i, seed)), RT_FAR);
    let found = rtTraceClosest(ray, seed + i, rtPathCasters, false);
    if (found.record == 0u) {
      escapes++;
      continue;
    }
    let group = rtGroupOf(found);
    let isSolid = !rtIsFront(found) && rtIsCaster(group, rtGroup(group), bake.solids);
    backs += u32(isSolid);
    walls += u32(isSolid || found.t < min(select(MAX_HOLLOW, MAX_CRANNY, rtIsFront(found)) * texelSize, bake.hollowSize));
  }
  let flags = select(0u, BURIED, backs >= BURIED_BACKS || walls >= BURIAL_RAYS - 1u) | select(0u, SEALED, backs >= SEALED_BACKS && escapes == 0u);
  return select(0u, flags, escapes <= MAX_ESCAPES);
}

// In 255ths of the way to the next probe.
fn reachOf(site: Site) -> u32 {
  let found = rtTraceClosest(RayDescriptor(site.position, 0.0, site.normal * probes.spacing, 1.0), 0u, rtPathCasters, false);
  return select(u32(clamp(ceil(255.0 * found.t), 1.0, 255.0)), 255u, found.record == 0u);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let texel = texelOfItem(id.x);
  if (id.x >= turn.itemCount) {
    return;
  }
  rtPathCasters = bake.still;
  let location = loadLocation(id.x);
  sites[quadOf(id.x)].w = NO_SITE;
  if (!isInTile(texel)) {
    return;
  }
  let index = indexInTile(texel);
  let isAnchor = turn.sampleCount == 0u;
  let isFirst = isAnchor && turn.round == 0u;
  if (isFirst) {
    anchors[index] = Anchor();
  }
  let anchor = anchors[index];
  let isDue = select((anchor.flags & SEALED) == 0u || turn.round < SEALED_ROUNDS, (anchor.flags & BURIED) != 0u, isAnchor);
  let isWanted = isFirst || (anchor.chart != 0u && isDue);
  if (!isWanted || (location.side == NO_USE && isAnchor)) {
    return;
  }
  var placed = Placed();
  if (location.side == PROBE) {
    placed = placeProbe(location);
  } else if (location.side != NO_USE) {
    placed = placeOnTriangle(location);
  }
  var site = placed.site;
  let isOwn = isFirst || placed.chart == anchor.chart || bake.isScattered != 0u;
  let isTested = isAnchor || (bake.isScattered != 0u && (anchor.flags & BURIED) == 0u);
  var burial = 0u;
  if (isTested && isOwn) {
    burial = burialOf(site, placed.texelSize, seedOf(texel) + 48u + turn.round);
  }
  let isInSolid = burial != 0u;
  if (isAnchor) {
    if (isFirst || (isOwn && !isInSolid)) {
      var flags = select(MOVED, burial, isFirst);
      if (location.side == PROBE) {
        flags |= reachOf(site) << REACH_SHIFT;
      }
      anchors[index] = Anchor(placed.raised, placed.chart, packNormal(site.faceNormal), packNormal(site.normal), flags, 0u);
    }
    return;
  }
  let anchorNormal = unpackNormal(anchor.faceNormal);
  if (!isOwn || isInSolid || (bake.isScattered == 0u && !areJoined(anchor.position, anchorNormal, placed.raised, site.faceNormal))) {
    return;
  }
  if (any(site.terminatorOffset != vec3f())) {
    site.terminatorOffset *= f32(rtTraceShadow(RayDescriptor(site.position, 0.0, site.terminatorOffset, 1.0), rtPathCasters).transmittance == 1.0);
  }
  storeSite(id.x, site);
  anchors[index].sampleCount += turn.sampleCount;
}
