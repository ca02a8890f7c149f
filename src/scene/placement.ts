import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { Address } from "../dxr/descs.js";
import type { Blas } from "./blasStore.js";
import type { MeshEntry } from "./meshEntry.js";
import { sourceMeshOf } from "./meshSource.js";
import type { Shape } from "./shape.js";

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
  count: number = 1;
  mask: number = 0;
  /** `InstanceFlags`. */
  flags: number = 0;
  firstInstance: number = 0;
  firstHitGroup: number = 0;
  /** The entry's `thinVersion` as of the descs. */
  thinVersion: number = -1;
  /** False once it has been seen to change, or found no others to merge with. */
  mayMerge: boolean = true;
  cluster: Cluster | null = null;

  constructor(
    readonly entry: MeshEntry,
    readonly shape: Shape,
    readonly isThin: boolean,
  ) {
    this.hitGroups = shape.parts.map((_, partIndex) => new HitGroup(entry.mesh, isThin, shape, partIndex));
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
  /** Whether a member still has the transform and vertices that it was merged with. */
  holds(member: Placement): boolean;
  remove(member: Placement): void;
}

export interface Merger {
  readonly clusters: ReadonlySet<Cluster>;
  /** Takes removed members out of their BLASes, and puts those of `loose` that are worth it into new clusters. */
  update(loose: readonly Placement[]): void;
}
