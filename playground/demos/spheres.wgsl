varying screen: vec2f;
uniform eye: vec3f;
uniform clipToWorld: mat4x4f;
var<storage, read> spheres: array<vec4f>;

const BOUNCES = 4;
const LIFT = 0.002;

struct SphereHit {
  t: f32,
  index: i32,
}

// The structure offers each box that the ray meets; the shader says whether, and where, it holds a hit.
fn traceSpheres(flags: u32, ray: RayDescriptor) -> SphereHit {
  var query: RayQuery;
  rayQueryTraceRayInline(&query, flags, 0xffu, ray);
  while (rayQueryProceed(&query)) {
    let sphere = spheres[rayQueryCandidatePrimitiveIndex(&query)];
    let along = dot(sphere.xyz - ray.origin, ray.direction);
    let miss = ray.origin + along * ray.direction - sphere.xyz;
    let halfChordSquared = sphere.w * sphere.w - dot(miss, miss);
    let t = along - sqrt(max(halfChordSquared, 0.0));
    if (halfChordSquared > 0.0 && t >= ray.tMin && t <= rayQueryCommittedRayT(&query)) {
      rayQueryCommitProceduralPrimitiveHit(&query, t);
    }
  }
  if (rayQueryCommittedStatus(&query) == COMMITTED_NOTHING) {
    return SphereHit(ray.tMax, -1);
  }
  return SphereHit(rayQueryCommittedRayT(&query), i32(rayQueryCommittedPrimitiveIndex(&query)));
}

fn sphereColor(index: i32) -> vec3f {
  const colors = array(vec3f(0.85, 0.1, 0.06), vec3f(0.95, 0.45, 0.08), vec3f(0.02, 0.3, 0.35), vec3f(0.85, 0.8, 0.7), vec3f(0.04, 0.08, 0.3));
  return colors[index % 5];
}

fn radiance(firstRay: RayDescriptor) -> vec3f {
  var ray = firstRay;
  var light = vec3f(0.0);
  var tint = vec3f(1.0);
  for (var bounce = 0; bounce < BOUNCES; bounce++) {
    // The floor is the plane y = 0, so the ray ends there.
    ray.tMax = select(FAR, min(-ray.origin.y / ray.direction.y, FAR), ray.direction.y < 0.0);
    let hit = traceSpheres(RAY_FLAG_NONE, ray);
    if (hit.t >= FAR) {
      return light + tint * (skyColor(ray.direction) + sunGlint(ray.direction));
    }

    var point = ray.origin + hit.t * ray.direction;
    var normal = vec3f(0.0, 1.0, 0.0);
    var color = vec3f(0.62, 0.5, 0.42);
    if (hit.index >= 0) {
      normal = normalize(point - spheres[hit.index].xyz);
      color = sphereColor(hit.index);
    }
    point += LIFT * normal;

    let cosine = dot(normal, TO_SUN);
    var incoming = skyColor(normal) * (0.75 + 0.25 * normal.y);
    if (cosine > 0.0 && traceSpheres(RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH, RayDescriptor(point, 0.0, TO_SUN, FAR)).index < 0) {
      incoming += SUN_COLOR * cosine;
    }
    // Every seventh sphere is a mirror; the others and the floor are lacquered.
    let fresnel = mix(select(0.05, 0.9, hit.index % 7 == 0), 1.0, pow(saturate(1.0 + dot(normal, ray.direction)), 5.0));
    light += tint * (1.0 - fresnel) * color * incoming;
    tint *= fresnel;
    ray = RayDescriptor(point, 0.0, reflect(ray.direction, normal), FAR);
  }
  return light + tint * HORIZON * 0.5;
}

@fragment
fn main(input: FragmentInputs) -> FragmentOutputs {
  // Two samples on the pixel's diagonal smooth the outlines.
  let step = 0.25 * fwidth(fragmentInputs.screen);
  var color = vec3f(0.0);
  for (var side = -1.0; side <= 1.0; side += 2.0) {
    color += toDisplay(radiance(cameraRay(uniforms.eye, uniforms.clipToWorld, fragmentInputs.screen + side * step)));
  }
  fragmentOutputs.color = vec4f(color / 2.0, 1.0);
}
