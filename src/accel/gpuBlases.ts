import type { Observer } from "@babylonjs/core/Misc/observable.pure.js";
import type { Address } from "../dxr/descs.js";
import { BuildFlags, StructureType } from "../dxr/enums.js";
import { CapacityError } from "../dxr/errors.js";
import type { GpuDevice } from "../device/gpu/gpuDevice.js";
import type { Blas, BlasStore } from "./blasStore.js";
import type { InputDescriber } from "./buildInputs.js";
import type { SceneModel } from "../scene/sceneModel.js";
import type { Shape } from "../scene/shape.js";
import { GpuInputDescriber, isOnGpu } from "./gpuInputs.js";
import type { GpuPoser } from "./gpuPoser.js";

const STATIC = BuildFlags.PreferFastTrace | BuildFlags.AllowCompaction;
/** One edit can scatter the triangles, as with solid particles, and a refitted BVH is then no better than a list. */
const EDITED = BuildFlags.PreferFastBuild;
const POSED = BuildFlags.AllowUpdate;
/** A posed surface stays in one piece. Measuring its BVH's decay would need a read-back, so refits are counted. */
const REFITS_PER_BUILD = 128;
/** A build takes dozens of dispatches for any number of BVHs, so those that are due wait for every so many rounds. */
const ROUNDS_PER_BUILD = 8;

interface GpuBlas extends Blas {
  /** Of the shape, as the BVH holds it; -1 before the first build. */
  version: number;
  /** Of the vertices before posing. */
  dataVersion: number;
  refitsLeft: number;
}

/** The BLASes of the shapes that are in no cluster. */
export class GpuBlases implements BlasStore {
  readonly blases = new Map<Shape, GpuBlas>();
  revision: number = 0;
  private turn: number = 0;
  private readonly observer: Observer<Shape>;

  constructor(
    private readonly model: SceneModel,
    readonly device: GpuDevice,
    readonly poser: GpuPoser,
  ) {
    this.observer = model.onShapeReleased.add((shape) => this.release(shape));
  }

  canBuild(shape: Shape): boolean {
    return shape.data.isReadable || isOnGpu(shape);
  }

  prepare(shapes: ReadonlySet<Shape>): void {
    const stale = [...shapes].filter((shape) => this.blasOf(shape).version !== shape.version);
    if (stale.length === 0) return;
    const posed = this.poser.pose(stale);
    // In the order of their vertices, whose copies then join.
    const startOf = (shape: Shape): number => posed?.shapes.get(shape)?.start ?? -1;
    if (posed) stale.sort((a, b) => startOf(a) - startOf(b));
    const describer = new GpuInputDescriber(this.device, posed);
    try {
      for (const shape of stale) this.build(shape, describer);
    } finally {
      describer.dispose();
    }
    this.revision++;
  }

  addressOf(shape: Shape): Address {
    return this.blasOf(shape).structure.address;
  }

  keepOnly(shapes: ReadonlySet<Shape>): void {
    for (const shape of this.blases.keys()) if (!shapes.has(shape)) this.release(shape);
  }

  dispose(): void {
    this.model.onShapeReleased.remove(this.observer);
    this.keepOnly(new Set());
    this.poser.dispose();
  }

  private blasOf(shape: Shape): GpuBlas {
    let blas = this.blases.get(shape);
    if (!blas) {
      const structure = this.device.createStructure(StructureType.BottomLevel);
      this.blases.set(shape, (blas = { structure, descs: [], version: -1, dataVersion: -1, refitsLeft: 0 }));
    }
    return blas;
  }

  private release(shape: Shape): void {
    this.blases.get(shape)?.structure.dispose();
    this.blases.delete(shape);
    this.poser.release(shape);
  }

  private build(shape: Shape, describer: InputDescriber): void {
    const { device } = this;
    const blas = this.blasOf(shape);
    const isStatic = blas.version < 0 && !shape.pose;
    const type = StructureType.BottomLevel;
    try {
      const descs = describer.describe(shape);
      const inputs = { type, flags: shape.pose ? POSED : isStatic ? STATIC : EDITED, geometryDescs: descs };
      const isDue = blas.refitsLeft <= (this.revision % ROUNDS_PER_BUILD === 0 ? 0 : -ROUNDS_PER_BUILD);
      if (shape.pose && blas.descs.length > 0 && !isDue && blas.dataVersion === shape.data.version) {
        device.update(blas.structure, inputs);
        blas.refitsLeft--;
      } else {
        device.build(inputs, blas.structure);
        // The first round is cut short by turns, so that a crowd is not rebuilt all in one frame.
        blas.refitsLeft = REFITS_PER_BUILD - (blas.version < 0 ? (ROUNDS_PER_BUILD * this.turn) % REFITS_PER_BUILD : 0);
        if (shape.pose) this.turn++;
      }
      blas.descs = descs;
      shape.problem = null;
    } catch (error) {
      if (error instanceof CapacityError || device.errors.failure) throw error;
      // One malformed mesh must not take the scene with it.
      shape.problem = `the GPU cannot read it (${(error as Error).message})`;
      device.build({ type }, blas.structure);
      blas.descs = [];
    }
    blas.version = shape.version;
    blas.dataVersion = shape.data.version;
  }
}
