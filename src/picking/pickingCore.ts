import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { ISceneComponent } from "@babylonjs/core/sceneComponent.js";
import { fail } from "../dxr/errors.js";
import { addComponent, findComponent, removeComponent } from "../babylon/internals.js";
import { SceneModel } from "../scene/sceneModel.js";
import { ShapeTrees } from "../accel/shapeTrees.js";
import { Picker } from "../queries/picker.js";
import type { CastOptions } from "../queries/query.js";
import { takeOverPicks } from "./scenePicks.js";

export const NAME = "RayTracedPicking";

/** What must go when ray tracing does, and what `whenReadyAsync` also waits for. */
export interface Dependent {
  dispose(): void;
  whenReadyAsync?(): Promise<void>;
}

/** A scene's picking state. It is apart from the public classes because a scene can have one of each. */
export class PickingCore implements ISceneComponent {
  readonly name = NAME;
  readonly model: SceneModel;
  readonly trees: ShapeTrees;
  readonly picker: Picker;
  readonly dependents = new Set<Dependent>();
  pickOptions: CastOptions = {};
  isDisposed: boolean = false;
  private readonly restorePicks: () => void;

  private constructor(readonly scene: Scene) {
    if (scene.isDisposed) fail("scene", "has been disposed");
    this.model = new SceneModel(scene);
    this.trees = new ShapeTrees(this.model);
    const picker = (this.picker = new Picker(this.model, this.trees));
    this.model.intersects = picker.intersects.bind(picker);
    this.restorePicks = takeOverPicks(this);
    addComponent(scene, this);
  }

  static of(scene: Scene): PickingCore {
    return (findComponent(scene, NAME) as PickingCore | null) ?? new PickingCore(scene);
  }

  /** Picks are hooked at construction, since they can come before the scene registers components. */
  register(): void {}

  /** Nothing here is on the GPU. */
  rebuild(): void {}

  dispose(): void {
    if (this.isDisposed) return;
    // The latest first, since it may rest on an earlier one.
    for (const dependent of [...this.dependents].reverse()) dependent.dispose();
    this.isDisposed = true;
    this.restorePicks();
    this.model.dispose();
    this.picker.pickTree.dispose();
    this.trees.dispose();
    removeComponent(this.scene, this);
  }
}
