// Follows paths from each site, as from a white matte surface.

import "../../effects/pathTracer/pathQueue.wgsl";
import "../../effects/pathTracer/wholePaths.wgsl";
import "./settings.wgsl";
import "./site.wgsl";
import "./sums.wgsl";
import "./surfaces.wgsl";
extern PATH_GROUP_SIZE, RT_SCENE_HAS_GAMMA;

// A lamp's glint in a sharper lobe would be a speck in the lightmap.
const MIN_ALPHA: f32 = 0.2;

// The sample that a thread is at.
struct Job {
  item: u32,
  seed: u32,
  index: u32,
  isDone: bool,
}

struct Sample {
  direct: vec3f,
  bounced: vec3f,
  open: f32,
  // That of its path's first ray; the luminance that its first shadow ray brought, and that times the ray's direction.
  outward: vec3f,
  sampled: vec4f,
}

fn nextJob(job: Job, group: u32) -> Job {
  if (job.index + 1u < turn.firstSample + turn.sampleCount) {
    return Job(job.item, job.seed, job.index + 1u, false);
  }
  var item = takeFromQueue(group);
  while (item < turn.itemCount && sites[quadOf(item)].w == NO_SITE) {
    item = takeFromQueue(group);
  }
  return Job(item, seedOf(texelOfItem(item)), turn.firstSample, item >= turn.itemCount);
}

fn siteIntegrator() -> RtIntegrator {
  var integrator = RtIntegrator();
  integrator.maxBounces = bake.maxBounces + 1u;
  integrator.firstCasterSet = bake.still;
  integrator.minAlpha = MIN_ALPHA;
  integrator.isLinear = RT_SCENE_HAS_GAMMA == 0u;
  return integrator;
}

// Light is gathered around the smooth normal, so that no facet shows.
fn vertexAt(site: Site) -> RtVertex {
  var hit = RtHit();
  hit.group = select(surfaceWord(site.part), RT_NO_GROUP, site.part == PROBE);
  hit.lightScale = 1.0;
  hit.environmentScale = 1.0;
  if (hit.group != RT_NO_GROUP) {
    hit = rtHitOnGroup(hit.group);
  }
  hit.isGamma = hit.isGamma && RT_SCENE_HAS_GAMMA != 0u;
  hit.position = site.position;
  hit.geometricNormal = site.normal;
  hit.normal = site.normal;
  rtMedia = vec4u();
  rtClearLayers();
  rtShadesGlass = RT_HAS_GLASS;
  return RtVertex(true, 0.0, hit, rtLambert(site.normal, vec3f(1.0)), RT_LOBE_DIFFUSE, vec3f(), vec3f(1.0));
}

fn addLight(sample: ptr<function, Sample>, light: vec3f, isDirect: bool) {
  let kept = rtFinite(light) / bake.scale;
  (*sample).direct += kept * f32(isDirect);
  (*sample).bounced += kept * f32(!isDirect);
}

fn addEscape(sample: ptr<function, Sample>, path: RtPath) {
  let light = rtEscaped(path);
  let even = path.throughput * path.hemisphereScale * rtHemispheres(path.ray.direction, path.group, RT_SHARP_HORIZON);
  let limit = causticLimit(path.throughput, path.environmentScale, false) + rtLuminance(even);
  addLight(sample, select(light, limited(light, limit), path.depth > 1u && rtTables.hasEnvironment != 0u), path.bounces == 1u);
  (*sample).open += saturate(rtLuminance(path.throughput)) * f32(path.bounces == 1u);
}

// Returns the path after the vertex, which has no throughput if it ends.
fn addVertex(sample: ptr<function, Sample>, path: RtPath, found: RtFound, job: Job, seed: u32) -> RtPath {
  let isAtSite = path.depth == 0u;
  var vertex = RtVertex();
  var faceNormal = vec3f();
  rtTerminatorOffset = vec3f();
  if (isAtSite) {
    let site = loadSite(job.item);
    vertex = vertexAt(site);
    faceNormal = site.faceNormal;
    rtTerminatorOffset = site.terminatorOffset;
  } else {
    vertex = rtShadeHit(siteIntegrator(), path, found);
    addLight(sample, vertex.light, path.bounces == 1u);
  }
  if (vertex.lobes == 0u) {
    return RtPath();
  }
  rtLightDirection = vec3f();
  let sources = select(RT_FROM_LIGHTS | RT_FROM_EMITTERS | RT_FROM_SKY, bake.sources, isAtSite);
  let scattered = rtScatterPath(siteIntegrator(), path, vertex, sources, vertexSamples(job.index, seed));
  let direct = scattered.direct;
  let sky = select(limited(direct.sky, causticLimit(path.throughput, vertex.hit.environmentScale, false)), direct.sky, isAtSite);
  addLight(sample, direct.light + sky + direct.unbentPeak, isAtSite);
  var next = scattered.path;
  if (isAtSite) {
    next.ray.direction -= 2.0 * min(dot(next.ray.direction, faceNormal), 0.0) * faceNormal;
    (*sample).outward = next.ray.direction;
    (*sample).sampled = rtLuminance((*sample).direct) * vec4f(rtNormalizeOr(rtLightDirection, next.ray.direction), 1.0);
  }
  next.throughput = afterRoulette(next, job.index, seed);
  return next;
}

fn keep(sample: Sample, item: u32) {
  let direction = sample.sampled.xyz + (rtLuminance(sample.direct + sample.bounced) - sample.sampled.w) * sample.outward;
  addSums(indexInTile(texelOfItem(item)), Sums(withSquare(sample.direct), withSquare(sample.bounced), direction, sample.open));
}

@compute @workgroup_size(PATH_GROUP_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  rtHasWholeSun = true;
  rtPathCasters = bake.still;
  limitSkyFor(bake.sampleCount);
  var job = Job(0u, 0u, turn.firstSample + turn.sampleCount, false);
  var sample: Sample;
  var path: RtPath;
  for (var rays = 0u; rays < RT_MAX_TURNS; rays++) {
    var found = RtFound();
    var seed = rtHash(job.seed + path.depth);
    if (rtMax3(path.throughput) > 0.0) {
      found = rtFindHit(siteIntegrator(), path, rtHash(seed + job.index));
      if (found.record == 0u) {
        addEscape(&sample, path);
      }
    }
    if (!job.isDone && found.record == 0u) {
      if (rays > 0u) {
        keep(sample, job.item);
      }
      job = nextJob(job, group.x);
      noteThreadDone(job.isDone);
      path = rtStartPath(RayDescriptor());
      path.throughput *= f32(!job.isDone);
      sample = Sample();
      seed = rtHash(job.seed);
      // A bounce needs only the mean of a texture over a wide cone.
      rtCone = vec2f(0.0, 0.05);
    }
    if (waitForGroup(thread)) {
      break;
    }
    if (!job.isDone) {
      path = addVertex(&sample, path, found, job, seed);
    }
  }
}
