// Where effects' code goes in a shader, whatever the material. What it then does to the light is in lightTerms.ts.
import { applyCatcherTerms, catcherDeclarations, catcherVectorsOf } from "./catcherTerms.js";
import { NOTE_FALLOFF } from "./clusterTerms.js";
import { CUSTOM_ANCHOR, CUSTOM_SIGNATURES } from "./customMaterials.js";
import { DIALECTS, type Dialect } from "./dialects.js";
import { applyLoopTerms, findLightLoops, normalInLoop, positionInLoop } from "./lightLoop.js";
import { addsLight, applyLightTerms, COATS, ifDefined } from "./lightTerms.js";
import type { Language } from "../backend/backend.js";
import type { Family, MaterialCode } from "./materialCode.js";
import { ShaderText } from "./shaderText.js";

/** All that decides what is added to a shader. */
export interface Variant {
  readonly family: Family;
  readonly language: Language;
  readonly code: MaterialCode;
  /** Its vertex shader may move it away from the triangles that rays see. */
  readonly isDisplaced: boolean;
  /** For a shader with nothing to spare: it adds no varying, and in a G-buffer declares no lights. */
  readonly isLean: boolean;
  /** Its shader is not one of those that effects know by heart, and may lack their named points and scene's uniforms. */
  readonly isGeneric?: boolean;
  /** For a catcher: the lights that it shows the shadows of. */
  readonly lightCount?: number;
  /** Present if it draws a G-buffer. A level of detail is approximate: rays see its master. */
  readonly surface?: { readonly isApproximate: boolean };
}

/** As in surface.wgsl. */
const enum SurfaceFlag {
  Present = 1,
  Translucent = 2,
  Approximate = 4,
}

