const LIFT = 0.002;
const STRAND_COLORS = array(
  vec3f(0.85, 0.1, 0.06),
  vec3f(0.95, 0.45, 0.08),
  vec3f(0.85, 0.8, 0.7),
  vec3f(0.02, 0.36, 0.4),
  vec3f(0.06, 0.1, 0.4),
);

fn sunlight(point: vec3f, normal: vec3f) -> vec3f {
  let cosine = dot(normal, TO_SUN);
  if (cosine <= 0.0) {
    return vec3f(0.0);
  }
  rayCount++;
  let shadow = traceRay(RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH, 0xffu, RayDescriptor(point + LIFT * normal, 0.0, TO_SUN, FAR));
  return select(SUN_COLOR * cosine, vec3f(0.0), rayHitFound(shadow));
}

fn radiance(ray: RayDescriptor) -> vec3f {
  rayCount++;
  var query: RayQuery;
  rayQueryTraceRayInline(&query, RAY_FLAG_FORCE_OPAQUE, 0xffu, ray);
  while (rayQueryProceed(&query)) {}

  // Rays that miss every cube meet the floor, the plane y = 0.
  var t = -ray.origin.y / ray.direction.y;
  var normal = vec3f(0.0, 1.0, 0.0);
  var color = vec3f(0.62, 0.5, 0.42);
  if (rayQueryCommittedStatus(&query) == COMMITTED_TRIANGLE_HIT) {
    t = rayQueryCommittedRayT(&query);
    let corners = rayQueryCommittedTriangleObjectPositions(&query);
    let across = rayQueryCommittedObjectToWorld4x3(&query) * vec4f(cross(corners[1] - corners[0], corners[2] - corners[0]), 0.0);
    normal = normalize(faceForward(across, ray.direction, across));
    color = STRAND_COLORS[rayQueryCommittedInstanceID(&query)];
  } else if (ray.direction.y >= 0.0) {
    return skyColor(ray.direction);
  }
  let skylight = mix(0.7 * HORIZON, skyColor(normal), 0.5 + 0.5 * normal.y);
  return color * (skylight + sunlight(ray.origin + t * ray.direction, normal));
}
