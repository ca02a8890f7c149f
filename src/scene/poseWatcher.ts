import type { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import type { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import { listenToMorphs, listenToSkeleton } from "../babylon/sceneSignals.js";
import { hasLinkedBones, skinInSoftware, updateSkeleton } from "../babylon/skeletons.js";
import type { MeshSource } from "./meshSource.js";

/** Finds the meshes whose bones or morph weights have changed. */
export class PoseWatcher {
  /** By skeleton, morph target manager and morph target. */
  readonly readers = new Map<object, Set<MeshSource>>();
  readonly stale = new Set<MeshSource>();
  private readonly deformers = new Map<MeshSource, object[]>();
  // The nodes of linked bones, and `enablePositionMorphing`, give no signal.
  private readonly linkedSkeletons = new Set<Skeleton>();
  private readonly isMorphing = new Map<MorphTargetManager, boolean>();

  /** After each read of the source. */
  watch(source: MeshSource): void {
    const { mesh } = source;
    const shape = source.shape ?? source.lines;
    const wasWatched = this.deformers.has(source);
    const isStale = this.stale.has(source);
    this.forget(source);
    const skeleton = shape && mesh.useBones ? mesh.skeleton : null;
    const manager = shape?.pose && mesh.morphTargetManager;
    const deformers: object[] = [];
    if (skeleton) {
      listenToSkeleton(skeleton);
      deformers.push(skeleton);
      if (hasLinkedBones(skeleton)) this.linkedSkeletons.add(skeleton);
    }
    if (manager) {
      listenToMorphs(manager);
      deformers.push(manager);
      for (let i = 0; i < manager.numTargets; i++) deformers.push(manager.getTarget(i));
      this.isMorphing.set(manager, this.isMorphing.get(manager) ?? manager.enablePositionMorphing);
    }
    if (deformers.length === 0) return;
    this.deformers.set(source, deformers);
    for (const deformer of deformers) this.readers.set(deformer, (this.readers.get(deformer) ?? new Set()).add(source));
    if (isStale || !wasWatched) this.stale.add(source);
  }

  forget(source: MeshSource): void {
    for (const deformer of this.deformers.get(source) ?? []) {
      const readers = this.readers.get(deformer);
      if (!readers?.delete(source) || readers.size > 0) continue;
      this.readers.delete(deformer);
      this.linkedSkeletons.delete(deformer as Skeleton);
      this.isMorphing.delete(deformer as MorphTargetManager);
    }
    this.deformers.delete(source);
    this.stale.delete(source);
  }

  note(deformer: object): void {
    for (const source of this.readers.get(deformer) ?? []) this.stale.add(source);
  }

  poll(): void {
    // Preparing a skeleton gives the signal.
    for (const skeleton of this.linkedSkeletons) updateSkeleton(skeleton);
    for (const [manager, isMorphing] of this.isMorphing) {
      if (manager.enablePositionMorphing === isMorphing) continue;
      this.isMorphing.set(manager, !isMorphing);
      this.note(manager);
    }
  }

  /** Reads the stale poses. Skinning in software writes the vertex buffer, which gives a signal of its own. */
  refresh(onMoved: (source: MeshSource) => void): void {
    for (const source of this.stale) {
      const { mesh } = source;
      const isSoftware = mesh.useBones && !mesh.computeBonesUsingShaders && source.problem === null;
      if (isSoftware) skinInSoftware(mesh, mesh.skeleton!);
      else if (source.readPose()) onMoved(source);
    }
    this.stale.clear();
  }
}