const LIGHT_LOOP = "#include<lightFragment>";
const MAIN = /@fragment|@vertex|void\s+main\s*\(/;

/** A displaced PBR mesh needs it too, since its `vPositionW` may be set before it is moved. */
export function addsVarying({ family, code, isDisplaced, isLean, isGeneric }: Variant): boolean {
  if (family === "custom" || isLean) return false;
  return isGeneric ? isDisplaced && !!code.readsSignals : !!code.readsShape || isDisplaced;
}

/** The vec4 uniforms that are declared here. `rtMaterial` has its two scales of light, then its displaced sides. */
export function vectorsOf(variant: Variant): string[] {
  const { code, surface, isDisplaced } = variant;
  const needs = {
    rtSurfaceSize: surface,
    rtIllumination: code.irradiance,
    rtMaterial: addsLight(code) || (isDisplaced && code.readsShape),
  };
  return [...Object.entries(needs).flatMap(([name, isNeeded]) => (isNeeded ? name : [])), ...catcherVectorsOf(variant)];
}

function declarations(variant: Variant, dialect: Dialect): string {
  const { code } = variant;
  const vectors = vectorsOf(variant).map((name) => dialect.declare("uniform", "vec4", name));
  const { fragment, signals } = dialect.functions();
  const functions = [fragment, code.readsSignals ? signals : "", catcherDeclarations(variant)];
  return [...vectors, ...functions, code.declarations].join("\n");
}

/** Runs once `rtFromEye` is set. `both` is the product of the matrices, if the shader has it. */
function begin(variant: Variant, dialect: Dialect, view: string, projection: string, both?: string): string {
  const { code, isDisplaced } = variant;
  const fromEye = "vec4(rtFromEye, 0.0)";
  const projected = `${both ? `${both} * ${fromEye}` : `${projection} * (${view} * ${fromEye})`} + ${projection}[3]`;
  const clip = variant.isGeneric && addsVarying(variant) ? `${dialect.input}rtClip` : projected;
  const sides = `${dialect.uniforms}rtMaterial`;
  return [
    isDisplaced && code.readsShape ? `rtSide = ${sides}.w;\nif (${dialect.isFront}) { rtSide = ${sides}.z; }` : "",
    code.readsSignals ? `rtFindTexel(${clip}, ${view}, ${projection});` : "",
    code.begin,
  ].join("\n");
}

function writeSurface({ family, surface }: Variant, dialect: Dialect, view: string, projection: string): string {
  const depth = `rtCenterDepth(${view}, ${projection}, ${dialect.uniforms}rtSurfaceSize.xy)`;
  const flags = SurfaceFlag.Present | (surface!.isApproximate ? SurfaceFlag.Approximate : 0);
  const write = (roughness: string, more: number = 0): string =>
    `${NOTE_FALLOFF}\n${dialect.color} = rtPackSurface(${depth}, ${roughness}, ${flags | more}.0);`;
  const either = (condition: string, roughness: string): string =>
    `#if ${condition}\n${write(roughness, SurfaceFlag.Translucent)}\n#else\n${write(roughness)}\n#endif`;
  const coated = (condition: string, { lobes, normal }: (typeof COATS)["pbr"]): string =>
    `if (rtIsCoatTraced(${lobes})) { rtNormal = ${normal}; }\n${either(condition, `rtTracedRoughness(${lobes})`)}`;
  const translucent = "defined(SS_TRANSLUCENCY)";
  switch (family) {
    case "standard":
      return write(`pow(2.0 / (${dialect.glossiness} + 2.0), 0.25)`);
    case "pbr":
      return `#ifdef UNLIT\n${write("1.0")}\n#elif defined(CLEARCOAT)\n${coated(translucent, COATS.pbr)}\n#else\n${either(translucent, "roughness")}\n#endif`;
    case "openPbr":
      return coated("defined(REFRACTED_LIGHTS)", COATS.openPbr);
    default:
      return write("1.0");
  }
}

function dropLights(text: string): string {
  return text.replace(/#ifdef LIGHT\d+\b/g, "#ifdef RT_NEVER");
}

/**
 * The last lane carries Phong tessellation: interpolated, less the same product at the fragment, it is the smooth
 * surface's height above the triangle. Positions are taken from the eye so that their derivatives stay precise.
 */
function injectVertex(shader: ShaderText, { output, scene, declare, local }: Dialect): void {
  shader.find("worldPos");
  shader.insertBefore("#define CUSTOM_VERTEX_DEFINITIONS", declare("varying", "vec4", "rtShape"));
  shader.insertBefore(
    "#define CUSTOM_VERTEX_MAIN_END",
    `${local("vec3", "rtCorner", `worldPos.xyz - ${scene}vEyePosition.xyz`)}
#ifdef NORMAL
${output}rtShape = vec4(rtCorner, dot(rtCorner, ${output}vNormalW));
#else
${output}rtShape = vec4(rtCorner, 0.0);
#endif`,
  );
}

/** For a shader such as water's, which lights a fragment at the position that it had before it was moved. */
function injectClip(shader: ShaderText, { output, position, declare }: Dialect): void {
  shader.insertAt(shader.text.lastIndexOf("}"), `${output}rtClip = ${position};`);
  shader.insertAt(shader.text.search(MAIN), declare("varying", "vec4", "rtClip"));
}

/** A shader that has no lights may have no normals either. */
function normalOrFace(facing: string): string {
  return `#ifndef NORMAL\nrtNormal = vec3(0.0);\nrtReadFace(${facing});\nrtNormal = rtFaceNormal;\n#endif`;
}

function injectBuiltIn(shader: ShaderText, variant: Variant, dialect: Dialect): void {
  const { input, scene } = dialect;
  const { family, code, surface } = variant;
  const hasVarying = addsVarying(variant);
  const height = hasVarying
    ? `max(0.0, (${input}rtShape.w - dot(rtFromEye, ${input}vNormalW)) * sign(dot(rtNormal, ${input}vNormalW)))`
    : "rtGuessHeight()";
  const enter = `rtPosition = ${input}vPositionW;
rtNormal = normalW;
rtFromEye = ${hasVarying ? `${input}rtShape.xyz` : `rtPosition - ${scene}vEyePosition.xyz`};
${family === "catcher" ? normalOrFace(`${scene}vEyePosition.w`) : ""}
${code.readsShape ? `rtReadFace(${scene}vEyePosition.w);\n#ifdef NORMAL\nrtHeight = ${height};\n#endif` : ""}
${begin(variant, dialect, `${scene}view`, `${scene}projection`, `${scene}viewProjection`)}\n`;
  const at =
    family === "catcher"
      ? (findLightLoops(shader.text)[0] ?? shader.find(LIGHT_LOOP))
      : shader.find("#define CUSTOM_FRAGMENT_BEFORE_LIGHTS");
  if (at < 0) return;
  const start = "#define CUSTOM_FRAGMENT_RAY_TRACED";
  shader.insertAt(at, start);
  if (surface) {
    // The compiler would drop the lights too, but only after reading them.
    shader.text = shader.text.slice(0, at) + dropLights(shader.text.slice(at));
    const write = writeSurface(variant, dialect, `${scene}view`, `${scene}projection`);
    // Such a shader has other outputs. It is compiled with the rest of the mesh's, but never draws a surface.
    shader.insertAtPoint("MAIN_END", `#ifndef ORDER_INDEPENDENT_TRANSPARENCY\n${write}\n#endif`);
  }
  const apply = (): string =>
    family === "catcher" ? applyCatcherTerms(shader, variant, dialect) : applyLightTerms(shader, variant, dialect);
  shader.insertBefore(start, enter + (surface ? "" : apply()));
  const varying = hasVarying ? dialect.declare("varying", "vec4", "rtShape") : "";
  shader.insertAtPoint("DEFINITIONS", varying + declarations(variant, dialect));
}

function matricesOf({ uniforms }: Dialect): [view: string, projection: string] {
  return [`${uniforms}rtViewMatrix`, `${uniforms}rtProjectionMatrix`];
}

/** With uniforms for the camera, since a generic shader may have none. */
function genericDeclarations(variant: Variant, dialect: Dialect): string {
  const { declare } = dialect;
  return `#define DISABLE_UNIFORMITY_ANALYSIS
${declare("uniform", "vec4", "rtEye")}${declare("uniform", "mat4", "rtViewMatrix")}
${declare("uniform", "mat4", "rtProjectionMatrix")}${addsVarying(variant) ? declare("varying", "vec4", "rtClip") : ""}
${declarations(variant, dialect)}`;
}

function enterGeneric(variant: Variant, dialect: Dialect, position: string, normal: string): string {
  const { uniforms } = dialect;
  return `rtPosition = ${position};
rtNormal = normalize(${normal});
rtFromEye = rtPosition - ${uniforms}rtEye.xyz;
${variant.code.readsShape ? `rtReadFace(${uniforms}rtEye.w); rtHeight = rtGuessHeight();` : ""}
${begin(variant, dialect, ...matricesOf(dialect))}\n`;
}

/** At the end of `main`. A fragment that never came to its lights is no receiver. */
function writeGenericSurface(shader: ShaderText, variant: Variant, dialect: Dialect): void {
  const write = writeSurface(variant, dialect, ...matricesOf(dialect));
  const unlit = `if (dot(rtNormal, rtNormal) == 0.0) { ${dialect.color} = vec4(0.0); }`;
  shader.insertAt(shader.text.lastIndexOf("}"), `${write}\n${unlit}`);
}

function injectCustom(shader: ShaderText, variant: Variant, dialect: Dialect): void {
  const { lightVisibility = [], occlusion = "1.0" } = variant.code;
  const signatures = CUSTOM_SIGNATURES[variant.language];
  const cases = lightVisibility.map((factor, slot) => (factor ? `if (light == ${slot}) { return ${factor}; }\n` : ""));
  if (shader.find(CUSTOM_ANCHOR) < 0) return;
  if (variant.surface) writeGenericSurface(shader, variant, dialect);
  shader.insertBefore(
    CUSTOM_ANCHOR,
    `${genericDeclarations(variant, dialect)}
${dialect.procedure("rtEnter")} {
  if (dot(rtNormal, rtNormal) > 0.0) { return; }
  ${enterGeneric(variant, dialect, "position", "normal")}
}
${signatures.shadow} {\nrtEnter(position, normal);\n${cases.join("")}return 1.0;\n}
${signatures.occlusion} {\nrtEnter(position, normal);\nreturn ${occlusion};\n}`,
  );
}

/** For any shader that has Babylon's loop over the lights. Each loop is edited apart, with the text up to the next. */
function injectAtLoops(shader: ShaderText, variant: Variant, dialect: Dialect): void {
  const starts = findLightLoops(shader.text);
  const position = positionInLoop(shader.text);
  if (starts.length === 0 || !position) return void shader.find(LIGHT_LOOP);
  const normal = (value: string): string => `rtNormal = ${value};`;
  const enter = `${ifDefined("defined(NORMAL)", normal(normalInLoop(shader.text)), normal("normalW"))}
${enterGeneric(variant, dialect, position, "rtNormal")}`;
  const loops = starts.map((start, i) => {
    const loop = shader.part(start, starts[i + 1]);
    if (variant.surface) loop.text = dropLights(loop.text);
    const before = variant.surface ? "" : applyLoopTerms(loop, variant, dialect);
    loop.insertAt(0, enter + before);
    return loop.text;
  });
  shader.text = shader.text.slice(0, starts[0]) + loops.join("");
  if (variant.surface) writeGenericSurface(shader, variant, dialect);
  shader.insertAt(shader.text.search(MAIN), genericDeclarations(variant, dialect));
}

/** Edits one stage of a shader, whose includes have been expanded. If an anchor is missing, it is left as it was. */
export function inject(stage: string, source: string, variant: Variant, onMissing: (anchor: string) => void): string {
  const missing: string[] = [];
  // Babylon hides WGSL's own `saturate` behind one that takes no vectors.
  const shader = new ShaderText(source.replace("fn saturate(", "fn rtUnusedSaturate("), (one) => missing.push(one));
  const dialect = DIALECTS[variant.language];
  const injectFragment = variant.family === "custom" ? injectCustom : variant.isGeneric ? injectAtLoops : injectBuiltIn;
  if (stage === "fragment") injectFragment(shader, variant, dialect);
  else if (addsVarying(variant)) (variant.isGeneric ? injectClip : injectVertex)(shader, dialect);
  if (missing.length === 0) return variant.surface && variant.isLean ? dropLights(shader.text) : shader.text;
  onMissing(missing[0]);
  return source;
}
