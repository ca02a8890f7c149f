// That the translations also compile and draw the same is tested in the browser.
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { Scene } from "@babylonjs/core/scene.js";
import { expect, it, onTestFinished, vi } from "vitest";
import { Module } from "../../src/effects/webgl/translate/module.js";
import { layoutOf } from "../../src/effects/webgl/translate/types.js";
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

it("takes only what is used, in GLSL's order, and the later of two declarations", () => {
  const glsl = translate(`
    fn main() { let x = part(); }
    fn unused() { switch (1) { default: {} } }
    fn part() -> f32 { return 1.0; }
    fn part() -> f32 { return 2.0; }`);
  expect(glsl).toMatch(/^float rt_part_\d\(\) {\nreturn 2e\+0;\n}\nvoid rt_main/);
});

it.each([
  ["fn main() { let x = countOneBits(1u); }", /no function "countOneBits"/],
  ["fn main() { let x = missing; }", /"missing" is not declared/],
  ["fn main() { switch (1) { default: {} } }", /switch/],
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
