// What effects' values do to the light in each family of materials. The statements are both WGSL and GLSL.
import type { Dialect } from "./dialects.js";
import type { Variant } from "./injection.js";
import type { MaterialCode } from "./materialCode.js";
import type { ShaderText } from "./shaderText.js";

/** Scales what is left of ambient, hemispheric and environment light. */
const AMBIENT = "rtAmbientShare";

function lines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}

function ifDefined(condition: string, code: string): string {
  return `#if ${condition}\n${code}\n#endif`;
}

/** Calls `edit` for each of the shader's light slots, with the place where its code starts. */
function forEachLight(shader: ShaderText, edit: (slot: number, at: number) => void): void {
  const anchor = (slot: number): string => `#define CUSTOM_LIGHT${slot}_COLOR`;
  if (!shader.text.includes("#ifdef LIGHT0") || shader.find(anchor(0)) < 0) return;
  for (let slot = 0; shader.text.includes(anchor(slot)); slot++) edit(slot, shader.text.indexOf(anchor(slot)));
}

/** Defines `rtShare<slot>`, the factor for one light. */
function declareShare(code: MaterialCode, slot: number, { local }: Dialect): string {
  const name = `rtShare${slot}`;
  const direct = local("float", name, code.lightVisibility?.[slot] ?? "1.0");
  return `#ifdef HEMILIGHT${slot}\n${local("float", name, AMBIENT)}#else\n${direct}#endif\n`;
}

/** Standard and PBR materials scale each light's terms by `shadow`, which a shadow map may have set. */
function scaleLights(shader: ShaderText, code: MaterialCode, dialect: Dialect): void {
  forEachLight(shader, (slot, at) => {
    shader.insertBefore("aggShadow+=shadow;", `${declareShare(code, slot, dialect)}shadow *= rtShare${slot};`, at);
  });
}

function standard(shader: ShaderText, code: MaterialCode, dialect: Dialect): void {
  scaleLights(shader, code, dialect);
  // This material adds light in gamma space, so bounced light is added as it would be in linear space.
  const gamma = (linear: string): string => `pow(max(${linear}, vec3(0.0)), vec3(1.0 / 2.2))`;
  const bounced = `diffuseBase = ${gamma("pow(max(diffuseBase, vec3(0.0)), vec3(2.2)) + rtIrradiance.rgb * rtIrradiance.a * rtOcclusion")};`;
  shader.insertBefore("aggShadow=aggShadow/numLights;", lines(code.irradiance && bounced));
  if (!code.occlusion && !code.irradiance && !code.radiance) return;
  shader.replaceAll(`+${dialect.uniforms}vAmbientColor`, `+${dialect.uniforms}vAmbientColor*${AMBIENT}`);
  const at = shader.find("#ifdef REFLECTIONFRESNEL", shader.find("#define CUSTOM_FRAGMENT_BEFORE_LIGHTS"));
  const reflected = `mix(reflectionColor.rgb * rtOcclusion, ${gamma("rtRadiance.rgb")}, rtRadiance.a)`;
  shader.insertAt(at, `#ifndef REFLECTIONMAP_SKYBOX\nreflectionColor = vec4(${reflected}, reflectionColor.a);\n#endif`);
}

/** Traced light, weighed as the material weighs the environment's. A clear coat shares the base's reflection. */
function pbrTracedLight({ local }: Dialect): string {
  return lines(
    "#if defined(ENVIRONMENTBRDF) && defined(MS_BRDF_ENERGY_CONSERVATION)",
    local("vec3", "rtSpecular", "colorSpecularEnvironmentReflectance * coloredEnergyConservationFactor"),
    local("vec3", "rtReflected", "baseSpecularEnvironmentReflectance * baseSpecularEnergyConservationFactor"),
    "#else",
    local("vec3", "rtSpecular", "colorSpecularEnvironmentReflectance"),
    local("vec3", "rtReflected", "baseSpecularEnvironmentReflectance"),
    "#endif",
    "finalDiffuse += rtRadiance.rgb * rtRadiance.a * rtSpecular;",
    "finalDiffuse += rtIrradiance.rgb * rtIrradiance.a * rtOcclusion * surfaceAlbedo * aoOut.ambientOcclusionColor",
    ifDefined("!defined(LEGACY_SPECULAR_ENERGY_CONSERVATION)", "* max(vec3(1.0) - rtReflected, vec3(0.0))"),
    ifDefined("defined(CLEARCOAT)", "* clearcoatOut.conservationFactor"),
    "* vec3(1.0);",
    ifDefined(
      "defined(CLEARCOAT)",
      "finalDiffuse += rtRadiance.rgb * rtRadiance.a * (1.0 - clearcoatOut.conservationFactor);",
    ),
  );
}

