// The variants of plainSurface.wgsl, with entry points in either language.
import { Module } from "../../shader/glsl/module.js";
import { link, sourceOf, wgsl, type Shader } from "../../shader/module.js";
import plainSurface from "./plainSurface.wgsl";

/** What a draw's shader does. */
export enum Feature {
  Normals = 1,
  Tangents = 2,
  AlphaMap = 4,
  NormalMap = 8,
  RoughnessMap = 16,
  Thin = 32,
  Skinned = 64,
  /** Its scale is not the same on all axes. */
  Stretched = 128,
  TwoSided = 256,
  /** It is a level of detail. */
  Approximate = 512,
  LogDepth = 1024,
}

export const ANY_MAP = Feature.AlphaMap | Feature.NormalMap | Feature.RoughnessMap;
/** By `SurfaceMap`. */
export const MAP_NAMES = ["rtAlphaMap", "rtNormalMap", "rtRoughnessMap"];

const CONSTANTS = {
  HAS_NORMALS: Feature.Normals,
  HAS_TANGENTS: Feature.Tangents,
  HAS_NORMAL_MAP: Feature.NormalMap,
  HAS_ROUGHNESS_MAP: Feature.RoughnessMap,
  IS_THIN: Feature.Thin,
  IS_SKINNED: Feature.Skinned,
  IS_STRETCHED: Feature.Stretched,
  IS_TWO_SIDED: Feature.TwoSided,
  IS_APPROXIMATE: Feature.Approximate,
  HAS_LOG_DEPTH: Feature.LogDepth,
};
/** Each with its size and the features that need it. */
const VARYINGS: [string, number, number][] = [
  ["shape", 4, 0],
  ["normal", 3, Feature.Normals],
  ["uv", 2, ANY_MAP],
  ...[0, 1, 2].map((i): [string, number, number] => [`frame${i}`, 3, Feature.Tangents]),
];
const GLSL_HEAD = "#version 300 es\nprecision highp float;\nprecision highp int;\n";

function varyingsOf(features: number): typeof VARYINGS {
  return VARYINGS.filter(([, , needs]) => !needs || needs & features);
}

function linesOf<T>(items: readonly T[], line: (item: T, index: number) => string): string {
  return items.map(line).join("\n");
}

export function plainShaderOf(features: number): Shader {
  const constants = linesOf(Object.entries(CONSTANTS), ([name, bit]) => `const ${name} = ${!!(features & bit)};`);
  return link(plainSurface, wgsl(constants));
}

/** @param inputs The vertex attributes' names, each with its WGSL type, by location. */
export function wgslEntryPoints(features: number, inputs: readonly [string, string][]): string {
  const varyings = varyingsOf(features);
  const hasLogDepth = features & Feature.LogDepth;
  // Babylon's render targets have their first row at the bottom.
  return `struct Corner {
@builtin(position) clip: vec4f,
${linesOf(varyings, ([name, size], i) => `@location(${i}) ${name}: vec${size}f,`)}
}
@vertex fn vertexMain(${linesOf(inputs, ([name, type], i) => `@location(${i}) ${name}: ${type},`)}) -> Corner {
${linesOf(inputs, ([name]) => `${name}In = vec4f(${name});`)}
let clip = placeCorner() * vec4f(1.0, -1.0, 1.0, 1.0);
return Corner(clip, ${varyings.map(([name]) => `${name}Out`)});
}
struct Fragment {
@location(0) surface: vec4f,
${hasLogDepth ? "@builtin(frag_depth) depth: f32," : ""}
}
@fragment fn fragmentMain(corner: Corner, @builtin(front_facing) isFront: bool) -> Fragment {
${linesOf(varyings, ([name]) => `${name}Out = corner.${name};`)}
${features & Feature.AlphaMap ? "if (isCutOut()) { discard; }" : ""}
return Fragment(findSurface(select(-1.0, 1.0, isFront)), ${hasLogDepth ? "findLogDepth()" : ""});
}`;
}

/** @param inputs The vertex attributes' names. */
export function glslOf(features: number, inputs: readonly string[]): { vertexSource: string; fragmentSource: string } {
  const source = sourceOf(plainShaderOf(features));
  const varyings = varyingsOf(features);
  const translate = (functions: string[], variables: string[]): string => {
    const module = new Module(source, "rt_", true);
    for (const name of functions) module.call(name, []);
    for (const name of [...variables, ...varyings.map(([one]) => `${one}Out`)]) module.value(name);
    return GLSL_HEAD + module.glsl;
  };
  const read = inputs.map((name) => `${name}In`);
  // Derivatives are undefined once a neighbour has been discarded.
  return {
    vertexSource: `${translate(["placeCorner"], read)}
${linesOf(inputs, (name) => `in vec4 ${name};`)}
${linesOf(varyings, ([name, size]) => `out vec${size} ${name}Across;`)}
void main() {
${linesOf(inputs, (name) => `${name}In = ${name};`)}
gl_Position = placeCorner();
${linesOf(varyings, ([name]) => `${name}Across = ${name}Out;`)}
}`,
    fragmentSource: `${translate(["findSurface", "findLogDepth", "isCutOut"], [])}
${linesOf(varyings, ([name, size]) => `in vec${size} ${name}Across;`)}
layout(location = 0) out vec4 glFragColor;
void main() {
${linesOf(varyings, ([name]) => `${name}Out = ${name}Across;`)}
glFragColor = findSurface(gl_FrontFacing ? 1.0 : -1.0);
${features & Feature.LogDepth ? "gl_FragDepth = findLogDepth();" : ""}
${features & Feature.AlphaMap ? "if (isCutOut()) discard;" : ""}
}`,
  };
}
