import type { Observer } from "@babylonjs/core/Misc/observable.pure.js";
import { CpuDevice } from "../device/cpu/cpuDevice.js";
import type { Address } from "../dxr/descs.js";
import { Format, StructureType } from "../dxr/enums.js";
import type { AccelerationStructure } from "../dxr/rayTracingDevice.js";
import type { Blas, BlasStore } from "./blasStore.js";
import { InputDescriber, type VertexInput } from "./buildInputs.js";
import type { SceneModel } from "../scene/sceneModel.js";
import type { Shape } from "../scene/shape.js";
import { SahTrees } from "./sahTrees.js";
import type { ShapeTrees } from "./shapeTrees.js";

/** Describes vertices where the BVHs read them, so that interleaved ones need no packed copy. */
class InPlaceDescriber extends InputDescriber {
  protected override vertices(shape: Shape): VertexInput {
    const { positions, stride } = shape.vertices;
    const count = Math.ceil(positions.length / stride);
    return { format: Format.R32G32B32_FLOAT, address: this.addressOf(positions), stride: 4 * stride, count };
  }
}

/** The BVHs of picks as the BLASes of a CPU device. Nothing is copied. */
export class CpuBlases implements BlasStore {
  readonly device: CpuDevice;
  readonly blases = new Map<Shape, Blas>();
  revision: number = 0;
  private readonly observers: Observer<Shape>[];

  constructor(
    model: SceneModel,
    private readonly trees: ShapeTrees,
  ) {
    this.device = new CpuDevice({}, SahTrees.of(trees).scheduler);
    this.observers = [
      // At once, so that the device knows a TLAS to be stale when a pick has refitted one of its BVHs.
      trees.onChanged.add((shape) => this.adopt(shape)),
      model.onShapeReleased.add((shape) => this.release(shape)),
    ];
  }

  canBuild(shape: Shape): boolean {
    return shape.data.isReadable;
  }

  prepare(shapes: ReadonlySet<Shape>): void {
    for (const shape of shapes) SahTrees.of(this.trees).forBatch(shape);
  }

  addressOf(shape: Shape): Address {
    if (!this.blases.has(shape)) {
      this.blases.set(shape, { structure: this.device.createStructure(StructureType.BottomLevel), descs: [] });
      this.adopt(shape);
    }
    return this.blases.get(shape)!.structure.address;
  }

  keepOnly(shapes: ReadonlySet<Shape>): void {
    for (const shape of this.blases.keys()) if (!shapes.has(shape)) this.release(shape);
  }

  updateInstances(tlas: AccelerationStructure, descs: Uint32Array, indices: number[]): void {
    const named = Array.from(this.blases.values(), ({ structure }) => structure);
    this.device.updateInstances(tlas, descs, indices, named);
  }

  dispose(): void {
    for (const observer of this.observers) observer.remove(true);
    this.device.dispose();
  }

  private adopt(shape: Shape): void {
    const blas = this.blases.get(shape);
    const state = this.trees.byShape.get(shape);
    if (!blas || !state?.tree) return;
    if (blas.descs.length === 0) {
      const describer = new InPlaceDescriber(this.device);
      blas.descs = describer.describe(shape);
      describer.dispose();
    }
    const inputs = { type: StructureType.BottomLevel, flags: state.flags, geometryDescs: blas.descs };
    this.device.adopt(state.tree, inputs, blas.structure);
    this.revision++;
  }

  private release(shape: Shape): void {
    this.blases.get(shape)?.structure.dispose();
    this.blases.delete(shape);
  }
}
