// Adds samples to a run of pixels.

import "./followPath.wgsl";
import "./pathQueue.wgsl";
extern PATH_GROUP_SIZE;

// The samples' own spread filters a texture over the pixel, so the cone of a ray is narrower.
const CONE_PIXELS: f32 = 0.35;

// The sample that a thread is at.
struct Job {
  pixel: vec2u,
  seed: u32,
  index: u32,
  isDone: bool,
}

// The pixel's next sample, or the first of the workgroup's next pixel.
fn nextJob(job: Job, group: u32) -> Job {
  if (job.index + 1u < turn.firstSample + turn.sampleCount) {
    return Job(job.pixel, job.seed, job.index + 1u, false);
  }
  var item = Item();
  var isDone = false;
  while (!isDone && !item.isDue) {
    let taken = takeFromQueue(group);
    item = takeItem(taken);
    isDone = taken >= turn.itemCount;
  }
  return Job(item.pixel, rtSeed(camera.corner + item.pixel, 0u), turn.firstSample, isDone);
}

// For rtCone, at the middle of the whole picture.
fn pixelCone() -> vec2f {
  let middle = 0.5 * camera.size - vec2f(camera.corner);
  let first = cameraRay(vec2u(), middle, vec2f());
  let second = cameraRay(vec2u(), middle + vec2f(0.0, CONE_PIXELS), vec2f());
  return vec2f(distance(first.origin, second.origin), distance(first.direction, second.direction));
}

fn startPath(job: Job, cone: vec2f) -> RtPath {
  rtCone = cone;
  rtSpectrum = RtSpectrum(true, rtSobol2(job.index, job.seed + 12u).x, false);
  limitSkyFor(turn.samplesBefore + job.index - turn.firstSample + 1u);
  return rtStartPath(cameraRay(job.pixel, rtSobol2(job.index, job.seed), rtSobol2(job.index, job.seed + 4u)));
}

@compute @workgroup_size(PATH_GROUP_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  rtHasWholeSun = true;
  var job = Job(vec2u(), 0u, turn.firstSample + turn.sampleCount, false);
  let cone = pixelCone();
  var sample: PathSample;
  var trail: Trail;
  var path: RtPath;
  for (var rays = 0u; rays < RT_MAX_TURNS; rays++) {
    if (!job.isDone && !(rtMax3(path.throughput) > 0.0)) {
      if (rays > 0u) {
        addSample(fogged(sample, trail));
      }
      job = nextJob(job, group.x);
      noteThreadDone(job.isDone);
      path = startPath(job, cone);
      sample = PathSample();
      trail = Trail(path.ray.direction, -1, 1.0, false);
    }
    let seed = rtHash(job.seed + path.depth);
    var found = RtFound();
    if (!job.isDone) {
      found = rtFindHit(pathIntegrator(), path, rtHash(seed + job.index));
    }
    if (waitForGroup(thread)) {
      break;
    }
    if (found.record != 0u) {
      path = addHit(&sample, &trail, path, found, job.index, seed);
    } else {
      if (path.depth > 0u) {
        addEscape(&sample, trail, path);
      }
      path.throughput = vec3f();
    }
  }
}
