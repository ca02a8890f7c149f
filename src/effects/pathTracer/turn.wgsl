// One frame's run of pixels, and their camera rays. They are ordered by their place in the cells of a grid, and then by cell.

import "../../render/shading/path.wgsl";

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
var picture: texture_storage_2d<rgba16float, write>;

const STRIP_ROWS: u32 = 8u;

fn viewPoint(ndc: vec2f, depth: f32) -> vec3f {
  return vec3f((ndc * (turn.shift.z * depth + turn.shift.w) - turn.lens.zw * depth - turn.shift.xy) / turn.lens.xy, depth);
}

fn cameraRay(place: vec2f) -> RayDescriptor {
  let ndc = 2.0 * place / turn.size - 1.0;
  let start = viewPoint(ndc, turn.near * turn.forward);
  let along = vec3f((ndc * turn.shift.z - turn.lens.zw) / turn.lens.xy, 1.0) * turn.forward;
  return RayDescriptor((turn.toWorld * vec4f(start, 1.0)).xyz, 0.0, normalize((turn.toWorld * vec4f(along, 0.0)).xyz), RT_FAR);
}

// Cells go column by column through strips of rows, so that a workgroup's are a square.
fn cellAt(index: u32, cells: vec2u) -> vec2u {
  let top = index / (cells.x * STRIP_ROWS) * STRIP_ROWS;
  let rows = min(STRIP_ROWS, cells.y - top);
  let inStrip = index - top * cells.x;
  return vec2u(inStrip / rows, top + inStrip % rows);
}

struct Item {
  isDue: bool,
  pixel: vec2u,
  // In the buffers of this page.
  index: u32,
  // The first pixel of a cell stands in for the others: a square of this side.
  side: u32,
}

fn itemOf(id: vec3u, groups: vec3u) -> Item {
  let thread = id.y * groups.x * 64u + id.x;
  let stride = u32(turn.stride);
  let size = vec2u(turn.size);
  let cells = (size + stride - 1u) / stride;
  let item = turn.firstItem + thread;
  let place = item / (cells.x * cells.y);
  let pixel = cellAt(item % (cells.x * cells.y), cells) * stride + vec2u(place % stride, place / stride);
  let isDue = thread < turn.itemCount && pixel.x < size.x && pixel.y >= turn.rows.x && pixel.y < turn.rows.y;
  return Item(isDue, pixel, (pixel.y - turn.rows.x) * size.x + pixel.x, select(1u, stride, place == 0u));
}

fn show(item: Item, sum: vec4f) {
  let mean = min(sum / (turn.firstSample + turn.sampleCount), vec4f(RT_MAX_HALF));
  for (var i = 0u; i < item.side * item.side; i++) {
    textureStore(picture, min(item.pixel + vec2u(i % item.side, i / item.side), vec2u(turn.size) - 1u), mean);
  }
}
