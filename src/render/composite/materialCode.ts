import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { MaterialKind } from "../../babylon/material/kind.js";
import type { ShaderModule } from "../../shader/module.js";
import type { Language } from "../backend/backend.js";

/**
 * The kinds of material that can take effects. A "custom" one calls `rayTracedShadow`. A "lit" one is any other that has
 * Babylon's loop over the lights, but for a NodeMaterial with a PBR block, which is "pbr".
 */
export type Family = Exclude<MaterialKind, "sky" | "unknown"> | "lit";

/** One mesh's material in one render pass. */
export interface MaterialTarget {
  readonly mesh: AbstractMesh;
  readonly material: Material;
  readonly family: Family;
  readonly language: Language;
  /** By the slot that the shader has them in. */
  readonly lights: readonly Light[];
  /** False for a blended surface, or in a pass such as a mirror's: no signal describes the fragment. */
  readonly isOnScreen: boolean;
}

/**
 * What a technique adds to a fragment shader. All of it can read `rtPosition`, which is in the same space as
 * `vPositionW`, and `rtNormal`.
 */
export interface MaterialCode {
  /** Code that has a module is WGSL, and is translated for GLSL materials. Other code must be valid in both. */
  module?: ShaderModule;
  /** What the module leaves `extern`. Uniforms are declared as in Babylon's own shaders. */
  declarations?: string;
  /** Statements that run before the lights. */
  begin?: string;
  samplers?: readonly string[];
  uniforms?: readonly string[];
  /** Provides `rtSignal(layer, fallback)`: the view's signal at this fragment. */
  readsSignals?: boolean;
  /** Provides `rtFaceNormal`, and `rtHeight`: how far the smooth surface is above the triangle. */
  readsShape?: boolean;
  /** Provides the scene, for rays of its own. */
  tracesRays?: boolean;
  /** By slot, an expression that scales that light. */
  lightVisibility?: readonly (string | undefined)[];
  /** By slot, a vec3 expression for a light that may be tinted. `lightVisibility` is then its brightest channel. */
  lightColor?: readonly (string | undefined)[];
  /** By slot, a vec4 expression for a clustered container: see `clusterCode`. */
  clusterShares?: readonly (string | undefined)[];
  /** An expression that scales ambient, hemispheric and environment light. */
  occlusion?: string;
  /** A vec4 expression: the share of the environment's diffuse light that arrives, and in alpha of its reflected light. */
  environment?: string;
  /** A vec4 expression: the radiance of what hides the environment, and the share of the hemisphere that it fills. */
  blockers?: string;
  /** An expression that is 1 where the effect draws a catcher's shadows itself, and else 0. */
  drawsCatchers?: string;
  /** A vec4 expression: bounced irradiance over pi, and the share of the sky's light that arrives. `rtIllumination.x` scales it. */
  irradiance?: string;
  /** A vec4 expression: the scene's radiance in the traced lobe, and the share of that lobe which sees the sky. */
  radiance?: string;
}

/** An effect, as far as materials know it. */
export interface MaterialEffect {
  /** Its code may count on the order of these, and on where its signals start. */
  readonly layout: readonly unknown[];
  readonly firstLayer: number;
  /** What to add to one material's shader, or null if nothing. */
  materialCode(target: MaterialTarget): MaterialCode | null;
  /** Sets what `materialCode` declared for `target`, which stands for all that got the same code. It runs for every draw. */
  bindMaterial(effect: Effect, target: MaterialTarget, mesh: Mesh): void;
}

export function brightestOf(color: string): string {
  return `max(${color}.r, max(${color}.g, ${color}.b))`;
}

export const BY_SLOT = ["lightVisibility", "lightColor", "clusterShares"] as const;
const PARTS = ["declarations", "begin"] as const;

/** Joins several techniques' code. Factors multiply; of two replacements the later wins. */
export function mergeCode(codes: readonly MaterialCode[]): MaterialCode {
  const product = (a?: string, b?: string): string | undefined => (a && b ? `(${a}) * (${b})` : (a ?? b));
  return codes.reduce((a, b) => {
    const merged = { ...a, ...b, occlusion: product(a.occlusion, b.occlusion) };
    for (const part of PARTS) merged[part] = `${a[part] ?? ""}\n${b[part] ?? ""}`;
    for (const slots of BY_SLOT) {
      if (a[slots]) merged[slots] = a[slots].map((value, slot) => b[slots]?.[slot] ?? value);
    }
    for (const list of ["samplers", "uniforms"] as const) merged[list] = [...(a[list] ?? []), ...(b[list] ?? [])];
    for (const need of ["readsSignals", "readsShape", "tracesRays"] as const) merged[need] = a[need] || b[need];
    return merged;
  }, {});
}