function pbr(shader: ShaderText, code: MaterialCode, dialect: Dialect): void {
  scaleLights(shader, code, dialect);
  if (!code.occlusion && !code.irradiance && !code.radiance) return;
  const environment = lines(
    `finalIrradiance *= ${AMBIENT};`,
    "finalRadianceScaled *= rtSpecularOcclusion(rtOcclusion, NdotV, roughness) * (1.0 - rtRadiance.a);",
    ifDefined(
      "defined(CLEARCOAT)",
      "clearcoatOut.finalClearCoatRadianceScaled *= rtSpecularOcclusion(rtOcclusion, NdotV, clearcoatOut.clearCoatRoughness) * (1.0 - rtRadiance.a);",
    ),
    ifDefined("defined(SHEEN) && defined(ENVIRONMENTBRDF)", `sheenOut.finalSheenRadianceScaled *= ${AMBIENT};`),
  );
  const lit = lines(
    ifDefined("defined(REFLECTION) && !defined(REFLECTIONMAP_SKYBOX)", environment),
    `finalAmbient *= ${AMBIENT};`,
    (code.irradiance || code.radiance) && pbrTracedLight(dialect),
  );
  shader.insertAtPoint("BEFORE_FINALCOLORCOMPOSITION", ifDefined("!defined(UNLIT)", lit));
}

/** It has no `shadow`, so each light's colours are scaled instead. */
function openPbr(shader: ShaderText, code: MaterialCode, dialect: Dialect): void {
  forEachLight(shader, (slot, at) => {
    const share = `rtShare${slot}`;
    const color = `=light${slot}.vLightDiffuse;`;
    shader.insertAt(shader.text.lastIndexOf(`#ifdef LIGHT${slot}`, at), declareShare(code, slot, dialect));
    shader.replaceAll(color, `=light${slot}.vLightDiffuse*vec4(vec3(${share}),1.0);`);
    for (const other of [`light${slot}.vLightSpecular.rgb`, `light${slot}.vLightGround`]) {
      shader.replaceAll(other, `(${other}*${share})`);
    }
  });
  if (!code.occlusion && !code.irradiance && !code.radiance) return;
  const specular = "rtSpecularOcclusion(rtOcclusion, baseGeoInfo.NdotV, specular_roughness) * (1.0 - rtRadiance.a)";
  shader.insertAtPoint(
    "BEFORE_IBLLAYERCOMPOSITION",
    `slab_diffuse_ibl *= ${AMBIENT}; slab_glossy_ibl *= ${specular}; slab_metal_ibl *= ${specular};
slab_coat_ibl *= rtSpecularOcclusion(rtOcclusion, coatGeoInfo.NdotV, coat_roughness);`,
  );
  const dielectric = "computeDielectricIblFresnel(baseDielectricReflectance, baseGeoInfo.environmentBrdf)";
  const metal = "computeConductorIblFresnel(baseConductorReflectance, baseGeoInfo.environmentBrdf)";
  const diffuse = `base_color.rgb * ambient_occlusion * (1.0 - base_metalness) * (1.0 - surface_translucency_weight) * (1.0 - ${dielectric})`;
  shader.insertAtPoint(
    "BEFORE_FINALCOLORCOMPOSITION",
    lines(
      code.irradiance && `material_surface_ibl += rtIrradiance.rgb * rtIrradiance.a * rtOcclusion * ${diffuse};`,
      code.radiance &&
        `material_surface_ibl += rtRadiance.rgb * rtRadiance.a * mix(${dielectric} * specular_color, ${metal}, base_metalness);`,
    ),
  );
}

/** It is unlit, and darkens by the mean of its lights' shadows. */
function background(shader: ShaderText, code: MaterialCode): void {
  forEachLight(shader, (slot, at) => {
    const factor = code.lightVisibility?.[slot];
    if (!factor) return;
    const count = `#ifndef SHADOW${slot}\nglobalShadow += 1.0; shadowLightCount += 1.0;\n#endif`;
    const use = "#ifndef SHADOWINUSE\n#define SHADOWINUSE\n#endif";
    shader.insertBefore("aggShadow+=shadow;", lines(use, count, `globalShadow -= shadow * (1.0 - ${factor});`), at);
  });
}

const APPLIERS = { standard, pbr, openPbr, background };

/** Edits the shader's lighting, and returns the statements that must come before it. */
export function applyLightTerms(shader: ShaderText, { family, code }: Variant, dialect: Dialect): string {
  const { local } = dialect;
  APPLIERS[family as keyof typeof APPLIERS](shader, code, dialect);
  return [
    local("float", "rtOcclusion", code.occlusion ?? "1.0"),
    local("vec4", "rtIrradiance", code.irradiance ?? "vec4(0.0)"),
    local("vec4", "rtRadiance", code.radiance ?? "vec4(0.0)"),
    local("float", AMBIENT, "rtOcclusion * (1.0 - rtIrradiance.a)"),
  ].join("");
}
