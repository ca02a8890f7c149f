import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { ALL_CASTERS, type CasterSet } from "../../render/scene/casterSets.js";
import type { SceneTables } from "../../render/scene/sceneTables.js";

interface Layer {
  hidden: Set<AbstractMesh>;
  casters?: CasterSet;
}

/** Keeps a camera's own rays to the meshes that its `layerMask` lets it draw. */
export class CameraLayers {
  private readonly byMask = new Map<number, Layer>();

  constructor(
    private readonly scene: Scene,
    private readonly tables: SceneTables,
  ) {}

  casterSetOf(mask: number): number {
    return this.byMask.get(mask)?.casters?.index ?? ALL_CASTERS;
  }

  /** Call it with every mask in use, before the tables are brought up to date. */
  update(masks: readonly number[]): void {
    for (const [mask, { casters }] of this.byMask) {
      if (masks.includes(mask)) continue;
      casters?.dispose();
      this.byMask.delete(mask);
    }
    for (const mask of new Set(masks)) {
      const layer = this.byMask.get(mask) ?? { hidden: new Set() };
      this.byMask.set(mask, layer);
      const hidden = this.scene.meshes.filter(({ layerMask }) => (layerMask & mask) === 0);
      if (hidden.length === layer.hidden.size && hidden.every((mesh) => layer.hidden.has(mesh))) continue;
      layer.hidden = new Set(hidden);
      (layer.casters ??= this.tables.createCasterSet((mesh) => !layer.hidden.has(mesh))).invalidate();
    }
  }

  dispose(): void {
    this.update([]);
  }
}
