import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { EnableRayTracing, RayTracedShadowGenerator } from "../../src/pure.js";
import { useEngine } from "../effects/shadowRig.js";
import { CASES } from "./cases.js";
import { colorOf, receiver, split, Stage } from "./stage.js";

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
