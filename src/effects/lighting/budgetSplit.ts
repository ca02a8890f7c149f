import type { RayTracedEffect } from "../../render/frame/effect.js";

/** Scales effects' own budgets down alike, so that together they stay within one. */
export class BudgetSplit {
  private scale: number = 1;

  /** For an effect that has its default. One that was loaded from a file has been scaled already. */
  add(effect: RayTracedEffect): void {
    effect.rayBudget = Math.max(1, effect.rayBudget * this.scale);
  }

  update(effects: readonly RayTracedEffect[], total: number): void {
    const unscaled = effects.reduce((sum, { rayBudget }) => sum + rayBudget / this.scale, 0);
    const scale = Math.min(1, total / unscaled);
    // Rounding must not keep changing the budgets, which would keep the picture from resting.
    if (!(scale > 0) || Math.abs(scale / this.scale - 1) < 0.01) return;
    for (const effect of effects) effect.rayBudget = Math.max(1, (effect.rayBudget * scale) / this.scale);
    this.scale = scale;
  }
}
