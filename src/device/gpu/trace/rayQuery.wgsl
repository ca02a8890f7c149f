// HLSL's RayQuery. Each method is a function that takes a pointer to the query.

import "./search.wgsl";
import { queryConstants } from "../shaderConstants.js";
extern rtContinueSearchInQuery;

// The address of the TLAS that is bound.
struct RtScene {
  address: vec4u,
}

var<uniform> rtScene: RtScene;

fn rtTlas() -> RtStructure {
  return rtResolve(rtScene.address.xy);
}

struct RayQuery {
  search: RtSearch,
  stack: RtStack,
  flags: u32,
  status: u32,
  // As they were given: the search clamps infinity.
  tMin: f32,
  tMax: f32,
}

fn rayQueryTraceRayInline(q: ptr<function, RayQuery>, flags: u32, mask: u32, ray: RayDescriptor) {
  (*q).search = rtBeginSearch(rtTlas(), mask, ray);
  (*q).flags = flags;
  (*q).status = COMMITTED_NOTHING;
  (*q).tMin = ray.tMin;
  (*q).tMax = ray.tMax;
}

fn rayQueryProceed(q: ptr<function, RayQuery>) -> bool {
  // A copy of its own lets a compiler keep the search in registers, apart from the stack.
  var search = (*q).search;
  let hasCandidate = rtContinueSearchInQuery(&search, q, (*q).flags, true);
  if (search.committed.record != (*q).search.committed.record || search.committed.instance != (*q).search.committed.instance) {
    (*q).status = COMMITTED_TRIANGLE_HIT;
  }
  if (!hasCandidate) {
    search.candidate.record = 0u;
  }
  (*q).search = search;
  return hasCandidate;
}

fn rayQueryAbort(q: ptr<function, RayQuery>) {
  var search = (*q).search;
  rtEndSearch(&search);
  (*q).search = search;
}

fn rtCommitInQuery(q: ptr<function, RayQuery>, found: RtFound, status: u32) {
  var search = (*q).search;
  rtCommit(&search, (*q).flags, found);
  (*q).search = search;
  (*q).status = status;
}

fn rayQueryCandidateType(q: ptr<function, RayQuery>) -> u32 {
  return select(CANDIDATE_NON_OPAQUE_TRIANGLE, CANDIDATE_PROCEDURAL_PRIMITIVE, (*q).search.tree.kind == RT_KIND_AABBS);
}

fn rayQueryCommitNonOpaqueTriangleHit(q: ptr<function, RayQuery>) {
  if ((*q).search.candidate.record != 0u && rayQueryCandidateType(q) == CANDIDATE_NON_OPAQUE_TRIANGLE) {
    rtCommitInQuery(q, (*q).search.candidate, COMMITTED_TRIANGLE_HIT);
  }
}

// A t that is out of range, or NaN, is ignored.
fn rayQueryCommitProceduralPrimitiveHit(q: ptr<function, RayQuery>, t: f32) {
  var found = (*q).search.candidate;
  let isInRange = rtIsFinite(vec3u(bitcast<u32>(t))) && t >= (*q).search.tMin && t <= (*q).search.committed.t;
  if (found.record != 0u && rayQueryCandidateType(q) == CANDIDATE_PROCEDURAL_PRIMITIVE && isInRange) {
    found.t = t;
    rtCommitInQuery(q, found, COMMITTED_PROCEDURAL_PRIMITIVE_HIT);
  }
}

fn rayQueryCommittedStatus(q: ptr<function, RayQuery>) -> u32 {
  return (*q).status;
}

fn rayQueryRayFlags(q: ptr<function, RayQuery>) -> u32 {
  return (*q).flags;
}

fn rayQueryWorldRayOrigin(q: ptr<function, RayQuery>) -> vec3f {
  return (*q).search.origin;
}

fn rayQueryWorldRayDirection(q: ptr<function, RayQuery>) -> vec3f {
  return (*q).search.direction;
}

fn rayQueryRayTMin(q: ptr<function, RayQuery>) -> f32 {
  return (*q).tMin;
}

fn rayQueryCommittedRayT(q: ptr<function, RayQuery>) -> f32 {
  return select((*q).search.committed.t, (*q).tMax, (*q).status == COMMITTED_NOTHING);
}

fn rayQueryCandidateTriangleRayT(q: ptr<function, RayQuery>) -> f32 {
  return (*q).search.candidate.t;
}

fn rayQueryCandidateProceduralPrimitiveNonOpaque(q: ptr<function, RayQuery>) -> bool {
  return !rtIsOpaque((*q).flags, (*q).search.instanceFlags, rtLoadFlags((*q).search.candidate.record));
}

fn rtWorldToObject(instance: u32) -> mat3x4f {
  let rows = rtLoadRows(instance + RT_INSTANCE_INVERSE);
  let origin = rtObjectRay(instance, vec3f(), vec3f())[0];
  return mat3x4f(vec4f(rows[0].xyz, origin.x), vec4f(rows[1].xyz, origin.y), vec4f(rows[2].xyz, origin.z));
}
