// Follows light through a Babylon scene: sun and sky, on matte and metal surfaces.

struct Surface {
  color: vec3f,
  // Negative for a matte surface.
  metalRoughness: f32,
}

@group(1) @binding(0) var<storage, read> surfaces: array<Surface>;

const BOUNCES = 4;
// Well above the rounding of positions in a scene some tens of units wide.
const LIFT = 0.001;

fn seesSun(point: vec3f) -> bool {
  rayCount++;
  let ray = RayDescriptor(point, 0.0, TO_SUN + SUN_RADIUS * randomDirection(), FAR);
  return !rayHitFound(traceRay(RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH, 0xffu, ray));
}

fn radiance(firstRay: RayDescriptor) -> vec3f {
  var ray = firstRay;
  var light = vec3f(0.0);
  var tint = vec3f(1.0);
  var isMirrored = true;
  for (var bounce = 0; bounce < BOUNCES; bounce++) {
    rayCount++;
    var query: RayQuery;
    rayQueryTraceRayInline(&query, RAY_FLAG_FORCE_OPAQUE, 0xffu, ray);
    while (rayQueryProceed(&query)) {}
    if (rayQueryCommittedStatus(&query) == COMMITTED_NOTHING) {
      let sky = skyColor(ray.direction) + select(vec3f(0.0), sunGlint(ray.direction), isMirrored);
      return light + tint * select(sky, HORIZON, bounce == 0);
    }

    let corners = rayQueryCommittedTriangleObjectPositions(&query);
    let toWorld = rayQueryCommittedObjectToWorld4x3(&query);
    let across = cross(toWorld * vec4f(corners[1] - corners[0], 0.0), toWorld * vec4f(corners[2] - corners[0], 0.0));
    let normal = normalize(faceForward(across, ray.direction, across));
    let hitGroup = rayQueryCommittedInstanceContributionToHitGroupIndex(&query) + rayQueryCommittedGeometryIndex(&query);
    let surface = surfaces[hitGroup];
    ray.origin += ray.direction * rayQueryCommittedRayT(&query) + normal * LIFT;
    tint *= surface.color;

    if (surface.metalRoughness >= 0.0) {
      let blur = surface.metalRoughness * surface.metalRoughness * randomDirection();
      ray.direction = normalize(reflect(ray.direction, normal) + blur);
    } else {
      isMirrored = false;
      let cosine = dot(normal, TO_SUN);
      if (cosine > 0.0 && seesSun(ray.origin)) {
        light += tint * SUN_COLOR * cosine;
      }
      ray.direction = normalize(normal + 0.999 * randomDirection());
    }
  }
  return light;
}
