// What effects' values do to the light in each family of materials. The statements are both WGSL and GLSL.
// Babylon's own terms for the sky are only ever scaled by the share that arrives, so where nothing blocks, the picture
// is Babylon's. Bounced and reflected light is added beside them, through the same factors.
import { scaleCluster } from "./clusterTerms.js";
import type { Dialect } from "./dialects.js";
import type { Variant } from "./injection.js";
import type { MaterialCode } from "./materialCode.js";
import type { ShaderText } from "./shaderText.js";

/** The normal, roughness and weight of each family's clear coat, and the roughness of what is under it. */
export const COATS = {
  pbr: {
    normal: "clearcoatOut.clearCoatNormalW",
    roughness: "clearcoatOut.clearCoatRoughness",
    lobes: "vec3(roughness, clearcoatOut.clearCoatRoughness, clearcoatOut.clearCoatIntensity)",
  },
  openPbr: {
    normal: "coatNormalW",
    roughness: "coat_roughness",
    lobes: "vec3(specular_roughness, coat_roughness, coat_weight)",
  },
};

export function lines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}

export function ifDefined(condition: string, code: string, otherwise?: string): string {
  return lines(`#if ${condition}`, code, otherwise && `#else\n${otherwise}`, "#endif");
}

function changesAmbient({ occlusion, environment, irradiance, radiance }: MaterialCode): boolean {
  return !!(occlusion ?? environment ?? irradiance ?? radiance);
}

/** Whether effects bring light of their own, and do not only take the sky's away. */
export function addsLight({ irradiance, radiance, blockers }: MaterialCode): boolean {
  return !!(irradiance ?? radiance ?? blockers);
}

/** Calls `edit` for each of the shader's light slots, with the place where its code starts. */
export function forEachLight(shader: ShaderText, edit: (slot: number, at: number) => void): void {
  const anchor = (slot: number): string => `#define CUSTOM_LIGHT${slot}_COLOR`;
  if (!shader.text.includes("#ifdef LIGHT0") || shader.find(anchor(0)) < 0) return;
  for (let slot = 0; shader.text.includes(anchor(slot)); slot++) edit(slot, shader.text.indexOf(anchor(slot)));
}

/** Defines `rtVisibility<slot>`, the factor for one light. */
function declareVisibility(code: MaterialCode, slot: number, { local }: Dialect): string {
  const declare = (value: string): string => local("float", `rtVisibility${slot}`, value);
  return ifDefined(`defined(HEMILIGHT${slot})`, declare("rtSky"), declare(code.lightVisibility?.[slot] ?? "1.0"));
}

/** A vec3 whose brightest channel is 1, if that light may be tinted. */
function tintOf(code: MaterialCode, slot: number): string | undefined {
  const color = code.lightColor?.[slot];
  return color && `(${color} / max(rtVisibility${slot}, 1e-6))`;
}

function applyTint(code: MaterialCode, slot: number, { local }: Dialect): string | undefined {
  const tint = tintOf(code, slot);
  if (!tint) return undefined;
  const name = `rtTint${slot}`;
  return lines(
    ifDefined(
      "defined(PBR)",
      local("vec3", name, tint),
      local("vec3", name, `pow(max(${tint}, vec3(1e-9)), vec3(1.0 / 2.2))`),
    ),
    `info.diffuse *= ${name};`,
    ifDefined("defined(SPECULARTERM)", `info.specular *= ${name};`),
    ifDefined("defined(PBR) && defined(CLEARCOAT)", `info.clearCoat *= vec4(${name}, 1.0);`),
    ifDefined("defined(PBR) && defined(SHEEN)", `info.sheen *= ${name};`),
    ifDefined("defined(PBR) && defined(SS_TRANSLUCENCY)", `info.diffuseTransmission *= ${name};`),
  );
}

/** Standard and PBR materials scale each light's terms by `shadow`, which a shadow map may have set. */
function scaleLights(shader: ShaderText, code: MaterialCode, dialect: Dialect): void {
  forEachLight(shader, (slot, at) => {
    const scale = lines(
      declareVisibility(code, slot, dialect),
      `shadow *= rtVisibility${slot};`,
      applyTint(code, slot, dialect),
    );
    shader.insertBefore("aggShadow+=shadow;", scaleCluster(code, slot, dialect) ?? scale, at);
  });
}

/**
 * Defines a vec4 for one specular lobe: the light that the scene sends into it, and in alpha the share of the
 * environment's that is left. `lobes` tells which lobe was traced; the other takes its result as far as they are alike.
 */
