// The bounds of primitives, instances and nodes in the heap.

import "../../layout.wgsl";
import { planRecords } from "./plan.js";

struct Box {
  low: vec3f,
  high: vec3f,
}

const EMPTY_BOX = Box(vec3f(RT_EMPTY_BOUND), vec3f(-RT_EMPTY_BOUND));
// Leaves room for sums, so that one absurd vertex cannot overflow the box of all that shares its BLAS.
const HUGE_BOX = Box(vec3f(-0x1p110f), vec3f(0x1p110f));
const ULP: f32 = 0x1p-23f;

fn isEmpty(box: Box) -> bool {
  return box.low.x > box.high.x;
}

fn unite(a: Box, b: Box) -> Box {
  return Box(min(a.low, b.low), max(a.high, b.high));
}

fn centerOf(box: Box) -> vec3f {
  return 0.5 * box.low + 0.5 * box.high;
}

fn halfArea(box: Box) -> f32 {
  let size = max(box.high, box.low) - box.low;
  return size.x * (size.y + size.z) + size.y * size.z;
}

fn primitiveBox(a: vec3f, b: vec3f, c: vec3f) -> Box {
  let low = min(min(a, b), c);
  let high = max(max(a, b), c);
  let padding = rtMax3(high * RT_BOX_PADDING - low * RT_BOX_PADDING) + max(abs(low), abs(high)) * RT_PLANE_PADDING;
  return Box(low - padding, high + padding);
}

// Until the tree is laid out, the records are a BLAS's corners in input order: see decodePrimitives.wgsl.
fn cornersAt(job: Job, ordinal: u32) -> u32 {
  return job.records + ordinal * RT_PRIMITIVE_QUADS;
}

fn loadBoxes(node: u32) -> array<Box, 4> {
  let at = node + vec3u(RT_NODE_X, RT_NODE_Y, RT_NODE_Z);
  let low = transpose(mat3x4f(rtLoadFloats(at.x), rtLoadFloats(at.y), rtLoadFloats(at.z)));
  let high = transpose(mat3x4f(rtLoadFloats(at.x + 1u), rtLoadFloats(at.y + 1u), rtLoadFloats(at.z + 1u)));
  return array(Box(low[0], high[0]), Box(low[1], high[1]), Box(low[2], high[2]), Box(low[3], high[3]));
}

fn uniteAll(boxes: array<Box, 4>) -> Box {
  return unite(unite(boxes[0], boxes[1]), unite(boxes[2], boxes[3]));
}

fn transformBox(given: Box, rows: mat3x4f) -> Box {
  if (isEmpty(given)) {
    return EMPTY_BOX;
  }
  let local = Box(clamp(given.low, HUGE_BOX.low, HUGE_BOX.high), clamp(given.high, HUGE_BOX.low, HUGE_BOX.high));
  let magnitudes = mat3x4f(abs(rows[0]), abs(rows[1]), abs(rows[2]));
  let center = vec4f(centerOf(local), 1.0) * rows;
  // Each term of the products rounds once here, and once more when a ray goes the other way.
  let rounding = (vec4f(max(abs(local.low), abs(local.high)), 0.25) * magnitudes) * (8.0 * ULP) + abs(center) * RT_PLANE_PADDING;
  let reach = vec4f(0.5 * local.high - 0.5 * local.low, 0.0) * magnitudes + rounding;
  let box = Box(center - reach, center + reach);
  if (rtIsFinite(bitcast<vec3u>(box.low)) && rtIsFinite(bitcast<vec3u>(box.high))) {
    return box;
  }
  return HUGE_BOX;
}

// The four boxes of the BLAS's root bound a turned instance more tightly than the one around them does.
fn instanceBox(record: u32) -> Box {
  let blas = rtResolve(rtLoadInstanceFields(record).zw);
  let isSingular = all(rtLoadFloats(record + RT_INSTANCE_INVERSE).xyz == vec3f());
  if (blas.kind == RT_KIND_INSTANCES || isSingular) {
    return EMPTY_BOX;
  }
  var parts = loadBoxes(rtNodeAt(blas.records, 0u));
  // An empty BLAS is a point, so that the instance has its place if an update fills it.
  if (isEmpty(uniteAll(parts))) {
    parts[0] = Box();
  }
  let rows = rtLoadRows(record);
  return uniteAll(array(transformBox(parts[0], rows), transformBox(parts[1], rows), transformBox(parts[2], rows), transformBox(parts[3], rows)));
}

// Of an instance, or of a primitive before the tree is laid out.
fn inputBox(job: Job, ordinal: u32) -> Box {
  if (job.kind == RT_KIND_INSTANCES) {
    return instanceBox(job.records + ordinal * RT_INSTANCE_QUADS);
  }
  let corners = rtLoadRows(cornersAt(job, ordinal));
  if (rtHeapLoad(cornersAt(job, ordinal)).w == NONE) {
    return EMPTY_BOX;
  }
  return primitiveBox(corners[0].xyz, corners[1].xyz, corners[2].xyz);
}

// What is sorted by. The two triangles of a quad share their longest edge, so its middle puts them side by side.
fn sortingPoint(job: Job, ordinal: u32, box: Box) -> vec3f {
  if (job.kind != RT_KIND_TRIANGLES) {
    return centerOf(box);
  }
  let axes = transpose(rtLoadRows(cornersAt(job, ordinal)) * 0.5);
  let edges = transpose(mat3x3f(axes[0] - axes[0].yzx, axes[1] - axes[1].yzx, axes[2] - axes[2].yzx)) * rtUnitScale(box.high - box.low);
  let lengths = vec3f(dot(edges[0], edges[0]), dot(edges[1], edges[1]), dot(edges[2], edges[2]));
  let middles = transpose(mat3x3f(axes[0] + axes[0].yzx, axes[1] + axes[1].yzx, axes[2] + axes[2].yzx));
  let longest = rtMax3(lengths);
  return clamp(select(select(middles[0], middles[1], lengths.y == longest), middles[2], lengths.z == longest), box.low, box.high);
}

// Floats as integers in the same order, for atomics. Zero is below every float.
fn toOrdered(value: vec3f) -> vec3u {
  let bits = bitcast<vec3u>(value);
  return select(bits | vec3u(0x80000000u), ~bits, bits >= vec3u(0x80000000u));
}

fn fromOrdered(ordered: vec3u) -> vec3f {
  return bitcast<vec3f>(select(~ordered, ordered & vec3u(0x7fffffffu), ordered >= vec3u(0x80000000u)));
}
