import type { MaterialCode } from "./materialCode.js";
import fragment from "../backend/webgl/fragment.wgsl";
import { Module } from "../../shader/glsl/module.js";

/** What a material's shader has where an effect's code runs. */
const SURROUNDINGS = ["rtPosition", "rtNormal", "rtFaceNormal", "rtFromEye", "viewDirectionW"]
  .map((name) => `var<extern> ${name}: vec3f;`)
  .concat("var<extern> rtHeight: f32;", "var<extern> rtSide: f32;", fragment)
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
    library ? "rtRays_" : "rt_",
  );
  const expression = (text?: string): string | undefined => text && module.read(text).expression().code;
  const statement = (line: string): string =>
    line.startsWith("#") ? line : module.read(`{${fromBabylonDialect(line)}}`).block();
  const translated = { ...code, begin: code.begin?.split("\n").map(statement).join("\n") };
  if (code.lightVisibility) translated.lightVisibility = code.lightVisibility.map(expression);
  for (const part of ["occlusion", "irradiance", "radiance"] as const) {
    if (code[part]) translated[part] = expression(code[part]);
  }
  return {
    ...translated,
    declarations: `precision highp int;\n${module.glsl}`,
    uniforms: [...module.uniforms.keys()],
    samplers: [...module.samplers.keys()],
  };
}

/** Keeps what it has translated, since every mesh asks for the same few pieces of code. */
export class MaterialTranslations {
  private readonly byCode = new Map<string, MaterialCode>();

  /** Call `clear` when `library` changes. */
  find(code: MaterialCode, library: string = ""): MaterialCode {
    const key = JSON.stringify(code);
    if (!this.byCode.has(key)) this.byCode.set(key, translateForMaterial(code, library));
    return this.byCode.get(key)!;
  }

  clear(): void {
    this.byCode.clear();
  }
}
