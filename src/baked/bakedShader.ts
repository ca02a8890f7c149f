// What a bake adds to Babylon's shaders. The statements are written in GLSL, and a few replacements make them WGSL.
// `U_` comes before the name of a uniform, and `V_` before that of a varying.
import type { MaterialKind } from "../babylon/material/kind.js";

/** The bits of a variant. */
export enum Feature {
  Lightmap = 1,
  Probes = 2,
  Instances = 4,
  TwoSided = 8,
  Directions = 16,
  PerVertex = 32,
  OcclusionOnly = 64,
  /** Its reflection shows the room already. */
  OwnReflection = 128,
}

/** Texels in a row of a table. */
export const TABLE_WIDTH = 4096;
export const BAKE_DEFINE = "#define BAKED_LIGHTING";
export const UNIFORMS = ["bakeDraw", "bakeRecord"];
export const SAMPLERS = ["bakeLight", "bakeDirections", "bakeUvs", "bakeRecords"];

function ifDefined(names: string, code: string, otherwise: string = ""): string {
  return `\n#if ${names.replace(/\w+/g, "defined($&)")}\n${code}\n#else\n${otherwise}\n#endif\n`;
}

const when = (condition: unknown, code: string): string => (condition ? code : "");
const toGamma = (color: string): string => `pow(max(${color},vec3(1e-9)),vec3(.4545))`;
/** Adds linear light to a colour in gamma space. A light of negative intensity keeps what it takes away. */
const addLinear = (color: string, light: string): string =>
  `min(${color},vec3(0.))+${toGamma(`pow(max(${color},vec3(1e-9)),vec3(2.2))+${light}`)}`;

