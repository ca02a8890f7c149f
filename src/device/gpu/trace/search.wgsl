// The state and the steps of a search through both levels. Constant flags fold away what a caller never needs.

import "./intersect.wgsl";
import { rayConstants } from "../shaderConstants.js";
extern RT_STACK_SIZE, rtHeapGather4, rtAnyHit;

// HLSL's RayDesc. Firefox's compiler keeps that name for a type of its own.
struct RayDescriptor {
  origin: vec3f,
  tMin: f32,
  direction: vec3f,
  tMax: f32,
}

// A hit or a candidate. Both offsets are in quads of the heap, and zero if there is none.
struct RtFound {
  t: f32,
  barycentrics: vec2f,
  record: u32,
  instance: u32,
  isFront: bool,
}

// A node leaves at most one entry, so the stack needs only as many as the two trees have levels, and cannot overflow.
// One waiting child is its own entry. More share one: RT_LIST_BIT, the node's index, and three lanes of two bits,
// padded by repeating the last.
alias RtStack = array<u32, RT_STACK_SIZE>;
const RT_LIST_BIT: u32 = 0x40000000u;
const RT_MISSED: u32 = 0xffffffffu;
const RT_MAX_T: f32 = 0x1p126f;
// No search takes this many turns. Chrome guards a loop with no bound by a 64-bit counter, which costs 5%.
const RT_MAX_TURNS: u32 = 0xfffffff0u;

struct RtSearch {
  origin: vec3f,
  direction: vec3f,
  tMin: f32,
  mask: u32,
  tlas: RtStructure,
  // The structure being searched, and the ray in its space.
  tree: RtStructure,
  ray: RtRay,
  instance: u32,
  instanceFlags: u32,
  // What to visit next: a node, or what is left of a leaf. The search is over when that and the stack are empty.
  child: u32,
  // The leaf's first record is a pair, of which only the second triangle is left.
  isHalfDone: bool,
  // Entries on the stack, and how many of them belong to the TLAS.
  depth: u32,
  tlasDepth: u32,
  candidate: RtFound,
  committed: RtFound,
}

// Floats that are not negative are in the same order as their bits, with NaN above infinity.
fn rtIsValid(ray: RayDescriptor) -> bool {
  let bits = bitcast<vec2u>(vec2f(ray.tMin, ray.tMax));
  let range = select(bits, vec2u(), bits == vec2u(0x80000000u));
  let direction = bitcast<vec3u>(ray.direction);
  return range.x <= range.y && range.y <= 0x7f800000u && rtIsFinite(bitcast<vec3u>(ray.origin)) && rtIsFinite(direction) &&
    any((direction << vec3u(1u)) != vec3u());
}

fn rtClampT(t: f32) -> f32 {
  return bitcast<f32>(min(bitcast<u32>(t) & 0x7fffffffu, bitcast<u32>(RT_MAX_T)));
}

fn rtBeginSearch(tlas: RtStructure, mask: u32, ray: RayDescriptor) -> RtSearch {
  var s: RtSearch;
  s.origin = ray.origin;
  s.direction = ray.direction;
  s.tMin = rtClampT(ray.tMin);
  s.committed.t = rtClampT(ray.tMax);
  s.mask = mask << 24u;
  s.tlas = tlas;
  s.tree = tlas;
  if (tlas.primitiveCount == 0u || !rtIsValid(ray)) {
    s.child = RT_EMPTY_CHILD;
  } else if (tlas.primitiveCount == 1u) {
    // The root of its BLAS has better boxes than the one around it.
    s.child = RT_LEAF_BIT | (1u << RT_LEAF_COUNT_SHIFT);
  } else {
    s.ray = rtMakeRay(ray.origin, ray.direction);
  }
  return s;
}

fn rtEndSearch(s: ptr<function, RtSearch>) {
  (*s).child = RT_EMPTY_CHILD;
  (*s).depth = 0u;
}

fn rtIsLeafDone(s: ptr<function, RtSearch>) -> bool {
  return ((*s).child & ~RT_LEAF_FIRST_MASK) == RT_EMPTY_CHILD;
}

fn rtIsSearching(s: ptr<function, RtSearch>) -> bool {
  return !rtIsLeafDone(s) | ((*s).depth != 0u);
}

fn rtIsAtLeaf(s: ptr<function, RtSearch>) -> bool {
  return (*s).child >= (RT_LEAF_BIT | (1u << RT_LEAF_COUNT_SHIFT));
}

fn rtIsAtInstance(s: ptr<function, RtSearch>) -> bool {
  return rtIsAtLeaf(s) & ((*s).instance == 0u);
}

fn rtIsAtPrimitive(s: ptr<function, RtSearch>) -> bool {
  return rtIsAtLeaf(s) & ((*s).instance != 0u);
}

