// Effects' code goes into Babylon's shaders at known places, and uses their variables by name. Nothing is drawn here:
// WGSL is compiled, and GLSL is only put together.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { WebGL2ShaderProcessor } from "@babylonjs/core/Engines/WebGL/webGL2ShaderProcessors.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { addEnvironment } from "../effects/props.js";
import { addToMaterials, OTHERS, RECEIVERS } from "../effects/receivers.js";
import { flat, openPbr } from "../effects/shadowMaterials.js";
import { createWebGpuEngine } from "../support/webgpuEngine.js";

const { standard, pbr, underEnvironment } = OTHERS;

function layeredPbr(scene) {
  const material = pbr(scene);
  material.clearCoat.isEnabled = material.clearCoat.isTintEnabled = true;
  material.sheen.isEnabled = material.sheen.albedoScaling = true;
  material.subSurface.isTranslucencyEnabled = true;
  return material;
}

const MATERIALS = {
  ...RECEIVERS,
  standard,
  reflectiveStandard: (scene) => Object.assign(standard(scene), { reflectionTexture: flat(scene, 9, 9, 9, 255) }),
  pbr,
  layeredPbr,
  openPbr,
  layeredOpenPbr: (scene) => Object.assign(openPbr(scene), { coatWeight: 1, fuzzWeight: 1 }),
  underEnvironment,
};

const HALF = "vec4(0.5, 0.5, 0.5, 0.5)";
const everyTerm = {
  materialCode: ({ lights }) => ({
    readsShape: true,
    lightVisibility: lights.map(() => "0.5"),
    lightColor: lights.map(() => "vec3(0.5, 0.25, 0.25)"),
    occlusion: "0.5",
    ...Object.fromEntries(["environment", "blockers", "irradiance", "radiance"].map((term) => [term, HALF])),
  }),
  bindMaterial() {},
};

/** It puts shaders together as WebGL2's does, and calls its textures ready. */
function createGlslEngine() {
  const engine = Object.assign(new NullEngine(), { _webGLVersion: 2, _shaderProcessor: new WebGL2ShaderProcessor() });
  const { createRawTexture } = engine;
  engine.createRawTexture = (...args) => Object.assign(createRawTexture.apply(engine, args), { isReady: true });
  return engine;
}

const CASES = [
  ["takes every term of light", "screen", false],
  ["draws a G-buffer", "surface", false],
];

// An environment changes what is compiled, but not where the code goes.
describe.each([
  ["WGSL", createWebGpuEngine, [...CASES, ["takes every term under an environment", "screen", true]]],
  ["GLSL", createGlslEngine, CASES],
])("every kind of material in %s", (_, createEngine, cases) => {
  let engine;
  beforeAll(async () => void (engine = await createEngine()));
  afterAll(() => engine.dispose());

  it.each(cases)("%s", async (_, pass, hasEnvironment) => {
    const logs = [vi.spyOn(Logger, "Error"), vi.spyOn(Logger, "Warn")];
    const scene = new Scene(engine);
    onTestFinished(() => (scene.dispose(), vi.restoreAllMocks()));
    new FreeCamera("camera", Vector3.Up(), scene);
    const sun = new DirectionalLight("sun", Vector3.Down(), scene);
    new HemisphericLight("sky", Vector3.Up(), scene);
    if (hasEnvironment) addEnvironment(scene, () => [0.5, 0.5, 0.5]);
    const plugin = addToMaterials(scene, everyTerm, pass);
    for (const [name, create] of Object.entries(MATERIALS)) {
      Object.assign(CreateGround(name, {}, scene), { receiveShadows: true, material: await create(scene, sun) });
    }
    const isWaiting = (mesh) => !mesh.material.isReadyForSubMesh(mesh, mesh.subMeshes[0]);
    await vi.waitFor(() => {
      scene.incrementRenderId();
      expect(scene.meshes.filter(isWaiting).map(({ name }) => name)).toEqual([]);
      expect(plugin.compiler.poll()).toBe(false);
    }, 60_000);

    expect(logs.flatMap((spy) => spy.mock.calls)).toEqual([]);
    expect(engine.gpuErrors ?? []).toEqual([]);
    const isStock = (mesh) => !mesh.subMeshes[0].effect.fragmentSourceCode.includes("rtFromEye");
    expect(scene.meshes.filter(isStock).map(({ name }) => name)).toEqual([]);
  });
});
