import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";

export type Language = "wgsl" | "glsl";

/** Materials that share a shader. "custom" is a NodeMaterial or a ShaderMaterial that calls `rayTracedShadow`. */
export type Family = "standard" | "pbr" | "openPbr" | "background" | "custom";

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
  /** Functions and variables. Textures and uniforms are declared as in Babylon's own shaders. */
  declarations?: string;
  /** Statements that run before the lights. */
  begin?: string;
  samplers?: readonly string[];
  uniforms?: readonly string[];
  /** Provides `rtSignal(layer, fallback)`: the view's signal at this fragment. */
  readsSignals?: boolean;
  /** Provides `rtFaceNormal`, and `rtHeight`: how far the smooth surface is above the triangle. */
  readsShape?: boolean;
  /** Provides the back end's `inlineCode`. */
  tracesRays?: boolean;
  /** By slot, an expression that scales that light. */
  lightVisibility?: readonly (string | undefined)[];
  /** An expression that scales ambient, hemispheric and environment light. */
  occlusion?: string;
  /** A vec4 expression: linear irradiance over pi, and how far it replaces hemispheric and environment light. */
  irradiance?: string;
  /** A vec4 expression: linear radiance before the Fresnel term, and how far it replaces the environment's. */
  radiance?: string;
}

const PARTS = ["declarations", "begin"] as const;

/** Joins several techniques' code. Factors multiply; of two replacements the later wins. */
export function mergeCode(codes: readonly MaterialCode[]): MaterialCode {
  const product = (a?: string, b?: string): string | undefined => (a && b ? `(${a}) * (${b})` : (a ?? b));
  return codes.reduce((a, b) => {
    const merged = { ...a, ...b, occlusion: product(a.occlusion, b.occlusion) };
    for (const part of PARTS) merged[part] = `${a[part] ?? ""}\n${b[part] ?? ""}`;
    for (const list of ["samplers", "uniforms"] as const) merged[list] = [...(a[list] ?? []), ...(b[list] ?? [])];
    for (const need of ["readsSignals", "readsShape", "tracesRays"] as const) merged[need] = a[need] || b[need];
    return merged;
  }, {});
}
