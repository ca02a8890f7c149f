import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { Address } from "../dxr/descs.js";
import type { Blas } from "./blasStore.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import { sourceMeshOf } from "../scene/meshSource.js";
import type { Shape } from "../scene/shape.js";

/** What a hit is on. The table of these is indexed by the instance's contribution plus the geometry index. */
export class HitGroup {
  /**
   * @param mesh A mesh, an `InstancedMesh`, or the host of thin instances.
   * @param isThin Whether the hit's `instanceID` is the index of a thin instance.
   */
  constructor(
    readonly mesh: AbstractMesh,
    readonly isThin: boolean,
    /** @internal */ readonly shape: Shape,
    /** @internal */ readonly partIndex: number,
  ) {}

  get subMesh(): SubMesh {
    return sourceMeshOf(this.mesh).subMeshes[this.shape.parts[this.partIndex].subMeshIndex];
  }
}

/** A mesh's place in a TLAS: instances of its own, or geometries in a cluster. */
export class Placement {
  readonly hitGroups: readonly HitGroup[];
  /** Instances: more than one only if they are thin. */
  count: number = 0;
  mask: number = 0;
  /** `InstanceFlags`. */
  flags: number = 0;
  /** In the TLAS, or in its cluster. */
  firstHitGroup: number = 0;
  /** As of the descs: the version of `faces`, and for thin instances their version, their count and their host's matrix. */
  shapeVersion: number = -1;
  thinVersion: number = -1;
  writtenCount: number = 0;
  hostMatrix: Float64Array | null = null;
  /** A copy of the thin instances as they are in the descs, kept once all of them have been reported as edited. */
  thinMatrices: Float32Array | null = null;
  /** What stands in for `faces` in the instances that are flattened along none of their own axes. */
  sheared: Map<number, Shape> | null = null;
  /** False once it has been seen to change, or found no others to merge with. */
  mayMerge: boolean = true;
  cluster: Cluster | null = null;
  /** Its descs are a run from the last layout, and then those that it has taken since. */
  private runStart: number = 0;
  private runLength: number = 0;
  private taken: number[] | null = null;

  /** @param faces What its BLAS holds. */
  constructor(
    readonly entry: MeshEntry,
    readonly faces: Shape,
    readonly isThin: boolean,
  ) {
    const shape = entry.source.shape!;
    this.hitGroups = shape.parts.map((_, partIndex) => new HitGroup(entry.mesh, isThin, shape, partIndex));
  }

  /** The desc of one of its instances. */
  indexOf(instance: number): number {
    return instance < this.runLength ? this.runStart + instance : this.taken![instance - this.runLength];
  }

  /** Gives it the descs from `first` on. */
  seat(first: number): void {
    this.runStart = first;
    this.runLength = this.count;
    this.taken = null;
  }

  push(index: number): void {
    (this.taken ??= []).push(index);
    this.count++;
  }

  /** Returns the desc that its last instance leaves. */
  pop(): number {
    this.count--;
    return this.taken?.pop() ?? this.runStart + --this.runLength;
  }
}

/** Static meshes that share one BLAS and one instance. */
export interface Cluster {
  /** One for each geometry, including those of meshes that have left. */
  readonly hitGroups: readonly (HitGroup | undefined)[];
  /** Where the BLAS's origin is in the world. */
  readonly origin: readonly number[];
  readonly mask: number;
  readonly flags: number;
  readonly address: Address;
  readonly blas: Blas;
  firstHitGroup: number;
  /** Whether a member still has the transform and vertices that it was merged with. */
  holds(member: Placement): boolean;
  remove(member: Placement): void;
}

export interface Merger {
  readonly clusters: ReadonlySet<Cluster>;
  /** Takes removed members out of their BLASes, and puts those of `loose` that are worth it into new clusters. */
  update(loose: readonly Placement[]): void;
}
