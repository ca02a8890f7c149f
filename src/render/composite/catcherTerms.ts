// What effects do to a shadow catcher. It is unlit, and darkens by one number: the share of the light that is lost.
import { Module } from "../../shader/glsl/module.js";
import { link, sourceOf } from "../../shader/module.js";
import type { Language } from "../backend/backend.js";
import catcherWgsl from "./catcher.wgsl";
import { catcherVectors, lightVectors, SKY_VECTORS } from "./catcherWeights.js";
import type { Dialect } from "./dialects.js";
import type { Variant } from "./injection.js";
import { forEachLight, ifDefined, lines } from "./lightTerms.js";
import type { MaterialCode } from "./materialCode.js";
import type { ShaderText } from "./shaderText.js";

/** Where each shader has finished with its lights, and the variable that has its shadow there. */
const SHADOW_ONLY = { end: "#define CUSTOM_FRAGMENT_BEFORE_LIGHT_COMPOSITION", shadow: "shadow" };
const BACKGROUND = { end: "#ifndef BACKMAT_SHADOWONLY", shadow: "globalShadow" };
const USE_SHADOW = "#ifndef SHADOWINUSE\n#define SHADOWINUSE\n#endif";

const functions: Partial<Record<Language, string>> = { wgsl: sourceOf(link(catcherWgsl)) };

/** Whether it shows the sky's shadow, and so must weigh its sources of light against each other. */
export function weighsSources({ family, code }: Variant): boolean {
  return family === "catcher" && !!(code.occlusion ?? code.irradiance ?? code.environment);
}

export function catcherDeclarations(variant: Variant): string {
  if (!weighsSources(variant)) return "";
  return (functions[variant.language] ??= new Module(functions.wgsl!, "rtCatcher_", true).translate(functions.wgsl!));
}

export function catcherVectorsOf(variant: Variant): string[] {
  return weighsSources(variant) ? catcherVectors(variant.lightCount!) : [];
}

function luminance(color: string): string {
  return `dot(${color}, vec3(0.2126, 0.7152, 0.0722))`;
}

/** The share of a light that arrives, if it is traced. A catcher's shadow has no tint of its own. */
function shareOf({ lightColor, lightVisibility }: MaterialCode, slot: number): string | undefined {
  const color = lightColor?.[slot];
  return color ? luminance(color) : lightVisibility?.[slot];
}

/** As a shadow map would have it: the mean of the shadows that its lights have. */
function meanShadow(shader: ShaderText, code: MaterialCode): void {
  forEachLight(shader, (slot, at) => {
    const factor = shareOf(code, slot);
    if (!factor) return;
    const count = `#ifndef SHADOW${slot}\nglobalShadow += 1.0; shadowLightCount += 1.0;\n#endif`;
    const darken = `globalShadow -= shadow * (1.0 - ${factor});`;
    shader.insertBefore("aggShadow+=shadow;", lines(USE_SHADOW, count, darken), at);
  });
}

/** The shadow of the first light that has one. */
function firstShadow(code: MaterialCode): string {
  const slot = code.lightVisibility?.findIndex(Boolean) ?? -1;
  if (slot < 0) return "";
  const darken = `shadow *= ${shareOf(code, slot)};`;
  return slot === 0 ? darken : ifDefined("!defined(SHADOW0)", darken);
}

/** Defines `rtLost` and `rtTotal`. The environment's own shadow knows better than the probes what arrives of it. */
function sumSources({ code, lightCount }: Variant, { local, variable, uniforms }: Dialect): string {
  const weigh = (name: string, vectors: readonly string[], rest: string): string =>
    `${name}(${vectors.map((vector) => uniforms + vector).join(", ")}, ${rest})`;
  const [environment, hemispheres] = SKY_VECTORS.map((vectors) => weigh("rtSkyWeight", vectors, "rtNormal"));
  const open = code.irradiance ? `(${code.irradiance}).a` : "1.0";
  const sources = [
    [environment, `rtOcclusion * ${code.environment ? luminance(`(${code.environment}).rgb`) : "rtOpen"}`],
    // Where there is no light at all, it still shows occlusion.
    [`${hemispheres} + 1e-9`, "rtOcclusion * rtOpen"],
    ...Array.from({ length: lightCount! }, (_, slot) => [
      weigh("rtLightWeight", lightVectors(slot), "rtPosition, rtNormal"),
      `rtMapped${slot} * ${shareOf(code, slot) ?? "1.0"}`,
    ]),
  ];
  return lines(
    local("float", "rtOcclusion", code.occlusion ?? "1.0"),
    local("float", "rtOpen", open),
    ...["rtLost", "rtTotal", "rtWeight"].map((name) => variable("float", name, "0.0")),
    ...sources.map(
      ([weight, share]) =>
        `rtWeight = ${weight};\nrtTotal += rtWeight;\nrtLost += rtWeight * clamp(1.0 - ${share}, 0.0, 1.0);`,
    ),
  );
}

/** Keeps what each light's shadow map gives. Returns the statements that must come before the lights. */
function keepShadowMaps(shader: ShaderText, lightCount: number, { variable }: Dialect): string {
  forEachLight(shader, (slot, at) => {
    if (slot < lightCount) shader.insertBefore("aggShadow+=shadow;", `rtMapped${slot} = shadow;`, at);
  });
  return Array.from({ length: lightCount }, (_, slot) => variable("float", `rtMapped${slot}`, "1.0")).join("");
}

/** Edits a catcher's shadow, and returns the statements that must come before its lights. */
export function applyCatcherTerms(shader: ShaderText, variant: Variant, dialect: Dialect): string {
  const { code } = variant;
  const kind = shader.text.includes(BACKGROUND.end) ? BACKGROUND : SHADOW_ONLY;
  const { end, shadow } = kind;
  let before = "";
  if (weighsSources(variant)) {
    before = keepShadowMaps(shader, variant.lightCount!, dialect);
    shader.insertBefore(end, lines(USE_SHADOW, sumSources(variant, dialect), `${shadow} = 1.0 - rtLost / rtTotal;`));
  } else if (kind === BACKGROUND) meanShadow(shader, code);
  else shader.insertBefore(end, firstShadow(code));
  if (code.drawsCatchers) shader.insertBefore(end, `${shadow} = mix(${shadow}, 1.0, ${code.drawsCatchers});`);
  return before;
}
