import { BY_SLOT, mergeCode, type MaterialCode } from "./materialCode.js";
import { link, sourceOf, wgsl, type ShaderModule } from "../../shader/module.js";
import type { Language } from "../backend/backend.js";
import { Module } from "../../shader/glsl/module.js";

/** What a material's shader has where an effect's code runs. */
const SURROUNDINGS = ["rtPosition", "rtNormal", "rtFaceNormal", "rtFromEye", "viewDirectionW"]
  .map((name) => `var<extern> ${name}: vec3f;`)
  .concat(
    "var<extern> rtHeight: f32;",
    "var<extern> rtSide: f32;",
    "var<extern> rtFalloff: f32;",
    "var<extern> gl_FragCoord: vec4f;",
  )
  .join("\n");

function fromBabylonDialect(code: string): string {
  return code
    .replace(/^uniform /gm, "var<uniform> ")
    .replaceAll("uniforms.", "")
    .replaceAll("fragmentInputs.position", "gl_FragCoord");
}

/**
 * A technique's code for WGSL materials as code for GLSL ones, with all that it uses of `library`.
 * `begin` must have one statement or directive on each line.
 */
function translateForMaterial(code: MaterialCode, library: string): MaterialCode {
  const module = new Module(
    library + SURROUNDINGS + fromBabylonDialect(code.declarations ?? ""),
    code.tracesRays ? "rtRays_" : "rt_",
  );
  const expression = (text?: string): string | undefined => text && module.read(text).expression().code;
  const statement = (line: string): string =>
    line.startsWith("#") ? line : module.read(`{${fromBabylonDialect(line)}}`).block();
  const translated = { ...code, begin: code.begin?.split("\n").map(statement).join("\n") };
  for (const slots of BY_SLOT) if (code[slots]) translated[slots] = code[slots].map(expression);
  for (const part of ["occlusion", "environment", "blockers", "irradiance", "radiance"] as const) {
    if (code[part]) translated[part] = expression(code[part]);
  }
  return {
    ...translated,
    declarations: `precision highp int;\n${module.glsl}`,
    uniforms: [...module.uniforms.keys()],
    samplers: [...module.samplers.keys()],
  };
}

function linkForMaterial({ module, ...code }: MaterialCode, language: Language, externs: ShaderModule): MaterialCode {
  const shader = code.tracesRays ? link(module!, externs) : link(module!);
  if (language === "glsl") return translateForMaterial(code, sourceOf(shader));
  // A material has few uniform buffers to spare.
  const bindings = shader.bindings.map((one) => ({
    ...one,
    declaration: one.declaration.replace("<uniform>", "<storage, read>"),
  }));
  const samplers = bindings.filter(({ layout }) => layout.texture).map(({ name }) => name);
  return { ...code, samplers, declarations: `${code.declarations ?? ""}\n${sourceOf({ ...shader, bindings })}` };
}

/** Turns a technique's module into declarations in a material's language. Every mesh asks for the same few. */
export class MaterialLinker {
  private readonly linked = new Map<ShaderModule, Map<string, MaterialCode>>();
  private readonly unions: ShaderModule[] = [];

  /** @param externs The traced scene's. */
  constructor(readonly externs: ShaderModule) {}

  /** Codes that trace are linked as one, since they share their functions and bindings. */
  linkAll(codes: readonly MaterialCode[], language: Language): MaterialCode {
    const tracing = codes.filter(({ tracesRays }) => tracesRays);
    if (tracing.length < 2) return mergeCode(codes.map((code) => this.link(code, language)));
    const imports = tracing.map(({ module }) => module!);
    const isSame = (one: ShaderModule): boolean =>
      one.imports.length === imports.length && imports.every((module, i) => module === one.imports[i]);
    if (!this.unions.some(isSame)) this.unions.push({ ...wgsl(""), imports });
    const joined = { ...mergeCode(tracing), module: this.unions.find(isSame) };
    return this.linkAll([joined, ...codes.filter(({ tracesRays }) => !tracesRays)], language);
  }

  link(code: MaterialCode, language: Language): MaterialCode {
    const { module, ...rest } = code;
    if (!module) return code;
    const known = this.linked.get(module) ?? new Map<string, MaterialCode>();
    const key = language + JSON.stringify(rest);
    if (!known.has(key)) this.linked.set(module, known.set(key, linkForMaterial(code, language, this.externs)));
    return known.get(key)!;
  }
}
