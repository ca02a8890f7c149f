import { treeStatistics } from "../bvh/statistics.js";
import type { Structure } from "../base/baseStructure.js";
import { CpuDevice } from "../cpu/cpuDevice.js";
import { treeOf } from "../cpu/tree.js";
import type { Address, BuildInputs } from "../dxr/descs.js";
import { BuildFlags, StructureType } from "../dxr/enums.js";
import type { AccelerationStructure } from "../dxr/rayTracingDevice.js";
import type { Blas, BlasStore } from "./blasStore.js";
import { InputDescriber } from "./buildInputs.js";
import type { SceneModel } from "./sceneModel.js";
import type { Shape } from "./shape.js";

// A ray can also be answered by scanning every triangle. A tree is made once the scans have cost about as much as
// making it would, so neither a single pick nor a million pays more than twice the best possible.
const SCANS_PER_REFIT = 4;
const SCANS_PER_BUILD = 32;
/** A good build of this many takes about a millisecond. */
const SMALL_SHAPE = 2048;
/** How much slower than when it was built a refitted tree may get. */
const MAX_DECAY = 1.5;

const GOOD = BuildFlags.AllowUpdate | BuildFlags.PreferFastTrace;
const QUICK = BuildFlags.AllowUpdate | BuildFlags.PreferFastBuild;

interface CpuBlas extends Blas {
  /** Of the shape, as the tree holds it; -1 before the first build. */
  version: number;
  flags: number;
  /** The SAH cost before the first refit; 0 until then. */
  builtCost: number;
  scans: number;
  /** What `scans` counts for. */
  scannedVersion: number;
  scannedFrame: number;
  /** A good build that a worker is making. */
  job: { done: Promise<void>; abort: AbortController } | null;
}

/** The CPU's trees, which picks and CPU batches share. */
export class CpuBlases implements BlasStore {
  readonly device = new CpuDevice();
  readonly blases = new Map<Shape, CpuBlas>();
  revision: number = 0;

  constructor(private readonly model: SceneModel) {
    model.onShapeReleased.add((shape) => this.release(shape));
  }

  canBuild(shape: Shape): boolean {
    return shape.data.isReadable;
  }

  /** The tree for one more ray, or null if scanning the triangles is the better buy. */
  forRay(shape: Shape): AccelerationStructure | null {
    const blas = this.blasOf(shape);
    const { version } = shape;
    if (blas.version === version) return blas.structure;
    // While a worker is at it, a few picks in each frame are no reason to stall.
    const frame = blas.job ? this.model.scene.getFrameId() : blas.scannedFrame;
    const isBuilt = blas.version >= 0;
    if (frame !== blas.scannedFrame || (isBuilt && version !== blas.scannedVersion)) blas.scans = 0;
    blas.scannedFrame = frame;
    blas.scannedVersion = version;
    const isSmall = shape.triangleCount <= SMALL_SHAPE;
    if (++blas.scans === 2 && !isBuilt && !isSmall) this.improveLater(shape, blas);
    if (blas.scans <= (isBuilt ? SCANS_PER_REFIT : SCANS_PER_BUILD)) return null;
    this.makeCurrent(shape, blas, isSmall ? GOOD : QUICK);
    return blas.structure;
  }

  /** The tree at once, for queries that cannot scan. */
  forQuery(shape: Shape): AccelerationStructure {
    const blas = this.blasOf(shape);
    if (blas.version === shape.version) return blas.structure;
    const isSmall = shape.triangleCount <= SMALL_SHAPE;
    if (blas.version < 0 && !isSmall) this.improveLater(shape, blas);
    this.makeCurrent(shape, blas, isSmall ? GOOD : QUICK);
    return blas.structure;
  }

  prepare(shapes: ReadonlySet<Shape>): void {
    for (const shape of shapes) {
      const blas = this.blasOf(shape);
      if (blas.version !== shape.version) this.makeCurrent(shape, blas, GOOD);
    }
  }

  /** Whether a first build of the shape would stall. */
  needsWorker(shape: Shape): boolean {
    return shape.triangleCount > SMALL_SHAPE && (this.blases.get(shape)?.version ?? -1) < 0;
  }

