import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { Picker } from "./picker.js";

/** What a spatial query runs on: the object that `scene.enableRayTracing()` returns. */
export interface QueryScene {
  /** The scene whose meshes the query meets. */
  readonly scene: Scene;
  /** @internal */
  readonly picker: Picker;
  /** @internal */
  checkAlive(): void;
}
