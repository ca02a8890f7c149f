import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { RenderingManager } from "@babylonjs/core/Rendering/renderingManager.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { drawAroundPicture, interceptDraws, type DrawRole } from "../../babylon/sceneDraws.js";
import type { DrawRoles } from "./drawRoles.js";
import { Overlay } from "./overlay.js";

/** Draws a traced picture in one of Babylon's passes, among what rays do not see. */
export class Compositor {
  /** Whether such a pass is drawing now. */
  isDrawing: boolean = false;
  private readonly overlay: Overlay;
  private restore: (() => void) | null = null;

  constructor(
    private readonly scene: Scene,
    private readonly roles: DrawRoles,
  ) {
    this.overlay = new Overlay(scene);
  }

  prepareAsync(): Promise<void> {
    return this.overlay.prepareAsync();
  }

  /** Puts the picture into the manager's next draw. */
  showOnce(manager: RenderingManager, picture: BaseTexture, hasBackdrop: boolean = true): void {
    const roleOf = (subMesh: SubMesh, isBlended: boolean): DrawRole =>
      this.roles.roleOf(subMesh, isBlended, hasBackdrop);
    this.cancel();
    this.restore = interceptDraws(manager, (drawGroups) => {
      this.cancel();
      this.isDrawing = true;
      try {
        drawAroundPicture(this.scene, manager, roleOf, () => this.overlay.draw(picture), drawGroups);
      } finally {
        this.isDrawing = false;
      }
    });
  }

  /** For a draw that did not come. */
  cancel(): void {
    this.restore?.();
    this.restore = null;
  }

  dispose(): void {
    this.cancel();
    this.overlay.dispose();
  }
}
