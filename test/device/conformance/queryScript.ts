// One description of what a caller does with a RayQuery, which the TypeScript class and the WGSL library both run.
import { CandidateType, CommittedStatus, RayQuery } from "../../../src/device/index.js";
import { R } from "./shapes.js";

export const ALL = 0xffffffff;

export function withDefaults(script) {
  return {
    ray: R,
    flags: 0,
    mask: 0xff,
    /** Bit p set: commit the candidates whose primitive index is p, modulo 32. Triangles are committed twice. */
    commit: 0,
    /** The values of t at which to commit a procedural candidate, at most three, each plus `tStep` per primitive. */
    ts: [],
    tStep: 0,
    /** Stop after this many candidates: with `abort`, or else by leaving the loop. */
    stopAfter: ALL,
    abort: false,
    /** First run R with every mask bit, commit its first candidate and leave that search unfinished. */
    reuse: false,
    ...script,
  };
}

/** The accessors that candidates and committed hits share, and how many numbers each gives. */
export const SHARED_SET = {
  InstanceIndex: 1,
  InstanceID: 1,
  InstanceContributionToHitGroupIndex: 1,
  GeometryIndex: 1,
  PrimitiveIndex: 1,
  ObjectRayOrigin: 3,
  ObjectRayDirection: 3,
  ObjectToWorld3x4: 12,
  ObjectToWorld4x3: 12,
  WorldToObject3x4: 12,
  WorldToObject4x3: 12,
};

export const lowerFirst = (name) => name[0].toLowerCase() + name.slice(1);

function describeHit(query, prefix, isTriangle) {
  const hit = {};
  for (const [name, size] of Object.entries(SHARED_SET)) {
    const value = query[prefix + name]();
    hit[lowerFirst(name)] = size === 1 ? value : [...value];
  }
  if (isTriangle) {
    [hit.u, hit.v] = query[`${prefix}TriangleBarycentrics`]();
    hit.frontFace = query[`${prefix}TriangleFrontFace`]();
  }
  return hit;
}

export const toRayDesc = (ray) => {
  const [x, y, z, tMin, dx, dy, dz, tMax] = new Float32Array(ray);
  return { origin: [x, y, z], tMin, direction: [dx, dy, dz], tMax };
};

/**
 * Returns { initial, rayFlags, worldRay, candidates, status, t, committed, proceedsAgain }. Each candidate has
 * `tBefore` and `tAfter`: the committed t when it was offered, and once it was dealt with.
 */
export function runClassQuery(tlas, script) {
  const { ray, flags, mask, commit, ts, tStep, stopAfter, abort, reuse } = withDefaults(script);
  const query = new RayQuery();
  if (reuse) {
    query.traceRayInline(tlas, 0, 0xff, toRayDesc(R));
    if (query.proceed()) query.commitNonOpaqueTriangleHit();
  }
  query.traceRayInline(tlas, flags, mask, toRayDesc(ray));
  const initial = { status: query.committedStatus(), t: query.committedRayT() };
  const candidates = [];
  if (abort && stopAfter === 0) query.abort();
  while (query.proceed()) {
    const type = query.candidateType();
    const isTriangle = type === CandidateType.NonOpaqueTriangle;
    const candidate = { type, tBefore: query.committedRayT(), ...describeHit(query, "candidate", isTriangle) };
    if (isTriangle) candidate.t = query.candidateTriangleRayT();
    else candidate.nonOpaque = query.candidateProceduralPrimitiveNonOpaque();
    if ((commit >>> candidate.primitiveIndex) & 1) {
      if (isTriangle) for (let i = 0; i < 2; i++) query.commitNonOpaqueTriangleHit();
      else for (const t of ts) query.commitProceduralPrimitiveHit(t + tStep * candidate.primitiveIndex);
    }
    if (candidates.push({ ...candidate, tAfter: query.committedRayT() }) !== stopAfter) continue;
    if (!abort) break;
    query.abort();
  }
  const proceedsAgain = (abort || candidates.length !== stopAfter) && query.proceed();
  const status = query.committedStatus();
  const t = query.committedRayT();
  const isTriangle = status === CommittedStatus.TriangleHit;
  const committed = status === CommittedStatus.Nothing ? null : { t, ...describeHit(query, "committed", isTriangle) };
  const worldRay = [...query.worldRayOrigin(), query.rayTMin(), ...query.worldRayDirection()];
  return { initial, rayFlags: query.rayFlags(), worldRay, candidates, status, t, committed, proceedsAgain };
}
