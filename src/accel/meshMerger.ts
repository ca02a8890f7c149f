import { CapacityError } from "../dxr/errors.js";
import type { GpuDevice } from "../device/gpu/gpuDevice.js";
import { findFlattening } from "../math/flattening.js";
import { determinant } from "../math/matrices.js";
import type { Merger, Placement } from "./placement.js";
import { mergedFlags, MeshCluster } from "./meshCluster.js";

// These bound the refit that a leaving mesh causes.
const MAX_TRIANGLES = 2 ** 21;
const MAX_GEOMETRIES = 1024;
/** So many fit the inputs of one build, however they are interleaved. */
const MAX_VERTICES = 2 ** 22;
/** How many radii of its smallest mesh a cluster may span: f32 then still resolves a thousandth of that mesh. */
const MAX_SPREAD = 2 ** 14;
/** Meshes that arrive one by one wait until there are this many. */
const MIN_LATECOMERS = 16;

interface Candidate {
  placement: Placement;
  center: number[];
  radius: number;
}

/** Gathers static meshes that are used once into shared BLASes, where rays need not enter each in turn. */
export class MeshMerger implements Merger {
  readonly clusters = new Set<MeshCluster>();

  constructor(private readonly device: GpuDevice) {}

  update(loose: readonly Placement[]): void {
    const candidates = loose.filter(isMergeable);
    const minimum = this.clusters.size === 0 ? 2 : MIN_LATECOMERS;
    let hasSurvivors = false;
    for (const cluster of this.clusters) {
      if (!cluster.needsRefit || (!cluster.isHollow && this.tryToWrite(cluster))) continue;
      candidates.push(...[...cluster.members.keys()].filter(isMergeable));
      hasSurvivors = true;
      this.dissolve(cluster);
    }
    if (candidates.length < minimum && !hasSurvivors) return;

    const byStyle = new Map<number, Candidate[]>();
    for (const placement of candidates) {
      const style = placement.mask | (mergedFlags(placement) << 8);
      if (!byStyle.has(style)) byStyle.set(style, []);
      byStyle.get(style)!.push(locate(placement));
    }
    for (const group of byStyle.values()) this.split(group);
  }

  dispose(): void {
    for (const cluster of this.clusters) this.dissolve(cluster);
  }

  private dissolve(cluster: MeshCluster): void {
    cluster.dispose();
    this.clusters.delete(cluster);
  }

  /** Halves the group along its longest side until the pieces are small enough. */
  private split(group: Candidate[]): void {
    if (group.length === 1) {
      group[0].placement.mayMerge = false;
      return;
    }
    const low = [0, 1, 2].map((axis) => group.reduce((least, { center }) => Math.min(least, center[axis]), Infinity));
    const high = [0, 1, 2].map((axis) => group.reduce((most, { center }) => Math.max(most, center[axis]), -Infinity));
    const sizes = high.map((x, axis) => x - low[axis]);
    const spread = Math.max(...sizes);
    const members = group.map(({ placement }) => placement);
    const fits =
      members.reduce((sum, { faces }) => sum + faces.triangleCount, 0) <= MAX_TRIANGLES &&
      members.reduce((sum, { faces }) => sum + faces.parts.length, 0) <= MAX_GEOMETRIES &&
      members.reduce((sum, { faces }) => sum + faces.data.vertexCount, 0) <= MAX_VERTICES &&
      group.every(({ radius }) => spread <= radius * MAX_SPREAD);
    if (fits) {
      const origin = low.map((x, axis) => x + sizes[axis] / 2);
      const cluster = new MeshCluster(this.device, members, origin);
      this.clusters.add(cluster);
      if (!this.tryToWrite(cluster)) this.dissolve(cluster);
      return;
    }
    const axis = sizes.indexOf(spread);
    group.sort((a, b) => a.center[axis] - b.center[axis]);
    this.split(group.slice(0, group.length >> 1));
    this.split(group.slice(group.length >> 1));
  }

  /** If one mesh is malformed, all get BLASes of their own, which finds and reports it. */
  private tryToWrite(cluster: MeshCluster): boolean {
    try {
      cluster.write();
      return true;
    } catch (error) {
      if (error instanceof CapacityError) throw error;
      for (const member of cluster.members.keys()) member.mayMerge = false;
      return false;
    }
  }
}

function isMergeable({ mayMerge, isThin, faces: shape, entry }: Placement): boolean {
  if (!mayMerge || isThin || shape.pose || shape.users > 1 || entry.source.entries.size > 1) return false;
  const isSingular = !(Math.abs(determinant(entry.world)) > 0) || findFlattening(entry.world) !== null;
  return !isSingular && !entry.watch.isVolatile && shape.triangleCount <= MAX_TRIANGLES / 2;
}

/** Babylon's bounds may be stale, which here costs only speed. */
function locate(placement: Placement): Candidate {
  const { centerWorld, radiusWorld } = placement.entry.mesh.getBoundingInfo().boundingSphere;
  const center = centerWorld.asArray().map((x) => (Number.isFinite(x) ? x : 0));
  return { placement, center, radius: radiusWorld < 1e30 ? radiusWorld : 0 };
}
