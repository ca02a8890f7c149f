import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { drawsTriangles } from "../../babylon/material/faces.js";
import { brightestOf, type MaterialCode, type MaterialTarget } from "../../render/composite/materialCode.js";
import inlineShadows from "./inlineShadows.wgsl";
import { estimatePixels } from "./screenCoverage.js";

/** For each fragment and soft light. */
const MAX_RAYS = 12;
/** Of a light's rays in a frame. The rest are the G-buffer's, which cost less and are denoised. */
const INLINE_SHARE = 1 / 4;
/** Leaves room for the number of rays in the same float. */
const MAX_DARKNESS = 1 - 2 ** -16;

export const NOTE_TRANSLUCENCY =
  "#if defined(SS_TRANSLUCENCY) || defined(REFRACTED_LIGHTS)\nrtIsTranslucent = true;\n#endif";

/** The rays that a fragment takes for a noisy light, if it can afford so many. */
export function raysWithin(affordable: number): number {
  return Math.min(Math.max(Math.floor(affordable), 1), MAX_RAYS);
}

/** One light's shadow as of this frame. */
export interface InlineShadow {
  readonly generator: { readonly darkness: number; readonly rayBudget: number };
  /** In the scene's light table; -1 if it has no shadow now. */
  readonly lightId: number;
  /** 0 for a hard shadow. */
  readonly radius: number;
  readonly casterSet: number;
}

/** Where Babylon's standard or glTF falloff gives a lamp no light, it needs no ray. The physical one never ends. */
function noteFalloff({ family, lights }: MaterialTarget): string[] {
  if (family !== "standard" && family !== "pbr") return [];
  const endless = lights.flatMap((_, slot) => [`IESLIGHTTEXTURE${slot}`, `LIGHT_FALLOFF_PHYSICAL${slot}`]);
  const condition = ["USEPHYSICALLIGHTFALLOFF", ...endless].map((name) => `!defined(${name})`).join(" && ");
  return [`#if ${condition}`, "rtDoLampsEnd = true;", "#endif"];
}

/** For a fragment that no signal describes. `channels` has an index into the shadows, or -1, for each light slot. */
export function inlineCode(channels: readonly number[], target: MaterialTarget, hasTint: boolean): MaterialCode {
  const used = [...new Set(channels)].filter((channel) => channel >= 0);
  const uniforms = ["rtShadowOrigin", ...used.map((channel) => `rtShadow${channel}`)];
  // A line is too thin to show a penumbra's grain.
  const maxRays = drawsTriangles(target.material, target.mesh) ? MAX_RAYS : 1;
  const colors = channels.map((channel) => (channel < 0 ? undefined : `rtShadowValues[${used.indexOf(channel)}]`));
  return {
    tracesRays: true,
    readsShape: true,
    uniforms,
    module: inlineShadows,
    declarations: [
      `const RT_INLINE_COUNT = ${used.length}u;`,
      ...uniforms.map((name) => `uniform ${name}: vec4f;`),
    ].join("\n"),
    begin: [
      ...used.map((channel, i) => `rtShadowLights[${i}] = uniforms.rtShadow${channel};`),
      NOTE_TRANSLUCENCY,
      ...noteFalloff(target),
      `rtShadowFragment(uniforms.rtShadowOrigin.xyz, vec2u(fragmentInputs.position.xy), ${maxRays}u);`,
    ].join("\n"),
    lightVisibility: colors.map((color) => color && (hasTint ? brightestOf(color) : `${color}.x`)),
    lightColor: hasTint ? colors : undefined,
  };
}

/** Shares each light's budget out among the fragments that trace their own rays. */
export class InlineBudget {
  private pixels: number = 0;
  private lastPixels: number = 0;

  beginFrame(): void {
    this.lastPixels = this.pixels;
    this.pixels = 0;
  }

  /** Counts a draw. Returns the rays that each of its fragments gets for one of a budget. `share` is the governor's. */
  count(mesh: Mesh, share: number): number {
    if (drawsTriangles(mesh.material, mesh)) this.pixels += estimatePixels(mesh);
    return (share * INLINE_SHARE) / Math.max(this.pixels, this.lastPixels, 1);
  }

  /** Counts a draw, and sets its lights. */
  bind(effect: Effect, mesh: Mesh, shadows: readonly InlineShadow[], share: number): void {
    const raysPerBudget = this.count(mesh, share);
    shadows.forEach(({ lightId, radius, casterSet, generator }, channel) => {
      const soft = raysWithin(generator.rayBudget * raysPerBudget);
      const rays = lightId < 0 ? 0 : radius > 0 ? soft : 1;
      const darkness = Math.min(generator.darkness, MAX_DARKNESS);
      effect.setFloat4(`rtShadow${channel}`, lightId, radius, casterSet, rays + darkness);
    });
  }
}
