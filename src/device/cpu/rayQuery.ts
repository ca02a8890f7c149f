import { CandidateType, CommittedStatus, RayFlags } from "../../dxr/enums.js";
import { checkInteger, fail } from "../../dxr/errors.js";
import { checkRayFlags, RAY_FLOATS } from "../../dxr/rays.js";
import type { AccelerationStructure } from "../../dxr/rayTracingDevice.js";
import type { CpuDevice } from "./cpuDevice.js";
import { objectToWorld, transform, transpose, worldToObject } from "./instanceMatrices.js";
import { Candidate, Traversal } from "./traversal.js";

/** HLSL's `RayDesc`. */
export interface RayDesc {
  origin: ArrayLike<number>;
  /** Default 0. */
  tMin?: number;
  direction: ArrayLike<number>;
  /** Default infinity. */
  tMax?: number;
}

/**
 * HLSL's `RayQuery`, for structures of a CPU device. Matrices are twelve numbers, row by row. A call that DXR leaves
 * undefined in the query's current state throws.
 */
export class RayQuery {
  private readonly traversal = new Traversal();
  private readonly ray = new Float32Array(RAY_FLOATS);
  private readonly hit = new Candidate();
  private status: CommittedStatus | null = null;
  private flags: number = 0;
  private hasCandidate: boolean = false;

  /** @param constantFlags `RayFlags` that are added to those of every trace. */
  constructor(private readonly constantFlags: number = RayFlags.None) {
    checkQueryFlags(constantFlags);
  }

  /** Sets up a search, and discards any earlier one. `ray` may also be eight numbers, as in a batch. */
  traceRayInline(
    tlas: AccelerationStructure | null,
    flags: number,
    mask: number,
    ray: RayDesc | ArrayLike<number>,
  ): void {
    const allFlags = checkQueryFlags(checkRayFlags(flags) | this.constantFlags);
    checkInteger("mask", mask, 0xffffffff);
    if (tlas !== null && tlas?.device?.backend !== "cpu") {
      fail("tlas", "is not a structure of a CPU device; on the GPU, use the WGSL RayQuery");
    }
    const device = tlas?.device as CpuDevice | undefined;
    const tree = device?.traceable(tlas)?.contents ?? null;
    readRay(ray, this.ray);
    this.flags = allFlags;
    this.status = CommittedStatus.Nothing;
    this.hasCandidate = false;
    this.traversal.world.setRay(this.ray, 0);
    this.traversal.bind(tree, device?.structureTable ?? [], allFlags, mask & 0xff);
    this.traversal.start();
  }

  /** Searches until there is a candidate to decide on (true) or the search is over (false). */
  proceed(): boolean {
    const { candidate } = this.started();
    while ((this.hasCandidate = this.traversal.next())) {
      if (candidate.isProcedural || !candidate.isOpaque) return true;
      this.commit(CommittedStatus.TriangleHit);
    }
    return false;
  }

  /** Ends the search and keeps the committed hit. */
  abort(): void {
    this.started().stop();
  }

  /** Accepts the triangle candidate. */
  commitNonOpaqueTriangleHit(): void {
    this.candidate(CandidateType.NonOpaqueTriangle);
    this.commit(CommittedStatus.TriangleHit);
  }

  /** Accepts the procedural candidate at `t`, unless that is outside `rayTMin()` to `committedRayT()`. */
  commitProceduralPrimitiveHit(t: number): void {
    const candidate = this.candidate(CandidateType.ProceduralPrimitive);
    candidate.t = Math.fround(t);
    if (candidate.t >= this.rayTMin() && candidate.t <= this.committedRayT()) {
      this.commit(CommittedStatus.ProceduralPrimitiveHit);
    }
  }

  /** What has been committed so far. */
  committedStatus(): CommittedStatus {
    this.started();
    return this.status!;
  }

  /** The constant flags and those of the trace. */
  rayFlags(): number {
    this.started();
    return this.flags;
  }

  /** As given. */
  worldRayOrigin(): number[] {
    const { world } = this.started();
    return [world.originX, world.originY, world.originZ];
  }

  /** As given. */
  worldRayDirection(): number[] {
    const { world } = this.started();
    return [world.directionX, world.directionY, world.directionZ];
  }

  /** As given. */
  rayTMin(): number {
    return this.started().world.tMin;
  }

  /** The committed hit's t, or tMax while there is none. */
  committedRayT(): number {
    return this.started().world.tMax;
  }

  /** What `proceed` stopped at. */
  candidateType(): CandidateType {
    return this.candidate().isProcedural ? CandidateType.ProceduralPrimitive : CandidateType.NonOpaqueTriangle;
  }

  /** For information only: boxes are candidates either way. */
  candidateProceduralPrimitiveNonOpaque(): boolean {
    return !this.candidate(CandidateType.ProceduralPrimitive).isOpaque;
  }

  /** Always nearer than the hit that was committed when `proceed` returned. */
  candidateTriangleRayT(): number {
    return this.candidate(CandidateType.NonOpaqueTriangle).t;
  }

  /** The weights of the second and third vertices. */
  candidateTriangleBarycentrics(): number[] {
    return barycentrics(this.candidate(CandidateType.NonOpaqueTriangle));
  }

  /** After the instance's winding flag. */
  candidateTriangleFrontFace(): boolean {
    return this.candidate(CandidateType.NonOpaqueTriangle).frontFace;
  }

  /** The instance's position in the TLAS's input. */
  candidateInstanceIndex(): number {
    return this.candidate().instanceIndex;
  }