  /** Gives every shape a good tree, large ones in workers. Progress is in triangles. */
  async prepareAsync(shapes: readonly Shape[], onProgress?: (done: number, total: number) => void): Promise<void> {
    const total = shapes.reduce((sum, shape) => sum + shape.triangleCount, 0);
    let done = 0;
    const prepareOne = async (shape: Shape): Promise<void> => {
      let counted = 0;
      const report = (share: number): void => {
        done += Math.floor(share * shape.triangleCount) - counted;
        counted = Math.floor(share * shape.triangleCount);
        onProgress?.(done, total);
      };
      if (this.blases.get(shape)?.flags !== GOOD) await this.improve(shape, this.blasOf(shape), report);
      report(1);
    };
    await Promise.all(shapes.map(prepareOne));
  }

  addressOf(shape: Shape): Address {
    return this.blasOf(shape).structure.address;
  }

  /** Picks may need the others. */
  keepOnly(): void {}

  dispose(): void {
    for (const shape of this.blases.keys()) this.release(shape);
    this.device.dispose();
  }

  private blasOf(shape: Shape): CpuBlas {
    let blas = this.blases.get(shape);
    if (!blas) {
      const structure = this.device.createStructure(StructureType.BottomLevel);
      const counters = { version: -1, flags: 0, builtCost: 0, scans: 0, scannedVersion: -1, scannedFrame: -1 };
      this.blases.set(shape, (blas = { structure, descs: [], job: null, ...counters }));
    }
    return blas;
  }

  private release(shape: Shape): void {
    const blas = this.blases.get(shape);
    blas?.job?.abort.abort();
    blas?.structure.dispose();
    this.blases.delete(shape);
  }

  private withInputs<T>(shape: Shape, blas: CpuBlas, flags: number, use: (inputs: BuildInputs) => T): T {
    const describer = new InputDescriber(this.device);
    try {
      blas.descs = describer.describe(shape);
      return use({ type: StructureType.BottomLevel, flags, geometryDescs: blas.descs });
    } finally {
      describer.dispose();
    }
  }

  private makeCurrent(shape: Shape, blas: CpuBlas, buildFlags: number): void {
    const { device } = this;
    const { structure } = blas;
    if (blas.version >= 0) {
      blas.builtCost ||= costOf(structure);
      this.withInputs(shape, blas, blas.flags, (inputs) => device.update(structure, inputs));
    }
    if (blas.version < 0 || costOf(structure) > blas.builtCost * MAX_DECAY) {
      // What deforms this much will do so again, so a large shape gets the quick build.
      const flags = blas.version >= 0 && shape.triangleCount > SMALL_SHAPE ? QUICK : buildFlags;
      this.withInputs(shape, blas, flags, (inputs) => device.build(inputs, structure));
      blas.flags = flags;
      blas.builtCost = 0;
    }
    blas.version = shape.version;
    this.revision++;
  }

  /** After the pick has returned, since handing over the triangles takes time too. */
  private improveLater(shape: Shape, blas: CpuBlas): void {
    queueMicrotask(() => {
      // Picks stay right without it, and `whenReadyAsync` reports the failure to whoever asks.
      if (shape.users > 0 && blas.flags !== GOOD) this.improve(shape, blas).catch(() => {});
    });
  }

  private improve(shape: Shape, blas: CpuBlas, onProgress?: (share: number) => void): Promise<void> {
    if (blas.job) return blas.job.done;
    const abort = new AbortController();
    const { signal } = abort;
    const { version } = shape;
    const run = async (): Promise<void> => {
      try {
        const built = await this.withInputs(shape, blas, GOOD, (inputs) =>
          this.device.buildAsync(inputs, { signal, onProgress }),
        );
        // A tree that is current and good already may be in a TLAS that someone holds.
        if (!signal.aborted && blas.flags !== GOOD) {
          this.device.clone(built, blas.structure);
          Object.assign(blas, { version, flags: GOOD, builtCost: 0 });
          this.revision++;
          // The tree that this replaces may have been refitted since, so a TLAS has to ask for that again.
          if (version !== shape.version) for (const source of shape.data.sources) this.model.markEntries(source);
        }
        built.dispose();
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    };
    blas.job = { abort, done: run().finally(() => (blas.job = null)) };
    return blas.job.done;
  }
}

function costOf(structure: AccelerationStructure): number {
  return treeStatistics((structure as Structure).shape, treeOf(structure)!.words).sahCost;
}
