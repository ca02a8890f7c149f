// Adds shadow catchers to what tracePaths.wgsl has traced, with the same camera rays.

import "../../render/shading/path.wgsl";
import "./camera.wgsl";
import "./film/caught.wgsl";
import "./turn.wgsl";

var<storage, read_write> caught: array<Caught>;

fn opacityAt(found: RtFound) -> f32 {
  var group = rtGroup(rtGroupOf(found));
  group.flags |= RT_GROUP_BLENDED;
  group.visibility = 1.0;
  return rtOpacity(group, rtPointOf(group, rtLoadPrimitiveIndex(found.record), found.barycentrics, true), 1.0);
}

// The light that is blocked and all of it, on a matte surface: by one ray toward a light, and one by the cosine.
fn sampleLight(hit: RtHit, sample: u32, seed: u32) -> vec2f {
  let bsdf = rtLambert(hit.normal, vec3f(1.0));
  let sources = RT_FROM_LIGHTS | RT_FROM_SKY;
  let direct = rtChooseLight(hit, bsdf, sources, sources, rtSobol2(sample, seed + 16u), rtSobol2(sample, seed + 8u).x, 0u, 1u);
  let direction = rtCosineDirection(hit.normal, rtSobol2(sample, seed + 24u));
  var path = rtStartPath(RayDescriptor(hit.position, 0.0, direction, RT_FAR));
  path.pdf = dot(direction, hit.normal) / RT_PI;
  path.group = hit.group;
  var ray = direct.ray;
  var light = direct.light;
  var sum = vec2f();
  for (var i = 0u; i < 2u; i++) {
    light = max(rtFinite(light), vec3f());
    if (rtMax3(light) > 0.0) {
      rtIsLightRay = i == 0u && !direct.isSky;
      let shadow = rtTraceShadow(ray, RT_ALL_CASTERS);
      sum += vec2f(rtLuminance(light * (1.0 - shadow.transmittance * shadow.tint)), rtLuminance(light));
    }
    ray = path.ray;
    light = rtEscaped(path);
  }
  return sum;
}

fn catchPixel(pixel: vec2u, before: Caught) -> Caught {
  let seed = rtSeed(camera.corner + pixel, 0u);
  rtHasWholeSun = true;
  var sum = before;
  for (var sample = turn.firstSample; sample < turn.firstSample + turn.sampleCount; sample++) {
    let ray = cameraRay(pixel, rtSobol2(sample, seed), rtSobol2(sample, seed + 4u));
    var catcher = RtFound();
    var behind = RtFound();
    // One loop, since compilers inline the traversal wherever it is called. The second ray is the path's own.
    for (var i = 0u; i < 2u; i++) {
      behind = rtTraceClosest(ray, rtHash(rtHash(seed) + sample), camera.seen | select(0u, RT_WITH_CATCHERS, i == 0u), true);
      if (i > 0u || behind.record == 0u || (rtGroup(rtGroupOf(behind)).flags & RT_GROUP_CATCHES) == 0u) {
        break;
      }
      catcher = behind;
    }
    if (catcher.record == 0u) {
      continue;
    }
    let hit = rtDescribeHit(catcher, ray.direction, true);
    let light = sampleLight(hit, sample, rtHash(seed));
    sum.lost += light.x * opacityAt(catcher);
    sum.unshadowed += light.y;
    sum.overBackdrop += f32(behind.record == 0u);
    sum.overMesh += f32(behind.record != 0u);
    sum.color = pack4x8unorm(vec4f(rtMaterial(hit.material).base, 0.0));
    sum.distance = distance(ray.origin, hit.position);
  }
  return sum;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let item = itemOf(id, groups);
  if (!item.isDue) {
    return;
  }
  var before: Caught;
  if (turn.samplesBefore > 0u) {
    before = caught[item.index];
  }
  caught[item.index] = catchPixel(item.pixel, before);
}
