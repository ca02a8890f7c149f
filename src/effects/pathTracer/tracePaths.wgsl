// Adds samples to a run of pixels. They are ordered by their place in the cells of a grid, and then by cell.

import "../../render/shading/integrator.wgsl";

struct Pass {
  toWorld: mat4x4f,
  // Of the projection: the scales of x and y, and their shear with depth.
  lens: vec4f,
  // The shifts of x and y, then clip w as a line in depth.
  shift: vec4f,
  size: vec2f,
  // The rows that `sums` holds: the first, and the one after the last.
  rows: vec2u,
  firstItem: u32,
  itemCount: u32,
  near: f32,
  forward: f32,
  stride: f32,
  maxBounces: f32,
  firstSample: f32,
  sampleCount: f32,
  // The caster set of the meshes that the camera sees.
  seen: f32,
}

var<uniform> turn: Pass;
var<storage, read_write> sums: array<vec4f>;
var picture: texture_storage_2d<rgba16float, write>;

// Russian roulette starts after this many surfaces.
const SURE_BOUNCES: u32 = 3u;
const STRIP_ROWS: u32 = 8u;

fn viewPoint(ndc: vec2f, depth: f32) -> vec3f {
  return vec3f((ndc * (turn.shift.z * depth + turn.shift.w) - turn.lens.zw * depth - turn.shift.xy) / turn.lens.xy, depth);
}

fn cameraPath(place: vec2f) -> RtPath {
  let ndc = 2.0 * place / turn.size - 1.0;
  let start = viewPoint(ndc, turn.near * turn.forward);
  let along = vec3f((ndc * turn.shift.z - turn.lens.zw) / turn.lens.xy, 1.0) * turn.forward;
  let ray = RayDescriptor((turn.toWorld * vec4f(start, 1.0)).xyz, 0.0, normalize((turn.toWorld * vec4f(along, 0.0)).xyz), RT_FAR);
  return rtStartPath(ray);
}

// The path tracer is unbiased, so it has no cache.
fn rtAmbient(hit: RtHit, toViewer: vec3f, distance: f32, retreat: vec3f) -> vec3f {
  return vec3f();
}

// One loop runs through all samples, so that a thread whose path has ended does not wait for its neighbours' paths.
fn tracePixel(pixel: vec2u) -> vec4f {
  let pixelSeed = rtSeed(pixel, 0u);
  rtHasWholeSun = true;
  var integrator = RtIntegrator();
  integrator.maxBounces = u32(turn.maxBounces);
  integrator.firstCasterSet = u32(turn.seen);
  integrator.firstSkipsBacks = true;
  var sum = vec4f();
  var path: RtPath;
  for (var sample = u32(turn.firstSample); sample < u32(turn.firstSample + turn.sampleCount);) {
    if (path.depth == 0u) {
      path = cameraPath(vec2f(pixel) + rtSobol2(sample, pixelSeed));
    }
    let seed = rtHash(pixelSeed + path.depth);
    let vertex = rtTracePath(integrator, path, rtHash(seed + sample));
    sum.a += f32(vertex.isHit && path.depth == 0u);
    var light = vertex.light;
    var goesOn = false;
    if (vertex.lobes != 0u) {
      let choices = rtSobol2(sample, seed + 8u);
      let u = RtVertexSamples(rtSobol2(sample, seed + 16u), choices.x, rtSobol2(sample, seed + 24u));
      let scattered = rtScatterPath(integrator, path, vertex, RT_FROM_LIGHTS | RT_FROM_EMITTERS | RT_FROM_SKY, u);
      light += scattered.direct.light + scattered.direct.sky;
      path = scattered.path;
      let survival = select(1.0, min(rtMax3(path.throughput), 1.0), path.depth >= SURE_BOUNCES);
      goesOn = choices.y < survival && rtMax3(path.throughput) > 0.0;
      path.throughput /= max(survival, 1e-30);
    }
    sum += vec4f(rtFinite(light), 0.0);
    path.depth = select(0u, path.depth, goesOn);
    sample += u32(!goesOn);
  }
  return sum;
}

// Cells go column by column through strips of rows, so that a workgroup's are a square.
fn cellAt(index: u32, cells: vec2u) -> vec2u {
  let top = index / (cells.x * STRIP_ROWS) * STRIP_ROWS;
  let rows = min(STRIP_ROWS, cells.y - top);
  let inStrip = index - top * cells.x;
  return vec2u(inStrip / rows, top + inStrip % rows);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let thread = id.y * groups.x * 64u + id.x;
  let stride = u32(turn.stride);
  let size = vec2u(turn.size);
  let cells = (size + stride - 1u) / stride;
  let item = turn.firstItem + thread;
  let place = item / (cells.x * cells.y);
  let pixel = cellAt(item % (cells.x * cells.y), cells) * stride + vec2u(place % stride, place / stride);
  if (thread >= turn.itemCount || pixel.x >= size.x || pixel.y < turn.rows.x || pixel.y >= turn.rows.y) {
    return;
  }
  let index = (pixel.y - turn.rows.x) * size.x + pixel.x;
  let sum = tracePixel(pixel) + select(sums[index], vec4f(), turn.firstSample == 0.0);
  sums[index] = sum;
  let mean = min(sum / (turn.firstSample + turn.sampleCount), vec4f(RT_MAX_HALF));
  // The first pixel of a cell stands in for the others.
  let side = select(1u, stride, place == 0u);
  for (var i = 0u; i < side * side; i++) {
    textureStore(picture, min(pixel + vec2u(i % side, i / side), size - 1u), mean);
  }
}
