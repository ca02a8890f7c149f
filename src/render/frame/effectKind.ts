import type { TechniqueLoader } from "./technique.js";

/** How the Inspector edits a setting. A slider's ends are what is useful, not what is allowed. */
export type Control =
  | { kind: "switch"; label: string }
  | { kind: "list"; label: string; choices: string[] }
  /** With `manual`, the setting may be null for automatic, and takes that value when it stops being so. */
  | { kind: "slider"; label: string; min: number; max: number; step: number; manual?: number };

/** One class of effect. */
export interface EffectKind {
  /** It labels the effect's switch, which heads its rows: the Inspector has no room for it in each. */
  title: string;
  /** By the name of the option and property, which is in users' files: never change one. With null it is only stored. */
  settings: Record<string, Control | null>;
  /** A bake has what it draws, so it rests while one is on. */
  isBakeable?: boolean;
  /** Effects with the same loader share what it loads. Null if the effect only manages others. */
  loadTechnique: TechniqueLoader | null;
}

export function slider(label: string, min: number, max: number, step: number, manual?: number): Control {
  return { kind: "slider", label, min, max, step, manual };
}

/** Those of the kind, between the two that every effect has. */
export function allSettings({ title, settings }: EffectKind): EffectKind["settings"] {
  const rayBudget = slider("Ray budget", 10_000, 32_000_000, 10_000);
  return { isEnabled: { kind: "switch", label: title }, ...settings, rayBudget };
}

/** An effect's settings, to read and write by name. */
export function settingsOf(effect: object): Record<string, unknown> {
  return effect as Record<string, unknown>;
}
