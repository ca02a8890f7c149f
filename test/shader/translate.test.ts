// That the translations also compile and draw the same is tested in the browser.
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { Scene } from "@babylonjs/core/scene.js";
import { expect, it, onTestFinished, vi } from "vitest";
import { Module } from "../../src/shader/glsl/module.js";
import { layoutOf } from "../../src/shader/glsl/types.js";
import { RayTracedAmbientOcclusion } from "../../src/pure.js";

function translate(source) {
  const module = new Module(source);
  module.call("main", []);
  return module.glsl;
}

const typeOf = (text, source = "") => new Module(source).read(text).expression().type.glsl;

it("lays a struct out as WGSL does", () => {
  const module = new Module(`
    struct Inner { u: f32, v: f32, w: vec2f, x: f32 }
    struct Outer { a: vec2f, b: vec3f, c: f32, d: f32, e: Inner, f: vec3f, g: array<Inner, 3>, m: mat3x3f, h: i32 }`);
  expect(layoutOf(module.type("Outer"))).toEqual({ align: 4, size: 56, offsets: [0, 4, 7, 8, 10, 16, 20, 40, 52] });
});

it.each([
  ["2 * 3u", "uint"],
  ["vec2(1, 2) * 0.5", "vec2"],
  ["mat3x2f() * vec3f()", "vec2"],
  ["vec2f() * mat3x2f()", "vec3"],
  ["mat3x2f() * mat4x3f()", "mat4x2"],
  ["select(0, 1u, true) << 2u", "uint"],
  ["!(vec3u() < vec3u(1u))", "bvec3"],
  ["array(vec4f(), vec4f())[1].xy", "vec2"],
])("finds that %s is a %s", (text, type) => expect(typeOf(text)).toBe(type));

it("takes only what is used, in GLSL's order", () => {
  const glsl = translate(`
    fn main() { let x = part(); }
    fn unused() { switch (1) { default: {} } }
    fn part() -> f32 { return 2.0; }`);
  expect(glsl).toMatch(/^float rt_part_\d\(\) {\nreturn 2e\+0;\n}\nvoid rt_main/);
});

const TEXTURES = "var t: texture_2d<f32>; var layers: texture_2d_array<i32>; var s: sampler; const N = 3u;";

it.each([
  ["textureDimensions(t, 3)", "uvec2(textureSize(rt_t, int(3)))"],
  [
    "textureSampleLevel(t, s, vec2f(), 2, vec2(1, -1))",
    "textureLodOffset(rt_t, vec2(vec2(0)), float(2), ivec2(1, (-1)))",
  ],
  ["textureSample(layers, s, vec2f(), 4, vec2i())", "textureOffset(rt_layers, vec3(vec2(0), 4), ivec2(0))"],
  ["textureLoad(layers, vec2u(), 4, 1)", "texelFetch(rt_layers, ivec3(uvec2(0), 4), int(1))"],
  ["array<f32, N * 2u - 4>()", "float[2](float(0),float(0))"],
  ["array<u32, (1 << N) / u32(5)>()", "uint[1](uint(0))"],
  ["0xFFu + ~N", "251u"],
  ["-7 % 4", "(-3)"],
  ["(1 << 40) >> 38", "4"],
  ["0xffffffff * .5", "(float(4.294967295e+9) * 5e-1)"],
  ["0x1.8p1f /* or 0 */ + 1E2", "(3e+0 + 1e+2)"],
  ["u32(-1.5)", "uint(clamp((-1.5e+0), 0.0, 4294967040.0))"],
])("turns %s into %s", (text, glsl) => expect(new Module(TEXTURES).read(text).expression().code).toBe(glsl));

it.each([
  ["fn main(i: i32) { let x = i % 3; }", "return a - a / b * b;"],
  ["fn main(i: u32) { let x = 7u / i; }", "return a / max(b, 1u);"],
  ["fn main(i: u32) { let x = 1u << i; }", "(1u << (_i & 31u))"],
  ["fn main() { const n = 2; var x: array<f32, n * n>; }", "float[4] _x;"],
  ["fn f(p: ptr<function, array<u32, 1>>) {} fn main() { var x: array<u32, 1>; f(&x); }", "= uint[1](uint(0));"],
])("keeps the meaning of %s", (source, glsl) => expect(translate(source)).toContain(glsl));

it.each([
  ["fn main() { var x: array<f32, max(1, 2)>; }", /array's size/],
  ["fn main() { var x = 1; let p = &x; *p = 2; }", /pointer/],
  ["fn f(p: ptr<function, f32>) {} fn main(i: u32) { var x: array<f32, 2>; f(&x[i]); }", /variable index/],
  ["fn f() -> u32 { return 0u; } fn main() { var x: array<f32, 2>; x[f()] += 1.0; }", /twice/],
  ["struct S { @size(16) a: f32, b: f32 } fn main() { let x = S(); }", /@size/],
  ["var t: texture_3d<f32>; fn main() { let x = textureDimensions(t); }", /texture_3d/],
  ["var t: texture_storage_2d<r32float, write>; fn main() { let x = textureDimensions(t); }", /these arguments/],
  ["fn main() { let x = 1.5h; }", /no number "1.5h"/],
  ["fn main() { let x = countOneBits(1u); }", /no function "countOneBits"/],
  ["fn main() { let x = missing; }", /"missing" is not declared/],
  ["fn main() { switch (1) { default: {} } }", /switch/],
  ["fn main() {} fn main() {}", /"main" is declared twice/],
  ["var<storage, read_write> x: array<vec4u>; fn main() { x[0] = vec4u(); }", /nothing stands in for "x"/],
  ["var<workgroup> tile: array<f32, 4>; fn main() { tile[0] = 1.0; }", /nothing stands in for "tile"/],
])("refuses %s", (source, message) => expect(() => translate(source)).toThrow(message));

it("says that a NullEngine cannot draw effects, and does not keep its scene waiting", async () => {
  const error = vi.spyOn(Logger, "Error").mockImplementation(() => {});
  const scene = new Scene(new NullEngine());
  onTestFinished(() => (scene.getEngine().dispose(), error.mockRestore()));
  await expect(new RayTracedAmbientOcclusion(scene).whenReadyAsync()).rejects.toThrow(/WebGPUEngine.*WebGL2/);
  await scene.whenReadyAsync();
  expect(error).toHaveBeenCalledOnce();
});