// The record of the instance in a leaf of the TLAS.
fn rtInstanceAhead(s: ptr<function, RtSearch>) -> u32 {
  return (*s).tlas.records + ((*s).child & RT_LEAF_FIRST_MASK) * RT_INSTANCE_QUADS;
}

fn rtAcceptsFirstHit(flags: u32) -> bool {
  return (flags & RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH) != 0u;
}

fn rtCommit(s: ptr<function, RtSearch>, flags: u32, found: RtFound) {
  (*s).committed = found;
  if (rtAcceptsFirstHit(flags)) {
    rtEndSearch(s);
  }
}

fn rtPickChild(children: vec4u, lane: u32) -> u32 {
  let pair = select(children.xy, children.zw, (lane & 2u) != 0u);
  return select(pair.x, pair.y, (lane & 1u) != 0u);
}

fn rtFirstWanted(children: vec4u, isWanted: vec4<bool>) -> u32 {
  let last = select(select(RT_EMPTY_CHILD, children.w, isWanted.w), children.z, isWanted.z);
  return select(select(last, children.y, isWanted.y), children.x, isWanted.x);
}

// Of the node that is next.
fn rtTestChildren(s: ptr<function, RtSearch>) -> RtBoxHits {
  return rtIntersectNode((*s).ray, rtNodeAt((*s).tree.records, (*s).child), (*s).tMin, (*s).committed.t);
}

fn rtSort4(keys: vec4u) -> vec4u {
  let low = min(keys.xy, keys.zw);
  let high = max(keys.xy, keys.zw);
  let middle = vec2u(max(low.x, low.y), min(high.x, high.y));
  return vec4u(min(low.x, low.y), min(middle.x, middle.y), max(middle.x, middle.y), max(high.x, high.y));
}

fn rtObjectRay(instance: u32, origin: vec3f, direction: vec3f) -> mat2x3f {
  let rows = rtLoadRows(instance + RT_INSTANCE_INVERSE);
  let inverse = mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz);
  return mat2x3f((origin - vec3f(rows[0].w, rows[1].w, rows[2].w)) * inverse, direction * inverse);
}

// The ray is out of date until the next change of space.
fn rtLeaveInstance(s: ptr<function, RtSearch>) {
  (*s).tlasDepth = 0u;
  (*s).tree = (*s).tlas;
  (*s).instance = 0u;
}

// Enters the instance that is next, if it is one, and makes the ray for the space that the search is then in. A ray that
// goes from one instance to another is made only once.
fn rtChangeSpace(s: ptr<function, RtSearch>, flags: u32) {
  var ray = mat2x3f((*s).origin, (*s).direction);
  if (rtIsAtInstance(s)) {
    let instance = rtInstanceAhead(s);
    let fields = rtLoadInstanceFields(instance);
    let objectRay = rtObjectRay(instance, (*s).origin, (*s).direction);
    let blas = rtResolve(fields.zw);
    let skip = select(RAY_FLAG_SKIP_TRIANGLES, RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES, blas.kind == RT_KIND_AABBS);
    (*s).child = RT_EMPTY_CHILD;
    // A singular transform has zeros for its inverse.
    if (((fields.x & (*s).mask) != 0u) & (blas.kind != RT_KIND_INSTANCES) & ((flags & skip) == 0u) & any(objectRay[1] != vec3f())) {
      ray = objectRay;
      (*s).tlasDepth = (*s).depth;
      (*s).tree = blas;
      (*s).instance = instance;
      (*s).instanceFlags = fields.y >> 24u;
      (*s).child = 0u;
    }
  }
  (*s).ray = rtMakeRay(ray[0], ray[1]);
}

// The ray's flags win over the instance's, and those over the geometry's.
fn rtIsOpaque(flags: u32, instanceFlags: u32, primitiveFlags: u32) -> bool {
  if ((flags & (RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_FORCE_NON_OPAQUE)) != 0u) {
    return (flags & RAY_FLAG_FORCE_OPAQUE) != 0u;
  }
  if ((instanceFlags & (RT_INSTANCE_FORCE_OPAQUE | RT_INSTANCE_FORCE_NON_OPAQUE)) != 0u) {
    return (instanceFlags & RT_INSTANCE_FORCE_OPAQUE) != 0u;
  }
  return (primitiveFlags & RT_PRIMITIVE_OPAQUE) != 0u;
}

fn rtFrontFace(isFront: bool, instanceFlags: u32) -> bool {
  return isFront != ((instanceFlags & RT_INSTANCE_TRIANGLE_FRONT_COUNTERCLOCKWISE) != 0u);
}

