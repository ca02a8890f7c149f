// Runs in the browser, and collects the fragment shaders that WebGL2 is given.
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { ClusteredLightContainer } from "@babylonjs/core/Lights/Clustered/clusteredLightContainer.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import {
  RayTracedAmbientOcclusion,
  RayTracedEnvironmentShadows,
  RayTracedGlobalIllumination,
  RayTracedShadowGenerator,
} from "../../src/pure.js";
import { WebGlBackend } from "../../src/render/backend/webgl/webGlBackend.js";

const shaders = {};
const kernels = new Map();

const { createKernel } = WebGlBackend.prototype;
WebGlBackend.prototype.createKernel = function (name, shader) {
  const program = createKernel.call(this, name, shader);
  kernels.set(name, program);
  return program;
};

window.collectShaders = async () => {
  const engine = new Engine(Object.assign(document.createElement("canvas"), { width: 8, height: 8 }));
  const scene = new Scene(engine);
  const camera = new FreeCamera("camera", new Vector3(0, 0, -5), scene);
  new HemisphericLight("sky", Vector3.Up(), scene);
  const sun = new DirectionalLight("sun", new Vector3(1, -1, 1), scene);
  const texture = RawTexture.CreateRGBATexture(new Uint8Array([128, 128, 255, 255]), 1, 1, scene);
  const maps = { albedoTexture: texture, bumpTexture: texture, metallicTexture: texture };
  // The blended one gives every ray its longest code, which reads opacity.
  const boxes = Object.entries({ opaque: 1, blended: 0.5 }).map(([name, alpha]) => {
    const material = Object.assign(new PBRMaterial(name, scene), { alpha, ...maps });
    return Object.assign(CreateBox(name, {}, scene), { material, receiveShadows: true });
  });
  const collect = async (label, ...effects) => {
    await Promise.all([scene, ...effects].map((one) => one.whenReadyAsync()));
    engine.currentRenderPassId = camera.renderPassId;
    for (const { name, subMeshes } of boxes) {
      const { defines, fragmentSourceCode } = subMeshes[0].effect;
      shaders[`material: ${name} PBR, ${label}`] = `#version 300 es\n#define WEBGL2\n${defines}\n${fragmentSourceCode}`;
    }
  };
  // A scene with a skeleton needs motion vectors.
  new Skeleton("skeleton", "skeleton", scene);
  await collect("stock");
  await collect("shadows", new RayTracedShadowGenerator(sun));
  await collect("shadows, probes", new RayTracedGlobalIllumination(scene));
  await new RayTracedAmbientOcclusion(scene).whenReadyAsync();
  await collect("all, lamps", new RayTracedShadowGenerator(new ClusteredLightContainer("lamps", [], scene)));
  const environment = new RayTracedEnvironmentShadows(scene);
  await environment.whenReadyAsync();
  const collectKernels = (suffix) => {
    for (const [name, { context, program }] of kernels) {
      shaders[`kernel: ${name}${suffix}`] = context.gl.getShaderSource(program.shaders[1]);
    }
    kernels.clear();
  };
  collectKernels("");
  // Coloured glass gives every shadow ray longer code.
  const glass = new PBRMaterial("glass", scene);
  glass.subSurface.isRefractionEnabled = true;
  glass.subSurface.tintColor.set(1, 0, 0);
  CreateBox("glass", {}, scene).material = glass;
  environment.dispose();
  scene.render();
  await collect("all, tinted", new RayTracedEnvironmentShadows(scene));
  collectKernels(", tinted");
  return shaders;
};
