// The bounds of records in the heap.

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

fn primitiveBox(record: u32) -> Box {
  let second = rtHeapLoad(record + 1u);
  let a = rtLoadFloats(record).xyz;
  let b = bitcast<vec3f>(second.xyz);
  let c = rtLoadFloats(record + 2u).xyz;
  if ((second.w & RT_PRIMITIVE_INACTIVE) != 0u) {
    return EMPTY_BOX;
  }
  let low = min(min(a, b), c);
  let high = max(max(a, b), c);
  // Padding of under an ulp would be rounded away.
  let padding = max(vec3f(rtMax3(high * RT_BOX_PADDING - low * RT_BOX_PADDING)), max(abs(low), abs(high)) * ULP);
  return Box(low - padding, high + padding);
}

fn instanceBox(record: u32) -> Box {
  let blas = rtResolve(rtLoadInstanceFields(record).zw);
  let isSingular = all(rtLoadFloats(record + RT_INSTANCE_INVERSE).xyz == vec3f());
  if (blas.kind == RT_KIND_INSTANCES || isSingular) {
    return EMPTY_BOX;
  }
  let header = blas.records - RT_HEADER_QUADS;
  var local = Box(rtLoadFloats(header + RT_HEADER_MIN).xyz, rtLoadFloats(header + RT_HEADER_MAX).xyz);
  if (isEmpty(local)) {
    local = Box();
  }
  local = Box(clamp(local.low, HUGE_BOX.low, HUGE_BOX.high), clamp(local.high, HUGE_BOX.low, HUGE_BOX.high));
  let rows = rtLoadRows(record);
  let magnitudes = mat3x4f(abs(rows[0]), abs(rows[1]), abs(rows[2]));
  let center = vec4f(centerOf(local), 1.0) * rows;
  // Each term of the products rounds once here, and once more when a ray goes the other way.
  let rounding = (vec4f(max(abs(local.low), abs(local.high)), 0.25) * magnitudes) * (8.0 * ULP);
  let reach = vec4f(0.5 * local.high - 0.5 * local.low, 0.0) * magnitudes + rounding;
  let box = Box(center - reach, center + reach);
  if (rtIsFinite(bitcast<vec3u>(box.low)) && rtIsFinite(bitcast<vec3u>(box.high))) {
    return box;
  }
  return HUGE_BOX;
}

fn recordBox(job: Job, index: u32) -> Box {
  if (job.kind == RT_KIND_INSTANCES) {
    return instanceBox(job.records + index * RT_INSTANCE_QUADS);
  }
  return primitiveBox(job.records + index * RT_PRIMITIVE_QUADS);
}

// Floats as integers in the same order, for atomics. Zero is below every float.
fn toOrdered(value: vec3f) -> vec3u {
  let bits = bitcast<vec3u>(value);
  return select(bits | vec3u(0x80000000u), ~bits, bits >= vec3u(0x80000000u));
}

fn fromOrdered(ordered: vec3u) -> vec3f {
  return bitcast<vec3f>(select(~ordered, ordered & vec3u(0x7fffffffu), ordered >= vec3u(0x80000000u)));
}