function declareLobe(
  name: string,
  cosine: string,
  roughness: string,
  lobes: string,
  code: MaterialCode,
  { local }: Dialect,
): string {
  const occluded = code.occlusion ? ` * rtSpecularOcclusion(rtOcclusion, ${cosine}, ${roughness})` : "";
  const likeness = `rtLobeLikeness(${roughness}, ${lobes})`;
  const open = code.environment ? `mix(rtSkyShadow.g, rtSkyShadow.a, ${likeness})` : "rtOpenShare(rtIrradiance)";
  const bounced = `rtUntracedLobe(rtIrradiance, ${open})`;
  const untraced = `${code.blockers ? `rtWithBlockers(${bounced}, rtBlockers, ${roughness}, ${likeness})` : bounced}${occluded}`;
  const traced = code.environment ? `rtShadowedLobe(rtRadiance, rtSkyShadow.a, ${lobes})` : "rtRadiance";
  return local("vec4", name, code.radiance ? `mix(${untraced}, ${traced}, ${likeness})` : untraced);
}

/** Bounced light counts as the environment's if the material has one, and else as a hemispheric light's. */
function declareBounce({ local, uniforms }: Dialect): string {
  const declare = (lane: string): string => local("vec3", "rtIncoming", `rtBounce * ${uniforms}rtMaterial.${lane}`);
  return ifDefined("defined(REFLECTION)", declare("x"), declare("y"));
}

function standard(shader: ShaderText, code: MaterialCode, dialect: Dialect): void {
  const { uniforms } = dialect;
  scaleLights(shader, code, dialect);
  if (!changesAmbient(code)) return;
  const bounced = `diffuseBase = rtAddInLinearSpace(diffuseBase, rtBounce * ${uniforms}rtMaterial.y);`;
  shader.insertBefore("aggShadow=aggShadow/numLights;", lines(code.irradiance && bounced));
  shader.replaceAll(`+${uniforms}vAmbientColor`, `+${uniforms}vAmbientColor*rtSky`);
  const at = shader.find("#ifdef REFLECTIONFRESNEL", shader.find("#define CUSTOM_FRAGMENT_BEFORE_LIGHTS"));
  // Without traced reflections it is a picture that the author chose, which global illumination leaves alone.
  const level = `pow(max(${uniforms}vReflectionInfos.x, 1e-10), 2.2)`;
  const replace = (open: string, light?: string): string => {
    const left = `reflectionColor.rgb * rtToGamma(${open})`;
    return light ? `rtAddInLinearSpace(${left}, ${light} * ${level})` : left;
  };
  const blocked = code.blockers && "rtBlockers.rgb * (1.0 - rtSkyShadow.a)";
  const reflected = code.radiance
    ? replace("rtRadiance.a", "rtRadiance.rgb")
    : `${code.environment ? replace("rtSkyShadow.a", blocked) : "reflectionColor.rgb"} * rtOcclusion`;
  shader.insertAt(
    at,
    ifDefined("!defined(REFLECTIONMAP_SKYBOX)", `reflectionColor = vec4(${reflected}, reflectionColor.a);`),
  );
}

const HAS_ENERGY_FACTOR = "defined(ENVIRONMENTBRDF) && defined(MS_BRDF_ENERGY_CONSERVATION)";
const IS_LAYERED = "!defined(LEGACY_SPECULAR_ENERGY_CONSERVATION)";

