import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { ALL_CASTERS, type CasterSet } from "../../render/scene/casterSets.js";
import type { SceneTables } from "../../render/scene/sceneTables.js";

/** Keeps a camera's own rays to the meshes that its `layerMask` lets it draw. */
export class CameraLayers {
  private hidden = new Set<AbstractMesh>();
  private casters: CasterSet | null = null;

  get casterSet(): number {
    return this.casters?.index ?? ALL_CASTERS;
  }

  /** Call it before the tables are brought up to date. */
  update(scene: Scene, tables: SceneTables): void {
    const mask = (scene.activeCameras?.[0] ?? scene.activeCamera)?.layerMask ?? -1;
    const hidden = scene.meshes.filter(({ layerMask }) => (layerMask & mask) === 0);
    if (hidden.length === this.hidden.size && hidden.every((mesh) => this.hidden.has(mesh))) return;
    this.hidden = new Set(hidden);
    (this.casters ??= tables.createCasterSet((mesh) => !this.hidden.has(mesh))).invalidate();
  }

  dispose(): void {
    this.casters?.dispose();
  }
}
