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
  /** By the name of the option and property. These names are in users' files: never change one. */
  settings: Record<string, Control | null>;
}

function slider(label: string, min: number, max: number, step: number, manual?: number): Control {
  return { kind: "slider", label, min, max, step, manual };
}

function kind(title: string, settings: EffectKind["settings"]): EffectKind {
  const rayBudget = slider("Ray budget", 10_000, 20_000_000, 10_000);
  return { title, settings: { isEnabled: { kind: "switch", label: title }, ...settings, rayBudget } };
}

/** The name of a class of effect. */
export type EffectName =
  | "RayTracedShadowGenerator"
  | "RayTracedAmbientOcclusion"
  | "RayTracedGlobalIllumination"
  | "RayTracedReflections"
  | "PathTracer";

/** What is stored and shown, by `getClassName()`. A setting with no control is only stored. */
export const effectKinds: Record<EffectName, EffectKind> = {
  RayTracedShadowGenerator: kind("Ray-traced shadows", {
    darkness: slider("Darkness", 0, 1, 0.01),
    radius: slider("Radius", 0, 1, 0.005, 0),
    samples: slider("Samples", 1, 64, 1),
  }),
  RayTracedAmbientOcclusion: kind("Ray-traced occlusion", {
    strength: slider("Strength", 0, 1, 0.01),
    radius: slider("Radius", 0, 20, 0.05, 1),
    samples: slider("Samples", 1, 64, 1),
  }),
  RayTracedGlobalIllumination: kind("Global illumination", {
    quality: { kind: "list", label: "Quality", choices: ["probes", "perPixel"] },
    intensity: slider("Intensity", 0, 4, 0.01),
    probeSpacing: slider("Probe spacing", 0.05, 20, 0.05, 1),
    bounds: null,
  }),
  RayTracedReflections: kind("Ray-traced reflections", { intensity: slider("Intensity", 0, 4, 0.01) }),
  PathTracer: kind("Path tracer", {
    maxBounces: slider("Bounces", 0, 64, 1),
    maxSamples: slider("Samples", 1, 16_384, 1),
  }),
};

/** An effect's settings, to read and write by name. */
export function settingsOf(effect: object): Record<string, unknown> {
  return effect as Record<string, unknown>;
}