function toWgsl(code: string, isVertex: boolean): string {
  return code
    .replace(/uniform highp sampler2DArray (\w+)/g, "var $1:texture_2d_array<f32>;\nvar $1Sampler:sampler")
    .replace(/uniform highp sampler2D (\w+)/g, "var $1:texture_2d<f32>")
    .replace(/vec4 (\w+)\[6]/g, "$1:array<vec4f, 6>")
    .replace(/vec4 (\w+);/g, "$1:vec4f;")
    .replace(/\b(vec\d|float|int) /g, "var ")
    .replace(/textureLod\((\w+),vec3\((.*?),(\w+)\)/g, "textureSampleLevel($1,$1Sampler,$2,int($3)")
    .replace(/texelFetch/g, "textureLoad")
    .replace(/ivec2/g, "vec2i")
    .replace(/gl_(Vertex|Instance)ID/g, (_, name) => `int(vertexInputs.${name.toLowerCase()}Index)`)
    .replace(/\b(int|float)\(/g, ([letter]) => `${letter}32(`)
    .replace(/gl_FrontF/g, "V_frontF")
    .replace(/\bU_/g, "uniforms.")
    .replace(/\bV_/g, isVertex ? "vertexOutputs." : "fragmentInputs.");
}

/**
 * The declarations of a stage, and the statements that find its light. In the fragment they set `bake`, which is a
 * texel of `BakeData.light`, scaled.
 *
 * A record is an ambient cube, or else a place's scale and offset, and then its page, the offset of its back and two
 * negative numbers. `bakeDraw` has the first of the geometry's uvs, the scale of light, and whether facing is reversed.
 */
function lookUp(features: number, isVertex: boolean): [declarations: string, statements: string] {
  const hasLightmap = features & Feature.Lightmap;
  const isPerVertex = features & Feature.PerVertex;
  const fetch = (table: string, index: string): string =>
    `texelFetch(${table},ivec2((${index})%${TABLE_WIDTH},(${index})/${TABLE_WIDTH}),0)`;
  const record = (row: string): string =>
    features & Feature.Instances ? fetch("bakeRecords", `6*bakeCopy+${row}`) : `U_bakeRecord[${row}]`;
  const maps = hasLightmap ? SAMPLERS.slice(0, features & Feature.Directions ? 2 : 1) : [];
  const sides = features & Feature.TwoSided ? [0, 1] : [0];
  const sample = (map: string, side: unknown): string =>
    `textureLod(${map},vec3(V_bakeUv.xy+vec2(V_bakeUv.w*float(${side}),0.),bakePage),0.)`;
  const perVertex = (code: (map: string, side: number) => string): string =>
    when(isPerVertex, maps.flatMap((map) => sides.map((side) => code(map, side))).join(""));
  const read = (map: string): string =>
    isPerVertex ? `mix(V_${map}0,V_${map}${sides.at(-1)},bakeSide)` : sample(map, "bakeSide");
  const face = (axis: string, i: number): string =>
    `normalW.${axis}*normalW.${axis}*${record(`${2 * i}+int(normalW.${axis}<0.)`)}`;
  const vertex = `int bakeCopy=gl_InstanceID;vec4 bakeRow=${record("1")};float bakePage=bakeRow.x;
V_bakeUv=vec4(0.,0.,-1.-float(bakeCopy),0.);${when(
    hasLightmap,
    `if(bakeRow.w<0.){vec4 bakePlace=${record("0")};
V_bakeUv=vec4(${fetch("bakeUvs", "int(U_bakeDraw.x)+gl_VertexID")}.xy*bakePlace.xy+bakePlace.zw,bakeRow.xy);
${perVertex((map, side) => `V_${map}${side}=${sample(map, side)};`)}}`,
  )}`;
  // The scale is 1 where the map leaves the normal as it is, whatever the direction.
  const bump = `vec3 bakeToward=${read(maps[1])}.xyz*2.-1.;vec3 bakeSmooth=normalize(V_vNormalW);
float bakeCosine=dot(bakeSmooth,bakeToward);
bakeScale*=clamp(1.+(dot(normalW,bakeToward)*sign(dot(normalW,bakeSmooth))-bakeCosine)*sign(bakeCosine)/max(abs(bakeCosine),.3),0.,3.);`;
  const fromMap = `float bakeSide=${sides[1] ? "abs(float(!gl_FrontFacing)-U_bakeDraw.z)" : "0."};
bake=${read(maps[0])};${when(maps[1], bump)}`;
  const fromProbes = `int bakeCopy=-1-int(bakePage);bake=${[..."xyz"].map(face).join("+")};`;
  const isMixed = hasLightmap && features & Feature.Probes;
  const fragment = `vec4 bake=vec4(0.);float bakeScale=U_bakeDraw.y;float bakePage=round(V_bakeUv.z);
${isMixed ? `if(bakePage<0.){${fromProbes}}else{${fromMap}}` : hasLightmap ? fromMap : fromProbes}
bake=vec4(bake.rgb*bakeScale,bake.a);`;
  const statements = isVertex ? vertex : fragment;
  // A centroid stays in its chart where an edge covers only some of a pixel's samples.
  const declarations = [
    "uniform vec4 bakeDraw;\nuniform vec4 bakeRecord[6];\ncentroid varying vec4 bakeUv;\n",
    perVertex((map, side) => `varying vec4 ${map}${side};\n`),
    ...SAMPLERS.map((name, i) =>
      when(statements.includes(`(${name},`), `uniform highp sampler2D${when(i < 2, "Array")} ${name};\n`),
    ),
  ];
  return [declarations.join(""), statements];
}

/** Edits one stage, whose includes have been expanded. Null if the shader lacks something that the edits rest on. */
export function injectBake(
  source: string,
  isVertex: boolean,
  kind: MaterialKind,
  features: number,
  defines: string,
): string | null {
  const isWgsl = /@(vertex|fragment)/.test(source);
  let isWhole = true;
  /** `$&` in `code` is the anchor. */
  const edit = (anchor: string | RegExp, code: string): void => {
    const old = source;
    source = source.replace(anchor, isWgsl ? toWgsl(code, isVertex) : code.replace(/\b[UV]_/g, ""));
    isWhole &&= source !== old;
  };
  const atPoint = (point: string, code: string): void =>
    edit(`#define CUSTOM_${isVertex ? "VERTEX" : "FRAGMENT"}_${point}`, `\n${code}\n$&`);
  const [declarations, statements] = lookUp(features, isVertex);
  atPoint("DEFINITIONS", declarations);
  if (isVertex) {
    atPoint("MAIN_END", statements);
    return isWhole ? source : null;
  }
  const replaces = !(features & Feature.OcclusionOnly);
  // `bakeLobe` is the light that the scene sends into a specular lobe, in place of the sky that it hides.
  const open = ifDefined("REFLECTION", `bakeOpen=${features & Feature.OwnReflection ? "1." : "bake.a"};`);
  atPoint("BEFORE_LIGHTS", `${statements}float bakeOpen=0.;${open}vec3 bakeLobe=bake.rgb*(1.-bakeOpen);`);
  const lobe = (name: string, factor: string = "1."): string => `${name}=${name}*bakeOpen+bakeLobe*${factor};`;
  const sky = kind === "standard" ? toGamma("vec3(bake.a)") : "bake.a";
  for (const [, slot] of replaces ? [] : defines.matchAll(/HEMILIGHT(\d+)/g)) {
    const colors = `\\b((diffuse|lightColor)${slot}|light${slot}.vLightSpecular).rgb|light${slot}.vLightGround`;
    edit(new RegExp(colors, "g"), `($&*${sky})`);
  }
  if (kind === "standard") {
    edit(/\+(uniforms.)?vAmbientColor/g, `$&*${sky}`);
    const reflected = addLinear(
      `reflectionColor.rgb*${toGamma("vec3(bakeOpen)")}`,
      "bakeLobe*pow(max(vec3(U_vReflectionInfos.x),vec3(1e-9)),vec3(2.2))",
    );
    edit("aggShadow=aggShadow/numLights;", `diffuseBase=${addLinear("diffuseBase", "bake.rgb")};$&`);
    edit(/reflectionColor[^;]*vReflectionInfos.x[^;]*;/, `$&reflectionColor=vec4(${reflected},reflectionColor.a);`);
  } else if (kind === "pbr") {
    if (replaces) {
      // Babylon's own factors for the environment's light, which it leaves out if there is none.
      edit(
        /#ifdef REFLECTION(\s+[^;]*finalIrradiance[^;]*=)reflectionOut.environmentIrradiance/,
        "#ifdef PBR$1bake.rgb",
      );
      edit(/finalIrradiance\*=(uniforms.)?vLightingIntensity.z;/, "");
      // What arrives at the front stands in for what arrives at the back.
      const tint = ifDefined("SS_ALBEDOFORTRANSLUCENCYTINT", "*surfaceAlbedo;", "*1.;");
      edit("+=subSurfaceOut.refractionIrradiance;", `+=bake.rgb*subSurfaceOut.transmittance${tint}`);
    }
    const sheen = "sheenOut.sheenColor*getBRDFLookup(NdotV,sheenOut.sheenRoughness).b";
    const coat = "(1.-clearcoatOut.conservationFactor)";
    const lobes = `vec3 bakeGloss=colorSpecularEnvironmentReflectance;
${ifDefined("ENVIRONMENTBRDF&&MS_BRDF_ENERGY_CONSERVATION", "bakeGloss*=coloredEnergyConservationFactor;")}
${ifDefined("SS_REFRACTION&&SS_REFRACTIONMAP_3D", "subSurfaceOut.finalRefraction*=bakeOpen;")}
${ifDefined(
  "REFLECTION",
  when(!replaces, "finalIrradiance*=bake.a;") +
    lobe("finalRadianceScaled", "bakeGloss") +
    ifDefined("CLEARCOAT", lobe("clearcoatOut.finalClearCoatRadianceScaled", coat)) +
    ifDefined("SHEEN&&ENVIRONMENTBRDF", lobe("sheenOut.finalSheenRadianceScaled", sheen)),
  ifDefined("CLEARCOAT", `bakeGloss+=${coat};`) + ifDefined("SHEEN&&ENVIRONMENTBRDF", `bakeGloss+=${sheen};`),
)}`;
    edit(/#ifdef ALPHABLEND\s+\w+ luminanceOverAlpha/, `${lobes}$&`);
    const added = ifDefined("!REFLECTION", "finalAmbient+=finalIrradiance+bakeLobe*bakeGloss;");
    atPoint("BEFORE_FINALCOLORCOMPOSITION", `finalAmbient*=bake.a;${when(replaces, added)}`);
  } else {
    const slabs =
      `slab_diffuse_ibl${replaces ? "=bake.rgb" : "*=bake.a"};` +
      lobe("slab_glossy_ibl") +
      lobe("slab_metal_ibl", "conductorIblFresnel") +
      lobe("slab_coat_ibl") +
      ifDefined("FUZZ&&FUZZENVIRONMENTBRDF", lobe("slab_fuzz_ibl")) +
      // With a background, what is seen through it has been lit already.
      ifDefined("!REFRACTED_BACKGROUND", lobe("slab_translucent_base_ibl", "base_color"));
    atPoint("BEFORE_IBLLAYERCOMPOSITION", slabs);
    // Without an environment Babylon has no such layers. Under even light, metal and matte both show their colour.
    const layers =
      "material_surface_ibl+=bake.rgb*base_color*ambient_occlusion*(1.-surface_translucency_weight)*mix(vec3(1.),coat_color,coat_weight);";
    atPoint("BEFORE_FINALCOLORCOMPOSITION", ifDefined("!REFLECTION", layers));
  }
  return isWhole ? source : null;
}
