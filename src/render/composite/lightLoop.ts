// Babylon's loop over the lights, the include `lightFragment`, in a shader that may have no named points.
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { catcherLightsOf } from "../../babylon/material/catcher.js";
import { kindOf } from "../../babylon/material/kind.js";
import type { ShaderRequest } from "../../babylon/materialShaders.js";
import { nodeLightsOf, pbrBlockOf } from "../../babylon/nodeBlocks.js";
import { CUSTOM_ANCHOR, customLights } from "./customMaterials.js";
import type { Dialect } from "./dialects.js";
import type { Variant } from "./injection.js";
import { applyLightTerms, ifDefined } from "./lightTerms.js";
import type { Family } from "./materialCode.js";
import type { ShaderText } from "./shaderText.js";

/** How a light's code starts, as opposed to its declarations. */
const LIGHT_START = /#ifdef LIGHT(\d+)\s+#if defined\(SHADOWONLY\)/g;
const POSITION = /computePointAndSpotPreLightingInfo\(light\d+\.vLightData,viewDirectionW,normalW,(.*?)\);/;

/** Where each loop starts. A shader may have several, for its defines to choose from. */
export function findLightLoops(text: string): number[] {
  return [...text.matchAll(LIGHT_START)].filter(([, slot]) => slot === "0").map(({ index }) => index);
}

/** The line after the last light's code. */
function findLoopEnd(text: string): number {
  const start = [...text.matchAll(LIGHT_START)].at(-1)!.index;
  let depth = 0;
  for (const { 0: directive, index } of text.slice(start).matchAll(/#if|#endif.*/g)) {
    depth += directive === "#if" ? 1 : -1;
    if (depth === 0) return start + index + directive.length;
  }
  return -1;
}

/** The expression that the loop has for the fragment's position. NodeMaterials put their own in. */
export function positionInLoop(text: string): string | undefined {
  return POSITION.exec(text)?.[1];
}

/** TriPlanarMaterial's `normalW` may point anywhere, even into the surface. */
export function normalInLoop(text: string): string {
  return /normalW(?:: vec3f)?=(tangentSpace\[2\]|fragmentInputs\.tangentSpace2);/.exec(text)?.[1] ?? "normalW";
}

/** Edits a loop and what follows it, and returns the statements that must come before it. */
export function applyLoopTerms(loop: ShaderText, variant: Variant, dialect: Dialect): string {
  const { uniforms } = dialect;
  if (variant.family === "lit") {
    const bounced = `diffuseBase = rtAddInLinearSpace(diffuseBase, rtBounce * ${uniforms}rtMaterial.y);`;
    // Without a light, its lighting may have been turned off.
    if (variant.code.irradiance) loop.insertAt(findLoopEnd(loop.text), ifDefined("defined(LIGHT0)", bounced));
    return applyLightTerms(loop, variant, dialect);
  }
  // A NodeMaterial's PBR block is made of PBRMaterial's includes, without its named points and its `reflectionColor`.
  const composition = /(vec4|var) finalColor\b/;
  loop.text = loop.text.replace(composition, "\n#define CUSTOM_FRAGMENT_BEFORE_FINALCOLORCOMPOSITION\n$&");
  const before = applyLightTerms(loop, variant, dialect);
  loop.text = loop.text.replaceAll(`* ${uniforms}vReflectionColor;`, ";");
  return before;
}

/**
 * The family of a NodeMaterial, a ShaderMaterial or one of an unknown class, by a shader that it asks for. Most sources
 * load later, but only a shader that has the loop needs its lights' defines.
 * @param known What its other shaders have shown.
 */
export function genericFamilyOf(
  material: Material,
  { name, options }: ShaderRequest,
  known: Family | null,
): Family | null {
  const { fragmentSource = "" } = name as { fragmentSource?: string };
  if (!("attachedBlocks" in material)) return /#define LIGHT0\b/.test(options.defines) ? "lit" : known;
  // It may have been built again without its RayTracedShadowBlock.
  if (!fragmentSource.includes(CUSTOM_ANCHOR)) customLights.delete(material);
  if (!fragmentSource.includes("#include<lightFragment>") && findLightLoops(fragmentSource).length === 0) return null;
  return pbrBlockOf(material) ? "pbr" : "lit";
}

/** By the slot that the material's shader has them in. */
export function lightsOf(material: Material, mesh: AbstractMesh, { options }: ShaderRequest): readonly Light[] {
  if (kindOf(material) === "catcher") return catcherLightsOf(material, mesh);
  const all = mesh.lightSources.slice(0, options.indexParameters.maxSimultaneousLights);
  return customLights.get(material) ?? nodeLightsOf(material, all);
}
