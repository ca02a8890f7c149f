import type { Scene } from "@babylonjs/core/scene.pure.js";
import { sleepAsync } from "../../../render/sleep.js";

/** A scene that has not changed for this long has come to rest. */
const REST_MILLISECONDS = 100;
/** It gives up after so many changes, if they are spread over this long. */
const MAX_CHANGES = 8;
const PATIENCE_MILLISECONDS = 5000;

/** A still shows one state of the scene. This tells when it must start again, and when that is of no use. */
export class SceneWatch {
  private state: string;
  private changeCount: number = 0;
  private firstChangeAt: number | null = null;
  private holdsAnimations: boolean = false;

  /** @param readState Brings the traced scene up to date, and returns what changes with it. */
  constructor(
    private readonly scene: Scene,
    private readonly readState: () => string,
  ) {
    this.state = readState();
  }

  /** Since the last call. */
  hasChanged(): boolean {
    const { state } = this;
    return state !== (this.state = this.readState());
  }

  /** After a change. It stops the scene's animations, and rejects if something else keeps changing it. */
  async whenAtRestAsync(): Promise<void> {
    const { scene } = this;
    this.firstChangeAt ??= performance.now();
    do {
      if (++this.changeCount > MAX_CHANGES && performance.now() - this.firstChangeAt > PATIENCE_MILLISECONDS) {
        throw new Error("The scene keeps changing: stop what moves or edits its meshes, materials, textures or lights");
      }
      if (scene.animationsEnabled && scene.animatables.length > 0) {
        this.holdsAnimations = true;
        scene.animationsEnabled = false;
      }
      await sleepAsync(REST_MILLISECONDS);
    } while (this.hasChanged());
  }

  dispose(): void {
    if (!this.holdsAnimations) return;
    this.scene.animationsEnabled = true;
    // They would otherwise leap over the pause.
    this.scene.resetLastAnimationTimeFrame();
  }
}
