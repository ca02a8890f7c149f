import { expect, it } from "vitest";
import { compileShaderModule } from "../../scripts/shaderModules.js";
import { Section } from "../../src/render/scene/tableMemory.js";
import { pack, recordOf } from "../../src/shader/records.js";

const source = `@record(table)
struct Thing {
  flags: u32,
  color: vec3f,
  size: f32,
  turn: mat2x3f,
}
`;
const module = new Function(compileShaderModule(source).replace("export default", "return"))();
const layout = recordOf(module, "Thing");

it("loads a record's fields from where WGSL lays them out", () => {
  expect(layout.words).toBe(16);
  expect(module.code).toContain(
    "let quad3 = table[at + 3u]; return Thing(quad0.x, bitcast<vec3f>(quad1.xyz), bitcast<f32>(quad1.w), " +
      "mat2x3f(bitcast<vec3f>(quad2.xyz), bitcast<vec3f>(quad3.xyz)))",
  );
});

it("writes a record's fields by name, all at once or one by one", () => {
  const values = { flags: 7, color: [1, 2, 3], size: 4, turn: [5, 6, 7, 0, 8, 9, 10] };
  const words = pack(layout, values);
  expect([words[0], ...new Float32Array(words.buffer, 16)]).toEqual([7, 1, 2, 3, 4, 5, 6, 7, 0, 8, 9, 10, 0]);
  expect(() => pack(layout, { flags: 7 })).toThrow('"color"');

  const section = new Section(null);
  for (const name in values) section.set(16, layout.fields[name], name === "size" ? 1 : values[name]);
  const { changeCount } = section;
  section.set(16, layout.fields.flags, 7);
  section.set(16, layout.fields.size, 4);
  expect(section.changeCount).toBe(changeCount + 1);
  expect(new Uint32Array(section.floats.buffer, 64, 16)).toEqual(words);
});