/** The factors of pbrBlockFinalLitComponents, which Babylon compiles only into a material with an environment. */
function pbrAddedLight(dialect: Dialect): string {
  const { local, variable, uniforms } = dialect;
  const sheen = "getSheenReflectanceFromBRDFLookup(sheenOut.sheenColor, getBRDFLookup(NdotV, sheenOut.sheenRoughness))";
  const coatBrdf = "getBRDFLookup(rtCoatCosine, clearcoatOut.clearCoatRoughness)";
  const coat = `getReflectanceFromBRDFLookup(vec3(${uniforms}vClearCoatRefractionParams.x), ${coatBrdf})`;
  return lines(
    declareBounce(dialect),
    variable("vec3", "rtDiffuse", "surfaceAlbedo"),
    variable("vec3", "rtSpecular", `rtBase.rgb * ${uniforms}rtMaterial.x * colorSpecularEnvironmentReflectance`),
    variable("vec3", "rtBaseEnergy", "baseSpecularEnvironmentReflectance"),
    ifDefined(
      HAS_ENERGY_FACTOR,
      "rtBaseEnergy *= baseSpecularEnergyConservationFactor;\nrtSpecular *= coloredEnergyConservationFactor;",
    ),
    ifDefined(
      `${IS_LAYERED} && (defined(METALLICWORKFLOW) || defined(SPECULAR_GLOSSINESS_ENERGY_CONSERVATION))`,
      "rtDiffuse *= max(vec3(1.0) - rtBaseEnergy, vec3(0.0));",
    ),
    ifDefined(`${IS_LAYERED} && defined(SS_REFRACTION)`, "rtDiffuse *= subSurfaceOut.refractionOpacity;"),
    // What arrives at the front stands in for what arrives at the back.
    ifDefined(
      "defined(SS_TRANSLUCENCY)",
      "rtDiffuse *= vec3(1.0 - subSurfaceOut.translucencyIntensity) + subSurfaceOut.transmittance;",
    ),
    "rtDiffuse *= aoOut.ambientOcclusionColor;",
    ifDefined(
      "defined(SHEEN) && defined(ENVIRONMENTBRDF)",
      lines(
        `rtDiffuse += ${sheen};`,
        ifDefined("defined(SHEEN_ALBEDOSCALING)", "rtSpecular *= sheenOut.sheenAlbedoScaling;"),
      ),
    ),
    ifDefined(
      "defined(CLEARCOAT)",
      lines(
        "rtDiffuse *= clearcoatOut.conservationFactor;",
        ifDefined("defined(CLEARCOAT_TINT)", "rtDiffuse *= clearcoatOut.absorption;"),
        ifDefined(
          "defined(ENVIRONMENTBRDF)",
          local("vec3", "rtCoatEnergy", `${coat} * clearcoatOut.clearCoatIntensity`),
          local("vec3", "rtCoatEnergy", "vec3(1.0 - clearcoatOut.conservationFactor)"),
        ),
        `rtSpecular += rtCoat.rgb * ${uniforms}rtMaterial.x * rtCoatEnergy;`,
      ),
    ),
    ifDefined(
      "defined(REFLECTION)",
      `finalAmbient += (rtIncoming * rtDiffuse + rtSpecular) * ${uniforms}vReflectionColor;`,
      "finalAmbient += rtIncoming * rtDiffuse + rtSpecular;",
    ),
  );
}

function pbr(shader: ShaderText, code: MaterialCode, dialect: Dialect): void {
  scaleLights(shader, code, dialect);
  if (!changesAmbient(code)) return;
  const { lobes, normal, roughness } = COATS.pbr;
  const environment = lines(
    "finalIrradiance *= rtEnvironmentShare;\nfinalRadianceScaled *= rtBase.a;",
    ifDefined("defined(CLEARCOAT)", "clearcoatOut.finalClearCoatRadianceScaled *= rtCoat.a;"),
    ifDefined("defined(SHEEN) && defined(ENVIRONMENTBRDF)", "sheenOut.finalSheenRadianceScaled *= rtEnvironmentShare;"),
  );
  const scale = lines(
    ifDefined(
      "defined(CLEARCOAT)",
      dialect.local("float", "rtCoatCosine", `abs(dot(${normal}, viewDirectionW)) + 1e-7`) +
        declareLobe("rtCoat", "rtCoatCosine", roughness, lobes, code, dialect) +
        declareLobe("rtBase", "NdotV", "roughness", lobes, code, dialect),
      declareLobe("rtBase", "NdotV", "roughness", "vec3(roughness, 1.0, 0.0)", code, dialect),
    ),
    ifDefined("defined(REFLECTION) && !defined(REFLECTIONMAP_SKYBOX)", environment),
  );
  // Before a blended surface's reflections add to its alpha.
  const overAlpha = shader.find("luminanceOverAlpha");
  if (overAlpha >= 0) shader.insertAt(shader.text.lastIndexOf("#ifdef ALPHABLEND", overAlpha), scale);
  const lit = lines("finalAmbient *= rtSky;", addsLight(code) && pbrAddedLight(dialect));
  shader.insertAtPoint(
    "BEFORE_FINALCOLORCOMPOSITION",
    ifDefined("!defined(UNLIT) && !defined(REFLECTIONMAP_SKYBOX)", lit),
  );
}

/** The layers of openpbrEnvironmentLighting in brief, for a material that has no environment. */
function openPbrAddedLight({ local, uniforms }: Dialect): string {
  const dielectric = "computeDielectricIblFresnel(baseDielectricReflectance, baseGeoInfo.environmentBrdf)";
  const metal = "computeConductorIblFresnel(baseConductorReflectance, baseGeoInfo.environmentBrdf)";
  const coat = "computeDielectricIblFresnel(coatReflectance, coatGeoInfo.environmentBrdf)";
  const diffuse = `base_color.rgb * ambient_occlusion * (1.0 - base_metalness) * (1.0 - surface_translucency_weight) * (1.0 - ${dielectric})`;
  const specular = `${uniforms}rtMaterial.x * mix(${dielectric} * specular_color, ${metal}, base_metalness)`;
  return lines(
    local(
      "vec3",
      "rtUnderCoat",
      `(rtIncoming * ${diffuse} + rtBase.rgb * ${specular}) * mix(vec3(1.0), coat_color, coat_weight)`,
    ),
    `material_surface_ibl += mix(rtUnderCoat, rtCoat.rgb * ${uniforms}rtMaterial.x, ${coat} * sign(coat_weight));`,
  );
}

