import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { ShaderMaterial } from "@babylonjs/core/Materials/shaderMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { ApplyBakedLightingAsync, EnableRayTracing, RayTracedShadowGenerator } from "../../src/pure.js";
import { useEngine } from "../effects/shadowRig.js";
import { addPlugin } from "../effects/testPlugin.js";
import { CASES } from "./cases.js";
import { colorOf, probeRow, receiver, split, Stage } from "./stage.js";

const shared = useEngine();
let stage, warn;
beforeEach(() => {
  stage = new Stage(shared.engine);
  warn = vi.spyOn(Logger, "Warn").mockImplementation(() => {});
});
afterEach(() => warn.mockRestore());

function expectAsLooked(...warnings) {
  expect(stage.looks).not.toEqual([]);
  expect(stage.misses).toEqual([]);
  expect(warn.mock.calls.flat()).toEqual(warnings.map((text) => expect.stringContaining(text)));
}

it.each(Object.keys(CASES))("%s", async (name) => {
  await CASES[name](stage);
  expectAsLooked();
});

it("reaches frozen materials and meshes, and leaves them when it is disposed", async () => {
  const mesh = stage.plane(0);
  await stage.draw();
  mesh.material.freeze();
  await new Promise((resolve) => stage.scene.freezeActiveMeshes(false, resolve));
  const bake = stage.bake([receiver(mesh, 1, split())]);
  await stage.look([0, colorOf(1)]);
  bake.dispose();
  await stage.look([0, [0, 0, 0]]);
  expectAsLooked();
});

it.each(["before", "after"])("goes with ray-traced shadows that come %s it, and outlives them", async (order) => {
  const { scene } = stage;
  const [wall, blocker] = [stage.plane(0), stage.plane(-2)];
  wall.scaling.x = 3;
  wall.receiveShadows = true;
  blocker.position.z = -1;
  const lights = [new HemisphericLight("sky", Vector3.Up(), scene)];
  const sun = new DirectionalLight("sun", new Vector3(1, 0, 1), scene);
  const bake = () => stage.bake([receiver(wall, 1, split())], { lights });
  if (order === "after") bake();
  const rt = EnableRayTracing(scene, { backend: "cpu" });
  new RayTracedShadowGenerator(sun);
  await stage.draw();
  if (order === "before") bake();
  await stage.draw(2);
  const sunlit = colorOf(1).map((value) => value + Math.SQRT1_2 / Math.PI);
  await stage.look([-1, colorOf(1)], [1, sunlit]);
  rt.dispose();
  await stage.look([-1, sunlit], [1, sunlit]);
  expectAsLooked();
});

it("lights every layer of a material, and leaves unlit ones and lines alone", async () => {
  const layered = stage.pbr({ metallicF0Factor: 1, alpha: 0.999 });
  for (const layer of [layered.clearCoat, layered.sheen]) layer.isEnabled = true;
  Object.assign(layered.subSurface, { isTranslucencyEnabled: true, translucencyIntensity: 0.5 });
  const red = { albedoColor: Color3.Red() };
  const [mesh, , lines] = [layered, stage.pbr({ ...red, unlit: true }), stage.pbr({ ...red, wireframe: true })].map(
    (material, x) => stage.plane(2 * x - 2, material),
  );
  lines.removeVerticesData("normal");
  const reflective = stage.plane(3.5, stage.standard({ diffuseColor: Color3.Black() }));
  reflective.material.reflectionTexture = stage.addSky();
  const stock = await stage.draw();
  // The same light as the sky's, whether the sky or the walls send it.
  for (const open of [1, 0]) {
    stage.bake([], { probes: probeRow(() => [1, 1, 1, open]) });
    await stage.look([0, [1, 0, 0]], [3.5, stock(3.5)]);
    const drawn = await stage.draw();
    expect(drawn(mesh.position.x)[0] / stock(-2)[0]).toBeCloseTo(1, 1);
  }
  stage.scene.environmentTexture = null;
  expect((await stage.draw())(-2)[0] / stock(-2)[0]).toBeCloseTo(1, 0.5);
  expectAsLooked();
});

it("draws what cannot take the bake as stock, and names each such material once", async () => {
  const { scene } = stage;
  const [rewritten, full] = ["rewritten", "full"].map((name) => stage.standard({ name }));
  addPlugin(rewritten, { fragment: { "!aggShadow=aggShadow/numLights;": " " } });
  const names = Array.from({ length: 13 }, (_, i) => `varying extra${i}: f32;\n`).join("");
  addPlugin(full, { vertex: { CUSTOM_VERTEX_DEFINITIONS: names }, fragment: { CUSTOM_FRAGMENT_DEFINITIONS: names } });
  const meshes = [rewritten, rewritten, full].map((material, x) => stage.plane(x, material));
  const lights = [new HemisphericLight("sky", Vector3.Up(), scene)];
  const stock = await stage.draw();
  full.freeze();
  const custom = stage.plane(-2, new ShaderMaterial("custom", scene, { vertexSource: "", fragmentSource: "" }));
  stage.bake(
    [...meshes, stage.plane(3)].map((mesh) => receiver(mesh, 1)),
    { lights },
  );
  custom.dispose(false, true);
  await stage.draw();
  await stage.look([0, stock(0)], [1, stock(1)], [2, stock(2)], [3, colorOf(1)]);
  expect(warn.mock.calls.flat().sort()).toEqual(
    [/"custom"/, /"full".*varyings/, /"rewritten".*plugin/].map((text) => expect.stringMatching(text)),
  );
  expect(stage.misses).toEqual([]);
});

it("draws the same from the saved bytes, in a scene that has been moved as a whole", async () => {
  const build = ({ scene }, step) => {
    new HemisphericLight("sky", Vector3.Up(), scene);
    return [-3, -2, -1].map((x) => stage.plane(x + step));
  };
  const meshes = build(stage, 0);
  const probes = probeRow((x) => [x, 1, 1, 1]);
  const receivers = [receiver(meshes[0], 1, split()), receiver(meshes[1], 6)];
  const bytes = await stage.bake(receivers, { probes, lights: [...stage.scene.lights] }).saveAsync();
  stage.scene.dispose();
  stage = new Stage(shared.engine);
  build(stage, 2);
  await ApplyBakedLightingAsync(stage.scene, bytes);
  await stage.look([-1, colorOf(1)], [0, colorOf(6)], [1, [0.75, 1, 1]]);
  expectAsLooked();
});
