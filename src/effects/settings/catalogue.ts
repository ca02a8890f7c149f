/** How the Inspector edits a setting. A slider's ends are what is useful, not what is allowed. */
export type Control =
  | { kind: "switch"; label: string }
  | { kind: "list"; label: string; choices: string[] }
  /** With `manual`, the setting may be null for automatic, and takes that value when it stops being so. */
  | { kind: "slider"; label: string; min: number; max: number; step: number; manual?: number };

/** One class of effect. */
export interface EffectKind {
  title: string;
  /** By the name of the option and property. These names are in users' files: never change one. */
  settings: Record<string, Control | null>;
}

function slider(label: string, min: number, max: number, step: number, manual?: number): Control {
  return { kind: "slider", label, min, max, step, manual };
}

function kind(title: string, settings: EffectKind["settings"]): EffectKind {
  const rayBudget = slider("ray budget", 10_000, 20_000_000, 10_000);
  return { title, settings: { isEnabled: { kind: "switch", label: "enabled" }, ...settings, rayBudget } };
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
  RayTracedShadowGenerator: kind("Traced shadows", {
    darkness: slider("darkness", 0, 1, 0.01),
    radius: slider("radius", 0, 1, 0.005, 0),
    samples: slider("samples", 1, 64, 1),
  }),
  RayTracedAmbientOcclusion: kind("Traced occlusion", {
    strength: slider("strength", 0, 1, 0.01),
    radius: slider("radius", 0, 20, 0.05, 1),
    samples: slider("samples", 1, 64, 1),
  }),
  RayTracedGlobalIllumination: kind("Global illumination", {
    quality: { kind: "list", label: "quality", choices: ["probes", "perPixel"] },
    intensity: slider("intensity", 0, 4, 0.01),
    probeSpacing: slider("probe spacing", 0.05, 20, 0.05, 1),
    bounds: null,
  }),
  RayTracedReflections: kind("Traced reflections", { intensity: slider("intensity", 0, 4, 0.01) }),
  PathTracer: kind("Path tracer", {
    maxBounces: slider("bounces", 0, 64, 1),
    maxSamples: slider("samples", 1, 16_384, 1),
  }),
};

/** An effect's settings, to read and write by name. */
export function settingsOf(effect: object): Record<string, unknown> {
  return effect as Record<string, unknown>;
}
