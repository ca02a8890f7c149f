import type { Address } from "../dxr/descs.js";
import { thinMatricesOf } from "../babylon/thinInstances.js";
import { findFlattening, type Flattening } from "../math/flattening.js";
import { InstanceTable } from "./instanceTable.js";
import { concatenate, type Numbers } from "../math/matrices.js";
import type { Cluster, Placement } from "./placement.js";
import type { SceneModel } from "../scene/sceneModel.js";
import type { Shape } from "../scene/shape.js";
import { ShearedShapes } from "./shapeCopies.js";

/** The source meshes of which some instance is or was flat, so that its two sides may coincide. */
export const flattenedMeshes = new WeakSet<object>();

// An instance needs an inverse, so a flat mesh is left this share of its thickness. Scaling a column by it rounds nothing,
// doubles still tell the two sides apart, and rays that start on one side start clear of the other.
const FLAT_SCALE = 2 ** -32;
/** With no sheared copy to stand in, the thickness and the f32 error of the inverse balance at this. */
const OBLIQUE_SCALE = 2 ** -11;

/** Thin instances that are written together once one of them is found changed. */
const RUN = 64;

const combined = new Float64Array(16);
const thickened = new Float64Array(16);

/** Writes meshes into an instance table. */
export class InstanceWriter {
  table = new InstanceTable(0, [0, 0, 0]);
  private readonly sheared: ShearedShapes;

  constructor(
    model: SceneModel,
    private readonly addressOf: (shape: Shape) => Address,
  ) {
    this.sheared = new ShearedShapes(model);
  }

  writeCluster(index: number, { origin, mask, flags, address, firstHitGroup }: Cluster): void {
    const translation = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, ...origin, 1];
    this.table.write(index, translation, mask << 24, firstHitGroup | (flags << 24), address);
  }

  /** @param isWhole Rewrites every thin instance, not only those that were edited. */
  writePlacement(placement: Placement, isWhole: boolean): void {
    const { entry, faces } = placement;
    const { world } = entry;
    const address = this.addressOf(faces);
    if (!placement.isThin) return this.writeInstance(placement, 0, world, address);

    const matrices = thinMatricesOf(entry.mesh)!;
    const isHostStill = placement.hostMatrix?.every((value, i) => value === world[i]);
    const writeRange = (first: number, end: number): void => {
      for (let i = first; i < end; i++) {
        this.writeInstance(placement, i, concatenate(matrices, i * 16, world, combined), address);
      }
      placement.thinMatrices?.set(matrices.subarray(16 * first, 16 * end), 16 * first);
    };
    // Babylon sends the whole buffer again for one edit, unless it is told not to.
    const writeChanged = (first: number, end: number): void => {
      const known = placement.thinMatrices;
      if (!known) {
        writeRange(first, end);
        if (end - first === placement.count && end > RUN) placement.thinMatrices = matrices.slice();
        return;
      }
      for (let i = findChange(matrices, known, first, end); i < end; i = findChange(matrices, known, i + RUN, end)) {
        writeRange(i, Math.min(i + RUN, end));
      }
    };
    const isEdit = isHostStill && !isWhole;
    if (!isEdit || placement.thinMatrices?.length !== matrices.length) placement.thinMatrices = null;
    if (isEdit) {
      entry.forEachThinEdit(placement.thinVersion, placement.count, writeChanged);
      if (placement.writtenCount < placement.count) writeRange(placement.writtenCount, placement.count);
    } else {
      writeRange(0, placement.count);
      placement.hostMatrix = Float64Array.from(world);
    }
    placement.thinVersion = entry.thinVersion;
    placement.writtenCount = placement.count;
  }

  /** Lets go of the sheared copies that a placement's instances from `first` on name. */
  releaseCopies({ sheared }: Placement, first: number): void {
    for (const [instance, copy] of sheared ?? []) {
      if (instance >= first && sheared!.delete(instance)) this.sheared.release(copy);
    }
  }

  private writeInstance(placement: Placement, instance: number, matrix: Numbers, address: Address): void {
    const flattening = findFlattening(matrix);
    if (flattening) flattenedMeshes.add(placement.entry.source.mesh);
    const copy = flattening || placement.sheared ? this.chooseCopy(placement, instance, flattening) : null;
    this.table.write(
      placement.indexOf(instance),
      flattening ? thicken(matrix, flattening, copy !== null) : matrix,
      instance | (placement.mask << 24),
      placement.firstHitGroup | (placement.flags << 24),
      copy ? this.addressOf(copy) : address,
    );
  }

  private chooseCopy(placement: Placement, instance: number, flattening: Flattening | null): Shape | null {
    const old = placement.sheared?.get(instance);
    const copy = flattening && isOblique(flattening) ? this.sheared.acquire(placement.faces, flattening) : null;
    if (copy) (placement.sheared ??= new Map()).set(instance, copy);
    else placement.sheared?.delete(instance);
    if (old) this.sheared.release(old);
    return copy;
  }
}

/** The first instance of a range whose matrix differs, or else its end. */
function findChange(matrices: Float32Array, known: Float32Array, first: number, end: number): number {
  for (let at = 16 * first; at < 16 * end; at++) if (matrices[at] !== known[at]) return at >> 4;
  return end;
}

function isOblique({ shear }: Flattening): boolean {
  return shear[0] !== 0 || shear[1] !== 0;
}

function thicken(matrix: Numbers, flattening: Flattening, isSheared: boolean): Numbers {
  const { axis, normal } = flattening;
  const isAligned = isSheared || !isOblique(flattening);
  thickened.set(matrix);
  for (let i = 0; i < 3; i++) {
    thickened[4 * axis + i] = isAligned ? normal[i] * FLAT_SCALE : matrix[4 * axis + i] + normal[i] * OBLIQUE_SCALE;
  }
  return thickened;
}
