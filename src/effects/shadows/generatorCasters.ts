import { ALL_CASTERS, type CasterSet } from "../../render/scene/casterSets.js";
import type { SceneTables } from "../../render/scene/sceneTables.js";
import type { RayTracedShadowGenerator } from "./shadowGenerator.js";

/** Keeps a caster set for each generator whose casters have been edited. */
export class GeneratorCasters {
  private readonly sets = new Map<RayTracedShadowGenerator, { set: CasterSet; version: number }>();

  /** For `rtTraceShadow`. */
  indexOf(generator: RayTracedShadowGenerator): number {
    return this.sets.get(generator)?.set.index ?? ALL_CASTERS;
  }

  update(generators: readonly RayTracedShadowGenerator[], tables: SceneTables): void {
    const { sets } = this;
    for (const [generator, { set }] of sets) {
      if (!generators.includes(generator) && sets.delete(generator)) set.dispose();
    }
    for (const generator of generators) {
      const { casterVersion: version } = generator;
      if (version === (sets.get(generator)?.version ?? 0)) continue;
      const set = sets.get(generator)?.set ?? tables.createCasterSet((mesh) => generator.isShadowCaster(mesh));
      set.invalidate();
      sets.set(generator, { set, version });
    }
  }

  dispose(): void {
    for (const { set } of this.sets.values()) set.dispose();
  }
}
