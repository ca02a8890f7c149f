import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { MaterialCode, MaterialEffect, MaterialTarget } from "../composite/materialCode.js";
import type { RayTracedEffect } from "./effect.js";
import type { GraphDraw } from "./graphPasses.js";
import type { EffectRunner } from "./runner.js";
import type { View } from "../gbuffer/view.js";

/** Imports a technique's code. It rejects, saying why, on an engine where the technique cannot run. */
export type TechniqueLoader = (runner: EffectRunner) => Promise<Technique>;

/** How all of a scene's effects of one kind are drawn. It is made anew after a loss of the device. */
export abstract class Technique<E extends RayTracedEffect = RayTracedEffect> implements MaterialEffect {
  /** Those that are enabled: never none. */
  effects: readonly E[] = [];
  /** Where its layers start in each view's signals. */
  firstLayer: number = 0;

  /** False if it can do without normal maps and roughness in the G-buffer, which is then much quicker to draw. */
  readonly readsMaterials: boolean = true;
  /** Whether its rays shade what they hit, which needs vertex attributes, textures, emitters and the sky. */
  readonly shadesHits: boolean = false;

  /** The part of `cellBudgets` that it takes in a moving view. */
  readonly movingPart: number = 1;

  constructor(protected readonly runner: EffectRunner) {}

  /** Layers of four channels. With none it needs no G-buffer. */
  abstract get layerCount(): number;

  /** What the meaning of its layers depends on. Materials' old shaders stay right while this is only added to. */
  get layout(): unknown[] {
    return this.effects.flatMap((effect) => [effect, effect.group]);
  }

  /** For each grid that it traces, the most cells that its ray budget affords. */
  get cellBudgets(): number[] {
    return [];
  }

  /** The frames of samples that a still picture needs. */
  get stillSamples(): number {
    return 1;
  }

  /** False while its signals would change by themselves. */
  get isSettled(): boolean {
    return true;
  }

  /** Changes with all that its signals depend on, but for the effects' settings and the scene's tables. */
  get state(): string {
    return "";
  }

  /** Compiles ahead what the first frame will need. */
  abstract prepareAsync(): Promise<unknown>;

  abstract materialCode(target: MaterialTarget): MaterialCode | null;

  /** Whether the mesh must be in the G-buffer. */
  receives(_mesh: AbstractMesh): boolean {
    return this.layerCount > 0;
  }

  /** Once a frame, before the scene's structures and tables are brought up to date. */
  beforeUpdate(): void {}

  /** Once a frame, after the scene's structures are current and before anything is drawn. */
  beginFrame(): void {}

  /** False makes a frame graph's screenshot wait. */
  isReadyForScreenshot(_draw: GraphDraw): boolean {
    return true;
  }

  /** Just before a frame graph's renderer task draws. */
  beforeGraphDraw(_draw: GraphDraw): void {}

  /** Fills its layers with `view.dispatch`, once the view's G-buffer is drawn. */
  render(_view: View): void {}

  bindMaterial(_effect: Effect, _target: MaterialTarget, _mesh: Mesh): void {}

  dispose(): void {}
}
