import type { Address, GeometryDesc } from "../dxr/descs.js";
import { BuildFlags, InstanceFlags, StructureType } from "../dxr/enums.js";
import type { GpuDevice } from "../device/gpu/gpuDevice.js";
import type { Blas } from "./blasStore.js";
import { determinant, writeTransform3x4 } from "../math/matrices.js";
import type { Cluster, HitGroup, Placement } from "./placement.js";
import { GpuInputDescriber } from "./gpuInputs.js";

const FLAGS = BuildFlags.PreferFastTrace | BuildFlags.AllowUpdate | BuildFlags.AllowCompaction;
const TRANSFORM_FLOATS = 12;
const scratchTransform = new Float32Array(TRANSFORM_FLOATS);

/** The flags of a merged mesh's instance. Unlike an instance's transform, a geometry's turns faces over if it mirrors. */
export function mergedFlags({ flags, entry }: Placement): number {
  return determinant(entry.world) < 0 ? flags ^ InstanceFlags.TriangleFrontCounterclockwise : flags;
}

interface Seat {
  /** Null once it has left. */
  member: Placement | null;
  shapeVersion: number;
  transformAt: number;
  firstGeometry: number;
  geometryCount: number;
}

/** Static meshes in one BLAS, each geometry with its mesh's transform. */
export class MeshCluster implements Cluster {
  readonly hitGroups: (HitGroup | undefined)[] = [];
  readonly mask: number;
  readonly flags: number;
  readonly blas: Blas;
  readonly members = new Map<Placement, Seat>();
  firstHitGroup: number = 0;
  needsRefit: boolean = true;
  private readonly seats: Seat[] = [];
  private readonly transforms: Float32Array;
  private readonly triangleCount: number;
  private remainingTriangles: number = 0;

  constructor(
    private readonly device: GpuDevice,
    members: readonly Placement[],
    readonly origin: readonly number[],
  ) {
    this.mask = members[0].mask;
    this.flags = mergedFlags(members[0]);
    this.blas = { structure: device.createStructure(StructureType.BottomLevel), descs: [] };
    this.transforms = new Float32Array(members.length * TRANSFORM_FLOATS);
    let firstGeometry = 0;
    for (const member of members) {
      const { faces: shape, entry } = member;
      const transformAt = this.seats.length * TRANSFORM_FLOATS;
      const seat = {
        member,
        shapeVersion: shape.version,
        transformAt,
        firstGeometry,
        geometryCount: shape.parts.length,
      };
      writeTransform3x4(entry.world, origin, this.transforms, transformAt);
      this.seats.push(seat);
      for (const group of member.hitGroups) this.hitGroups.push(group);
      this.members.set(member, seat);
      member.cluster = this;
      member.firstHitGroup = firstGeometry;
      firstGeometry += seat.geometryCount;
      this.remainingTriangles += shape.triangleCount;
    }
    this.triangleCount = this.remainingTriangles;
  }

  get address(): Address {
    return this.blas.structure.address;
  }

  /** Most of its memory holds meshes that have left. */
  get isHollow(): boolean {
    return this.remainingTriangles * 2 < this.triangleCount;
  }

  holds(member: Placement): boolean {
    const { shapeVersion, transformAt } = this.members.get(member)!;
    scratchTransform.set(this.transforms.subarray(transformAt, transformAt + TRANSFORM_FLOATS));
    const isMoved = writeTransform3x4(member.entry.world, this.origin, scratchTransform, 0);
    return !isMoved && member.faces.version === shapeVersion;
  }

  remove(member: Placement): void {
    const seat = this.members.get(member)!;
    // A NaN transform makes triangles inactive, so their boxes empty instead of stretching to a point.
    this.transforms.fill(NaN, seat.transformAt, seat.transformAt + TRANSFORM_FLOATS);
    this.hitGroups.fill(undefined, seat.firstGeometry, seat.firstGeometry + seat.geometryCount);
    this.members.delete(member);
    this.remainingTriangles -= member.faces.triangleCount;
    seat.member = member.cluster = null;
    this.needsRefit = true;
  }

  /** Builds the BLAS, or refits it after meshes have left. */
  write(): void {
    const { device, blas } = this;
    const describer = new GpuInputDescriber(device);
    try {
      const inputs = { type: StructureType.BottomLevel, flags: FLAGS, geometryDescs: this.describe(describer) };
      if (blas.descs.length > 0) device.update(blas.structure, inputs);
      else device.buildRigid(inputs, blas.structure);
      blas.descs = inputs.geometryDescs;
      this.needsRefit = false;
    } finally {
      describer.dispose();
    }
  }

  /** Sets the remaining members loose. */
  dispose(): void {
    for (const member of this.members.keys()) member.cluster = null;
    this.blas.structure.dispose();
  }

  private describe(describer: GpuInputDescriber): GeometryDesc[] {
    const previous = this.blas.descs;
    const descsOf = (seat: Seat): GeometryDesc[] =>
      previous.slice(seat.firstGeometry, seat.firstGeometry + seat.geometryCount);
    // The buffers of a mesh that has left may be gone, so its descs read zeros.
    const vacated = this.seats.filter((seat) => !seat.member).flatMap(descsOf);
    const zeroWords = vacated.reduce((most, { triangles }) => Math.max(most, triangles!.indexCount ?? 0), 4);
    const zeros = vacated.length > 0 ? describer.addressOf(new Uint32Array(zeroWords)) : 0;
    const vacate = ({ triangles, ...desc }: GeometryDesc, transform3x4: Address): GeometryDesc => ({
      ...desc,
      triangles: {
        ...triangles!,
        vertexBuffer: { startAddress: zeros },
        indexBuffer: triangles!.indexBuffer && zeros,
        transform3x4,
      },
    });
    const transforms = describer.addressOf(this.transforms);
    const descs: GeometryDesc[] = [];
    for (const seat of this.seats) {
      const transform = transforms + 4 * seat.transformAt;
      if (seat.member) for (const desc of describer.describe(seat.member.faces, transform)) descs.push(desc);
      else for (const desc of descsOf(seat)) descs.push(vacate(desc, transform));
    }
    return descs;
  }
}
