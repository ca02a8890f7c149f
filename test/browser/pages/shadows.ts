// Runs in the browser. Each function draws a small scene and returns what the test judges.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import "@babylonjs/core/Engines/WebGPU/Extensions/index.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { SpotLight } from "@babylonjs/core/Lights/spotLight.js";
import { BackgroundMaterial } from "@babylonjs/core/Materials/Background/backgroundMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import { SimpleMaterial } from "@babylonjs/materials/simple/simpleMaterial.js";
import { MaterialLinker } from "../../../src/render/composite/materialLinker.js";
import { MaterialPlugin } from "../../../src/render/composite/materialPlugin.js";
import { EnableRayTracing, RayTracedAmbientOcclusion, RayTracedShadowGenerator } from "../../../src/pure.js";
import { createRow, drawBothWays, drawWithBounce, readRow, RECEIVERS } from "../../effects/receivers.js";
import { createAreaLight, MATERIALS } from "../../effects/shadowMaterials.js";

const SIZE = 64;
const LAMP = new Vector3(-3, 4, 0);
const DOWNHILL = new Vector3(1, -1, 0).normalize();
const LIGHTS = {
  directional: (scene) => new DirectionalLight("sun", DOWNHILL, scene),
  point: (scene) => new PointLight("lamp", LAMP, scene),
  spot: (scene) => new SpotLight("lamp", LAMP, DOWNHILL, 2, 1, scene),
  area: (scene) => createAreaLight(scene, LAMP),
};
const background = (scene) =>
  Object.assign(new BackgroundMaterial("background", scene), { useRGBColor: false, primaryColor: Color3.White() });
const materials = {
  ...MATERIALS,
  background,
  glslNode: (scene, light) => MATERIALS.node(scene, light, true),
  glslSimple: (scene) => new SimpleMaterial("simple", scene, true),
};

const createCanvas = () => Object.assign(document.createElement("canvas"), { width: SIZE, height: SIZE });
let webGpu, webGl;

async function createStage(engine, materialName, lightName) {
  const scene = new Scene(engine);
  new FreeCamera("camera", new Vector3(0, 7, -5), scene).setTarget(Vector3.Zero());
  const light = LIGHTS[lightName](scene);
  const ground = CreateGround("ground", { width: 12, height: 12 }, scene);
  Object.assign(ground, { material: await materials[materialName](scene, light), receiveShadows: true });
  CreateBox("box", { size: 1 }, scene).position.set(-1, 2, 0);
  return { scene, light };
}

async function draw(scene) {
  const engine = scene.getEngine();
  await scene.whenReadyAsync();
  engine.beginFrame();
  scene.render();
  engine.endFrame();
  const canvas = engine.getRenderingCanvas();
  const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  context.drawImage(canvas, 0, 0);
  return context.getImageData(0, 0, canvas.width, canvas.height);
}

/** The red at a point that the box shades, and at one that it does not. */
async function drawAndRead(scene) {
  const { data } = await draw(scene);
  return [new Vector3(1, 0, 0), new Vector3(1, 0, -2.4)].map((point) => {
    const { x, y } = Vector3.TransformCoordinates(point, scene.getTransformMatrix());
    return data[4 * (Math.floor(((1 - y) * SIZE) / 2) * SIZE + Math.floor(((1 + x) * SIZE) / 2))];
  });
}

/** On the default WebGPU engine, which multisamples. */
window.castShadow = async (materialName, lightName) => {
  webGpu ??= await WebGPUEngine.CreateAsync(createCanvas());
  const { scene, light } = await createStage(webGpu, materialName, lightName);
  // A software driver takes long to compile the GPU's builder.
  EnableRayTracing(scene, { backend: "cpu" });
  new RayTracedShadowGenerator(light);
  new RayTracedAmbientOcclusion(scene);
  const values = await drawAndRead(scene);
  scene.dispose();
  return values;
};

/** Materials in GLSL, under a technique that blocks the light where z is above -1. */
window.injectGlsl = async (materialName, pass) => {
  webGl ??= new Engine(createCanvas());
  const { scene } = await createStage(webGl, materialName, "directional");
  const code = {
    readsSignals: true,
    lightVisibility: ["step(rtPosition.z, -1.0) * rtSignal(0, vec4(1.0))[0]"],
    occlusion: "0.5",
    irradiance: "vec4(0.0)",
    radiance: "vec4(0.0)",
  };
  const views = { passKind: () => pass, current: { width: SIZE, height: SIZE } };
  const active = [{ materialCode: () => code, bindMaterial() {} }];
  const plugin = new MaterialPlugin({ scene, views, active, traced: {}, linker: new MaterialLinker(null) });
  const values = await drawAndRead(scene);
  plugin.dispose();
  scene.dispose();
  return values;
};

/** On WebGL2. `weighed` has the catchers under a sun and a hemispheric light that give them as much light each. */
window.drawReceivers = async () => {
  const engine = new Engine(createCanvas());
  const both = await drawBothWays(engine, Object.keys(RECEIVERS), draw);
  const bounced = await drawWithBounce(engine, draw);
  const catchers = ["shadowOnly", "groundShadowOnly"];
  const { scene, sun } = await createRow(engine, catchers);
  new HemisphericLight("sky", Vector3.Up(), scene).intensity = Math.SQRT1_2;
  new RayTracedShadowGenerator(sun);
  new RayTracedAmbientOcclusion(scene, { radius: 0.1 });
  const weighed = readRow(await draw(scene), catchers);
  engine.dispose();
  return { ...both, bounced, weighed };
};
