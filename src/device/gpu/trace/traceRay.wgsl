// Tracing with no any-hit code: non-opaque triangles are hit, and procedural boxes are not.

import "./quickWalk.wgsl";
import "./walk.wgsl";
extern rtTlas;

// The 32-byte hit record. A miss is all zeros, but for t, which is -1.
struct RayHit {
  t: f32,
  u: f32,
  v: f32,
  primitiveIndex: u32,
  geometryIndex: u32,
  instanceIndex: u32,
  instanceID: u32,
  contributionAndKind: u32,
}

fn rayHitFound(hit: RayHit) -> bool {
  return hit.contributionAndKind != 0u;
}

fn rayHitFrontFace(hit: RayHit) -> bool {
  return (hit.contributionAndKind >> 24u) == HIT_KIND_FRONT_FACE;
}

fn rtInstanceIndex(found: RtFound, tlas: RtStructure) -> u32 {
  return (found.instance - tlas.records) / RT_INSTANCE_QUADS;
}

fn rtDescribe(found: RtFound, tlas: RtStructure) -> RayHit {
  let fields = rtLoadInstanceFields(found.instance);
  let kind = select(HIT_KIND_BACK_FACE, HIT_KIND_FRONT_FACE, rtFrontFace(found.isFront, fields.y >> 24u));
  return RayHit(
    found.t,
    found.barycentrics.x,
    found.barycentrics.y,
    rtLoadPrimitiveIndex(found.record),
    rtLoadFlags(found.record) & RT_LOW_24,
    rtInstanceIndex(found, tlas),
    fields.x & RT_LOW_24,
    (fields.y & RT_LOW_24) | (kind << 24u),
  );
}

// Walks from the root, and keeps the hit so far. In a function of its own, the long stack is cleared only when it is used.
fn rtSearchAgain(s: ptr<function, RtSearch>, flags: u32, isFlat: bool) {
  var stack: RtStack;
  (*s).child = 0u;
  (*s).depth = 0u;
  (*s).isHalfDone = false;
  if (!isFlat) {
    rtLeaveInstance(s);
    (*s).ray = rtMakeRay((*s).origin, (*s).direction);
  }
  rtContinueSearch(s, &stack, flags, false);
}

// `isFlat` promises that the TLAS has one instance, which leaves the loop less to do and to keep.
fn rtTraceTriangles(given: u32, mask: u32, ray: RayDescriptor, isFlat: bool) -> RayHit {
  let flags = given | RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES;
  var search = rtBeginSearch(rtTlas(), mask, ray);
  if (isFlat | rtIsAtInstance(&search)) {
    rtChangeSpace(&search, flags);
  }
  if (isFlat) {
    // Nothing needs them again, and a compiler cannot tell.
    search.origin = vec3f();
    search.direction = vec3f();
  }
  if (rtIsSearching(&search)) {
    // Many rays miss the root, and need no stack.
    let root = rtTestChildren(&search);
    if (any(root.isHit) && !rtSearchQuickly(&search, flags, isFlat, root)) {
      rtSearchAgain(&search, flags, isFlat);
    }
  }
  if (search.committed.record == 0u) {
    return RayHit(-1.0, 0.0, 0.0, 0u, 0u, 0u, 0u, 0u);
  }
  return rtDescribe(search.committed, search.tlas);
}

fn traceRay(flags: u32, mask: u32, ray: RayDescriptor) -> RayHit {
  return rtTraceTriangles(flags, mask, ray, false);
}