/** It has no `shadow`, so each light's colours are scaled instead. */
function openPbr(shader: ShaderText, code: MaterialCode, dialect: Dialect): void {
  forEachLight(shader, (slot, at) => {
    const visibility = code.lightColor?.[slot] ?? `rtVisibility${slot}`;
    const color = `=light${slot}.vLightDiffuse;`;
    shader.insertAt(shader.text.lastIndexOf(`#ifdef LIGHT${slot}`, at), declareVisibility(code, slot, dialect));
    shader.replaceAll(color, `=light${slot}.vLightDiffuse*vec4(vec3(${visibility}),1.0);`);
    for (const other of [`light${slot}.vLightSpecular.rgb`, `light${slot}.vLightGround`]) {
      shader.replaceAll(other, `(${other}*${visibility})`);
    }
  });
  if (!changesAmbient(code)) return;
  const { lobes, roughness } = COATS.openPbr;
  const declarations = lines(
    declareLobe("rtBase", "baseGeoInfo.NdotV", "specular_roughness", lobes, code, dialect),
    declareLobe("rtCoat", "coatGeoInfo.NdotV", roughness, lobes, code, dialect),
    addsLight(code) && declareBounce(dialect),
  );
  const slab = (name: string, share: string, added: string): string =>
    `slab_${name}_ibl = slab_${name}_ibl * ${share}${addsLight(code) ? ` + ${added}` : ""};`;
  const scale = `${dialect.uniforms}rtMaterial.x`;
  const slabs = lines(
    declarations,
    slab("diffuse", "rtEnvironmentShare", "rtIncoming"),
    slab("glossy", "rtBase.a", `rtBase.rgb * ${scale}`),
    slab("metal", "rtBase.a", `rtBase.rgb * ${scale} * conductorIblFresnel`),
    slab("coat", "rtCoat.a", `rtCoat.rgb * ${scale}`),
    ifDefined("defined(FUZZ) && defined(FUZZENVIRONMENTBRDF)", slab("fuzz", "rtEnvironmentShare", "rtIncoming")),
    // With a background, what is seen through it has been lit already.
    ifDefined(
      "defined(SCATTERING) && defined(REFRACTED_ENVIRONMENT) && !defined(REFRACTED_BACKGROUND)",
      slab("translucent_base", "rtEnvironmentShare", "rtIncoming * volumeParams.multi_scatter_color"),
    ),
  );
  shader.insertAtPoint("BEFORE_IBLLAYERCOMPOSITION", slabs);
  if (!addsLight(code)) return;
  const added = lines(declarations, openPbrAddedLight(dialect));
  shader.insertAtPoint(
    "BEFORE_FINALCOLORCOMPOSITION",
    ifDefined("!defined(REFLECTION) && defined(ENVIRONMENTBRDF)", added),
  );
}

const APPLIERS = { standard, pbr, openPbr, lit: scaleLights };

/** Edits the shader's lighting, and returns the statements that must come before it. */
export function applyLightTerms(shader: ShaderText, { family, code }: Variant, dialect: Dialect): string {
  const { local, uniforms } = dialect;
  APPLIERS[family as keyof typeof APPLIERS](shader, code, dialect);
  const intensity = code.irradiance ? `${uniforms}rtIllumination.x` : "1.0";
  const arriving = `max(rtIrradiance.a, 0.0) * ${intensity}`;
  return lines(
    local("float", "rtOcclusion", code.occlusion ?? "1.0"),
    local("vec4", "rtIrradiance", code.irradiance ?? "vec4(0.0, 0.0, 0.0, 1.0)"),
    code.radiance && local("vec4", "rtRadiance", `max(${code.radiance}, vec4(0.0))`),
    local("vec3", "rtBounce", `rtIrradiance.rgb * rtOcclusion * ${intensity}`),
    // Occlusion darkens a StandardMaterial in gamma space, as its ambient texture and shadow maps do.
    local(
      "float",
      "rtSky",
      `rtOcclusion * ${(family === "standard" || family === "lit") && code.irradiance ? `rtToGamma(${arriving})` : arriving}`,
    ),
    // Shadows by direction take the place of global illumination's one share, so that the sky counts once.
    code.environment && local("vec4", "rtSkyShadow", code.environment),
    code.blockers && local("vec4", "rtBlockers", code.blockers),
    local(
      "vec3",
      "rtEnvironmentShare",
      code.environment ? `rtSkyShadow.rgb * rtOcclusion * ${intensity}` : "vec3(rtSky)",
    ),
  );
}
