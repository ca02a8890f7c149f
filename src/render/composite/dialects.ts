import { Module } from "../../shader/glsl/module.js";
import { link, sourceOf } from "../../shader/module.js";
import fragmentWgsl from "../gbuffer/fragment.wgsl";
import lobesWgsl from "./lobes.wgsl";
import type { Language } from "../backend/backend.js";
import signalsWgsl from "./signals.wgsl";

type ValueType = "float" | "vec3" | "vec4" | "mat4";

interface Functions {
  readonly fragment: string;
  readonly signals: string;
}

/** The few things that the added statements spell differently in WGSL and GLSL. */
export interface Dialect {
  /** `signals` needs `fragment`. */
  functions(): Functions;
  /** What comes before the name of a varying in each stage, of a material's uniform, and of the scene's. */
  readonly output: string;
  readonly input: string;
  readonly uniforms: string;
  readonly scene: string;
  readonly position: string;
  readonly color: string;
  readonly glossiness: string;
  readonly isFront: string;
  local(type: ValueType, name: string, value: string): string;
  variable(type: ValueType, name: string, value: string): string;
  declare(kind: "uniform" | "varying", type: ValueType, name: string): string;
  /** The head of a function of `position` and `normal`. */
  procedure(name: string): string;
}

const WGSL_TYPES = { float: "f32", vec3: "vec3f", vec4: "vec4f", mat4: "mat4x4f" };

const WGSL_FUNCTIONS: Functions = {
  fragment: sourceOf(link(fragmentWgsl, lobesWgsl)),
  signals: sourceOf(link(signalsWgsl)),
};
let glslFunctions: Functions | undefined;

function translateFunctions({ fragment, signals }: Functions): Functions {
  const module = new Module(fragment + signals, "rtShared_", true);
  return { fragment: `precision highp int;\n${module.translate(fragment)}`, signals: module.translate(signals) };
}

export const DIALECTS: Record<Language, Dialect> = {
  wgsl: {
    functions: () => WGSL_FUNCTIONS,
    output: "vertexOutputs.",
    input: "fragmentInputs.",
    uniforms: "uniforms.",
    scene: "scene.",
    position: "vertexOutputs.position",
    color: "fragmentOutputs.color",
    glossiness: "uniforms.vSpecularColor.a",
    isFront: "fragmentInputs.frontFacing",
    local: (type, name, value) => `let ${name}: ${WGSL_TYPES[type]} = ${value};\n`,
    variable: (type, name, value) => `var ${name}: ${WGSL_TYPES[type]} = ${value};\n`,
    declare: (kind, type, name) => `${kind} ${name}: ${WGSL_TYPES[type]};\n`,
    procedure: (name) => `fn ${name}(position: vec3f, normal: vec3f)`,
  },
  glsl: {
    functions: () => (glslFunctions ??= translateFunctions(WGSL_FUNCTIONS)),
    output: "",
    input: "",
    uniforms: "",
    scene: "",
    position: "gl_Position",
    color: "gl_FragColor",
    glossiness: "vSpecularColor.a",
    isFront: "gl_FrontFacing",
    local: (type, name, value) => `${type} ${name} = ${value};\n`,
    variable: (type, name, value) => `${type} ${name} = ${value};\n`,
    declare: (kind, type, name) => `${kind} ${type} ${name};\n`,
    procedure: (name) => `void ${name}(vec3 position, vec3 normal)`,
  },
};