  /** From the instance desc. */
  candidateInstanceID(): number {
    return this.candidate().instanceID;
  }

  /** From the instance desc. */
  candidateInstanceContributionToHitGroupIndex(): number {
    return this.candidate().instanceContribution;
  }

  /** The geometry's position in the BLAS's input. */
  candidateGeometryIndex(): number {
    return this.candidate().geometryIndex;
  }

  /** The primitive's position in its geometry. */
  candidatePrimitiveIndex(): number {
    return this.candidate().primitiveIndex;
  }

  /** In the instance's space. */
  candidateObjectRayOrigin(): number[] {
    return transform(worldToObject(this.traversal.world.tree, this.candidate()), this.worldRayOrigin(), 1);
  }

  /** In the instance's space, not normalised. */
  candidateObjectRayDirection(): number[] {
    return transform(worldToObject(this.traversal.world.tree, this.candidate()), this.worldRayDirection(), 0);
  }

  /** The instance's transform. */
  candidateObjectToWorld3x4(): number[] {
    return objectToWorld(this.traversal.world.tree, this.candidate());
  }

  /** Its transpose. */
  candidateObjectToWorld4x3(): number[] {
    return transpose(objectToWorld(this.traversal.world.tree, this.candidate()));
  }

  /** The inverse of the instance's transform. */
  candidateWorldToObject3x4(): number[] {
    return worldToObject(this.traversal.world.tree, this.candidate());
  }

  /** Its transpose. */
  candidateWorldToObject4x3(): number[] {
    return transpose(worldToObject(this.traversal.world.tree, this.candidate()));
  }

  /** The weights of the second and third vertices. */
  committedTriangleBarycentrics(): number[] {
    return barycentrics(this.committed(CommittedStatus.TriangleHit));
  }

  /** After the instance's winding flag. */
  committedTriangleFrontFace(): boolean {
    return this.committed(CommittedStatus.TriangleHit).frontFace;
  }

  /** The instance's position in the TLAS's input. */
  committedInstanceIndex(): number {
    return this.committed().instanceIndex;
  }

  /** From the instance desc. */
  committedInstanceID(): number {
    return this.committed().instanceID;
  }

  /** From the instance desc. */
  committedInstanceContributionToHitGroupIndex(): number {
    return this.committed().instanceContribution;
  }

  /** The geometry's position in the BLAS's input. */
  committedGeometryIndex(): number {
    return this.committed().geometryIndex;
  }

  /** The primitive's position in its geometry. */
  committedPrimitiveIndex(): number {
    return this.committed().primitiveIndex;
  }

  /** In the instance's space. */
  committedObjectRayOrigin(): number[] {
    return transform(worldToObject(this.traversal.world.tree, this.committed()), this.worldRayOrigin(), 1);
  }

  /** In the instance's space, not normalised. */
  committedObjectRayDirection(): number[] {
    return transform(worldToObject(this.traversal.world.tree, this.committed()), this.worldRayDirection(), 0);
  }

  /** The instance's transform. */
  committedObjectToWorld3x4(): number[] {
    return objectToWorld(this.traversal.world.tree, this.committed());
  }

  /** Its transpose. */
  committedObjectToWorld4x3(): number[] {
    return transpose(objectToWorld(this.traversal.world.tree, this.committed()));
  }

  /** The inverse of the instance's transform. */
  committedWorldToObject3x4(): number[] {
    return worldToObject(this.traversal.world.tree, this.committed());
  }

  /** Its transpose. */
  committedWorldToObject4x3(): number[] {
    return transpose(worldToObject(this.traversal.world.tree, this.committed()));
  }

  private commit(status: CommittedStatus): void {
    this.status = status;
    this.hit.copy(this.traversal.candidate);
    this.traversal.commit();
  }

  private started(): Traversal {
    if (this.status === null) fail("RayQuery", "call traceRayInline first");
    return this.traversal;
  }

  private candidate(type?: CandidateType): Candidate {
    const { candidate } = this.started();
    if (!this.hasCandidate) fail("RayQuery", "there is no candidate unless proceed has just returned true");
    if (type !== undefined && type !== this.candidateType())
      fail("RayQuery", `the candidate is not a ${CandidateType[type]}`);
    return candidate;
  }

  private committed(status?: CommittedStatus): Candidate {
    if (this.committedStatus() === CommittedStatus.Nothing) fail("RayQuery", "no hit has been committed");
    if (status !== undefined && status !== this.status)
      fail("RayQuery", `the committed hit is not a ${CommittedStatus[status]}`);
    return this.hit;
  }
}

function checkQueryFlags(flags: number): number {
  if (checkRayFlags(flags) & RayFlags.SkipClosestHitShader)
    fail("flags", "SkipClosestHitShader is not allowed in a RayQuery");
  return flags;
}

function readRay(ray: RayDesc | ArrayLike<number>, floats: Float32Array): void {
  if ((ray as ArrayLike<number>)?.length === RAY_FLOATS) return floats.set(ray as ArrayLike<number>);
  const { origin, tMin = 0, direction, tMax = Infinity } = (ray ?? {}) as RayDesc;
  if (origin?.length !== 3 || direction?.length !== 3) {
    fail("ray", "must be 8 numbers, or have an origin and a direction of 3 numbers each");
  }
  for (let axis = 0; axis < 3; axis++) {
    floats[axis] = origin[axis];
    floats[axis + 4] = direction[axis];
  }
  floats[3] = tMin;
  floats[7] = tMax;
}

function barycentrics({ u, v }: Candidate): number[] {
  return [Math.fround(u), Math.fround(v)];
}
