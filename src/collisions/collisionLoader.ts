import { hasCollisionCoordinator, hasMeshBuilder, listenToObstacles } from "../babylon/collisionUse.js";
import type { Dependent, PickingCore } from "../picking/pickingCore.js";
import type { SceneCollisions } from "./sceneCollisions.js";

/** Until the code has loaded Babylon's own runs, with the same results, so only `whenReadyAsync` reports a failure. */
function ignore(): void {}

/** Loads the code of collisions when a mesh first has `checkCollisions`, and that of decals if the app can make any. */
export class CollisionLoader implements Dependent {
  private collisions: SceneCollisions | null = null;
  private loading: Promise<void> | null = null;
  private readonly stopListening: () => void;

  constructor(private readonly core: PickingCore) {
    this.stopListening = listenToObstacles(core.scene, (mesh) => {
      if (this.collisions) this.collisions.obstacles.touch(mesh);
      else if (!this.loading) this.loadAsync().catch(ignore);
    });
    if (core.scene.meshes.some((mesh) => mesh.checkCollisions)) this.loadAsync().catch(ignore);
    this.loadDecalsAsync().catch(ignore);
  }

  /** If the app can collide at all, it loads even though no mesh does yet: one may before the next `await`. */
  async prepareAsync(): Promise<void> {
    await Promise.all([hasCollisionCoordinator() ? this.loadAsync() : this.loading, this.loadDecalsAsync()]);
    await this.collisions?.prepareAsync();
  }

  dispose(): void {
    this.stopListening();
    this.collisions?.dispose();
    this.collisions = null;
  }

  private loadAsync(): Promise<void> {
    return (this.loading ??= import("./sceneCollisions.js").then(
      ({ SceneCollisions }) => {
        if (!this.core.isDisposed) this.collisions = new SceneCollisions(this.core);
      },
      (error) => {
        this.loading = null;
        throw error;
      },
    ));
  }

  private async loadDecalsAsync(): Promise<void> {
    if (!hasMeshBuilder()) return;
    const { hookDecals } = await import("./decalHooks.js");
    if (!this.core.isDisposed) hookDecals();
  }
}
