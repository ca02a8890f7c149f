// Stands in for the path kernel with a wall whose mean light is known. paintedPaths.ts has the same wall.

import "../../src/effects/pathTracer/film.wgsl";
import "../../src/effects/pathTracer/film/caught.wgsl";
import "../../src/effects/pathTracer/pathCamera.wgsl";
import "../../src/render/shading/random.wgsl";

struct Wall {
  distance: f32,
  // Of a glowing square's left side.
  glowX: f32,
  // The chance of a sample that is 5,000 times too bright.
  fireflies: f32,
  // Of the first sample of the pixel (9, 9).
  poison: u32,
  residual: f32,
  isCatcher: u32,
  // The chance that a sample sees a black surface in a pane of glass.
  reflectance: f32,
  // Nothing is to the right of this.
  rightEnd: f32,
}

var<uniform> wall: Wall;
var<storage, read_write> caught: array<Caught>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let item = itemOf(id, groups);
  if (!item.isDue) {
    return;
  }
  let seed = rtSeed(item.pixel, 0u);
  for (var sample = turn.firstSample; sample < turn.firstSample + turn.sampleCount; sample++) {
    let ndc = 2.0 * (vec2f(item.pixel) + rtSobol2(sample, seed)) / camera.size - 1.0;
    let at = (camera.toWorld * vec4f(viewPoint(ndc, wall.distance), 1.0)).xy;
    var random = rtHash(seed + rtHash(sample));
    let isLit = f32(rtSobol2(sample, seed + 4u).x < smoothstep(-0.5, 0.5, at.y));
    if (wall.isCatcher != 0u) {
      addSample(PathSample());
      let kept = f32(turn.samplesBefore + sample > turn.firstSample);
      let old = caught[item.index];
      let lost = f32(rtRandom(&random) > smoothstep(-0.5, 0.5, at.y));
      caught[item.index] = Caught(kept * old.lost + lost, kept * old.unshadowed + 1.0, kept * old.overBackdrop + 1.0, 0.0, 0u, wall.distance);
      continue;
    }
    if (at.x > wall.rightEnd) {
      addSample(PathSample());
      continue;
    }
    if (rtSobol2(sample, seed + 8u).x < wall.reflectance) {
      addSample(PathSample(vec3f(), 1.0, vec3f(), vec3f(), vec3f(1.0, 0.0, 0.0), wall.distance, vec3f()));
      continue;
    }
    let albedo = select(vec3f(0.8, 0.6, 0.2), vec3f(0.1, 0.2, 0.5), ((i32(floor(2.0 * at.x)) + i32(floor(2.0 * at.y))) & 1) == 1);
    let glow = f32(at.x > wall.glowX && at.x < wall.glowX + 0.5 && abs(at.y) < 0.25);
    let direct = albedo * isLit + 4.0 * glow;
    var light = direct + albedo * (2.0 * f32(rtRandom(&random) < 0.25) + 5000.0 * f32(rtRandom(&random) < wall.fireflies));
    if (wall.poison != 0u && sample == 0u && all(item.pixel == vec2u(9u))) {
      light = vec3f(bitcast<f32>(wall.poison));
    }
    addSample(PathSample(light, 1.0, direct, albedo, vec3f(0.0, 0.6, -0.8), length(viewPoint(ndc, wall.distance)), vec3f(wall.residual)));
  }
}