fn rtIsCulledByFacing(flags: u32, instanceFlags: u32, isFront: bool) -> bool {
  let cull = select(RAY_FLAG_CULL_BACK_FACING_TRIANGLES, RAY_FLAG_CULL_FRONT_FACING_TRIANGLES, rtFrontFace(isFront, instanceFlags));
  return (flags & (RAY_FLAG_CULL_BACK_FACING_TRIANGLES | RAY_FLAG_CULL_FRONT_FACING_TRIANGLES)) != 0u && (flags & cull) != 0u &&
    (instanceFlags & RT_INSTANCE_TRIANGLE_CULL_DISABLE) == 0u;
}

fn rtRecordAhead(s: ptr<function, RtSearch>) -> u32 {
  return (*s).tree.records + ((*s).child & RT_LEAF_FIRST_MASK);
}

// Takes the first record off the leaf. `flags` are those of its first primitive.
fn rtPassRecord(s: ptr<function, RtSearch>, flags: u32) {
  (*s).child += select(RT_PRIMITIVE_QUADS, RT_PAIR_QUADS, (flags & RT_PRIMITIVE_HAS_SECOND) != 0u) - (1u << RT_LEAF_COUNT_SHIFT);
}

// Whether a primitive can be hit, and the ray's flags let it through.
fn rtIsLive(flags: u32, instanceFlags: u32, primitiveFlags: u32) -> bool {
  let cull = select(RAY_FLAG_CULL_NON_OPAQUE, RAY_FLAG_CULL_OPAQUE, rtIsOpaque(flags, instanceFlags, primitiveFlags));
  return ((primitiveFlags & (RT_PRIMITIVE_DEGENERATE | RT_PRIMITIVE_INACTIVE)) | (flags & cull)) == 0u;
}

// Tests the triangles of the leaf's first record. Few rays may hit both of a pair, and those take another turn for the
// second. Returns true if the caller must decide about one.
fn rtVisitTriangles(s: ptr<function, RtSearch>, flags: u32, offersCandidates: bool) -> bool {
  let first = rtRecordAhead(s);
  let quads = rtHeapGather4(first, 0u, 1u, 2u, 3u);
  let a = rtProject((*s).ray, bitcast<vec3f>(quads[0].xyz));
  let b = rtProject((*s).ray, bitcast<vec3f>(quads[1].xyz));
  let c = rtProject((*s).ray, bitcast<vec3f>(quads[2].xyz));
  let d = rtProject((*s).ray, bitcast<vec3f>(quads[3].xyz));
  let isFirst = rtMayHit(a, b, c) & !(*s).isHalfDone;
  let mayHitSecond = rtMayHit(d, b, c) & ((quads[1].w & RT_PRIMITIVE_HAS_SECOND) != 0u);
  (*s).isHalfDone = isFirst & mayHitSecond;
  if (!(*s).isHalfDone) {
    rtPassRecord(s, quads[1].w);
  }
  if (!(isFirst | mayHitSecond)) {
    return false;
  }
  let record = select(first + 1u, first, isFirst);
  let own = select(quads[2].w, quads[1].w, isFirst);
  let hit = rtIntersectTriangle((*s).ray, select(d, a, isFirst), b, c, record);
  // The second was tested with two corners swapped.
  let isFront = hit.isFront == isFirst;
  let isInRange = (hit.t > (*s).tMin) & (hit.t < (*s).committed.t);
  if (!(hit.isHit & isInRange & rtIsLive(flags, (*s).instanceFlags, own)) | rtIsCulledByFacing(flags, (*s).instanceFlags, isFront)) {
    return false;
  }
  let found = RtFound(hit.t, rtInInputOrder(select(hit.weights.yzx, hit.weights, isFirst), own).yz, record, (*s).instance, isFront);
  if (offersCandidates && !rtIsOpaque(flags, (*s).instanceFlags, own)) {
    (*s).candidate = found;
    return true;
  }
  if (rtAnyHit(found)) {
    rtCommit(s, flags, found);
  }
  return false;
}

// Tests the box of the leaf's first record, which becomes the candidate. Returns whether the ray meets it.
fn rtVisitAabb(s: ptr<function, RtSearch>, flags: u32) -> bool {
  let record = rtRecordAhead(s);
  let quads = rtHeapGather4(record, 0u, 1u, 2u, 3u);
  rtPassRecord(s, 0u);
  (*s).candidate = RtFound(0.0, vec2f(), record, (*s).instance, false);
  return rtIsLive(flags, (*s).instanceFlags, quads[1].w) &&
    rtIntersectsAabb((*s).ray, bitcast<vec3f>(quads[0].xyz), bitcast<vec3f>(quads[1].xyz), (*s).tMin, (*s).committed.t);
}
