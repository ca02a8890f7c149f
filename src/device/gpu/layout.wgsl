// Reading structures from the heap, for builders and traversal alike.

import { layoutConstants } from "./shaderConstants.js";
extern rtHeapLoad;

const RT_LOW_24: u32 = 0xffffffu;

// An entry of the table at the start of the heap.
struct RtStructure {
  // In quads, and zero if there is no such structure.
  records: u32,
  kind: u32,
  primitiveCount: u32,
}

// Anything but the address of a live structure gives zeros, so no stale or made-up address is ever followed.
fn rtResolve(address: vec2u) -> RtStructure {
  let slot = address.y - RT_STRUCTURE_BIT;
  let stored = rtHeapLoad(1u + min(slot, RT_MAX_STRUCTURES - 1u));
  // The table's first word is its number of slots.
  let entry = select(vec4u(), stored, (slot < rtHeapLoad(0u).x) & (stored.x == address.x));
  return RtStructure(entry.y, entry.z, entry.w);
}

fn rtNodeAt(records: u32, node: u32) -> u32 {
  return records - (RT_HEADER_QUADS + RT_NODE_QUADS) - node * RT_NODE_QUADS;
}

fn rtLoadFloats(index: u32) -> vec4f {
  return bitcast<vec4f>(rtHeapLoad(index));
}

// Three quads as the columns of a matrix m, so that `point * m` applies them as rows.
fn rtLoadRows(index: u32) -> mat3x4f {
  return mat3x4f(rtLoadFloats(index), rtLoadFloats(index + 1u), rtLoadFloats(index + 2u));
}

// A primitive's geometry index, with its flags above.
fn rtLoadFlags(record: u32) -> u32 {
  return rtHeapLoad(record + 1u).w;
}

fn rtIsSecond(flags: u32) -> bool {
  return (flags & RT_PRIMITIVE_IS_SECOND) != 0u;
}

fn rtTurnOf(flags: u32) -> u32 {
  return (flags >> RT_PRIMITIVE_TURN_SHIFT) & 3u;
}

fn rtLoadPrimitiveIndex(record: u32) -> u32 {
  return select(rtHeapLoad(record).w, rtHeapLoad(record + 2u).w, rtIsSecond(rtLoadFlags(record)));
}

// Takes a value for each of a triangle's quads, and puts them in the order of the input's corners.
fn rtInInputOrder(stored: vec3f, flags: u32) -> vec3f {
  let v = select(stored, stored.zyx, rtIsSecond(flags));
  return select(select(v, v.zxy, rtTurnOf(flags) == 1u), v.yzx, rtTurnOf(flags) == 2u);
}

// A triangle's corners as columns, in the input's order.
fn rtLoadCorners(record: u32) -> mat3x3f {
  let axes = transpose(rtLoadRows(record));
  let flags = rtLoadFlags(record);
  return transpose(mat3x3f(rtInInputOrder(axes[0], flags), rtInInputOrder(axes[1], flags), rtInInputOrder(axes[2], flags)));
}

// The last quad of an instance's desc: ID and mask, contribution and flags, BLAS address.
fn rtLoadInstanceFields(instance: u32) -> vec4u {
  return rtHeapLoad(instance + 3u);
}

fn rtLeafCount(leaf: u32) -> u32 {
  return (leaf >> RT_LEAF_COUNT_SHIFT) & RT_MAX_LEAF_SIZE;
}

// WGSL may assume that floats are finite, so this looks at their bits.
fn rtIsFinite(bits: vec3u) -> bool {
  return all((bits & vec3u(0x7f800000u)) != vec3u(0x7f800000u));
}

fn rtMax3(v: vec3f) -> f32 {
  return max(max(v.x, v.y), v.z);
}

// A power of two that brings a vector near 1 without rounding, so that products of it neither overflow nor vanish.
fn rtUnitScale(v: vec3f) -> f32 {
  return bitcast<f32>((254u - clamp(bitcast<u32>(rtMax3(abs(v))) >> 23u, 1u, 253u)) << 23u);
}

// a * b - c * d with the right sign, and exactly the negative when the pairs are swapped. Comparing the rounded
// products keeps a compiler from fusing one of them; where they tie, their rounding errors decide.
fn rtExactDifference(a: vec3f, b: vec3f, c: vec3f, d: vec3f) -> vec3f {
  let left = a * b;
  let right = c * d;
  let size = select(max(left, right) - min(left, right), vec3f(), left == right);
  return select(select(-size, size, left > right), fma(a, b, -left) - fma(c, d, -right), left == right);
}
