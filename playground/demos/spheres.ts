import { StorageBuffer } from "@babylonjs/core/Buffers/storageBuffer.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { ShaderLanguage } from "@babylonjs/core/Materials/shaderLanguage.js";
import { ShaderMaterial } from "@babylonjs/core/Materials/shaderMaterial.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { BindRayQuery } from "babylon-raytracing";
import { GeometryType, packInstanceDescs, StructureType } from "babylon-raytracing/dxr";
import { scatterOver, takeCorners } from "../scenes/modelShape.js";
import { createOrbitCamera } from "../shell/camera.js";
import { getGpuDeviceAsync, timeBuildAsync } from "../shell/device.js";
import { acceptModels } from "../shell/modelDrop.js";
import { showFigure } from "../shell/page.js";
import { countParameter } from "../shell/parameters.js";
import { shadingCode } from "../tracing/lighting.js";
import fragment from "./spheres.wgsl?raw";

const vertexSource = `
attribute position: vec3f;
varying screen: vec2f;
@vertex fn main(input: VertexInputs) -> FragmentInputs {
  vertexOutputs.position = vec4f(vertexInputs.position.xy, 0.5, 1.0);
  vertexOutputs.screen = vertexInputs.position.xy;
}`;

/** Centre and radius: one great sphere, and a sunflower spiral of small ones with a wave running through it. */
function sphereAt(index: number, seconds: number): number[] {
  if (index === 0) return [0, 1.6, 0, 1.6];
  const distance = 0.52 * Math.sqrt(index + 14);
  const radius = 0.2 + 0.2 * ((index * 0.7548777) % 1);
  const lift = 0.7 * Math.max(Math.sin(distance * 0.8 - seconds * 1.6), 0) ** 2;
  return [distance * Math.cos(index * 2.399963), radius + lift, distance * Math.sin(index * 2.399963), radius];
}

export async function start(scene: Scene): Promise<void> {
  const count = countParameter("count", 2000, 100_000);
  const camera = createOrbitCamera(scene, new Vector3(3, 5, -13), 0.9);
  const device = await getGpuDeviceAsync(scene);
  showFigure("Spheres", count.toLocaleString("en"));

  const spheres = new StorageBuffer(scene.getEngine() as WebGPUEngine, count * 16);
  const boxes = device.createBuffer(count * 24);
  const blas = device.createStructure(StructureType.BottomLevel);
  const tlas = device.createStructure(StructureType.TopLevel);
  const transform = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0];
  const instance = device.createBuffer(
    packInstanceDescs([{ transform, instanceMask: 0xff, accelerationStructure: blas.address }]),
  );
  const aabbs = { aabbCount: count, aabbs: { startAddress: boxes.address, strideInBytes: 24 } };
  let sculpture: number[][] | undefined;
  const build = (): void => {
    const all = sculpture ?? Array.from({ length: count }, (_, index) => sphereAt(index, performance.now() / 1000));
    spheres.update(new Float32Array(all.flat()));
    device.writeBuffer(
      boxes.address,
      new Float32Array(all.flatMap(([x, y, z, r]) => [x - r, y - r, z - r, x + r, y + r, z + r])),
    );
    device.build(
      { type: StructureType.BottomLevel, geometryDescs: [{ type: GeometryType.ProceduralPrimitiveAabbs, aabbs }] },
      blas,
    );
    device.build({ type: StructureType.TopLevel, numDescs: 1, instanceDescs: instance.address }, tlas);
  };
  build();
  await timeBuildAsync(device, build);

  const material = new ShaderMaterial(
    "spheres",
    scene,
    { vertexSource, fragmentSource: `#include<rayQuery>\n${shadingCode}${fragment}` },
    { attributes: ["position"], uniforms: ["eye", "clipToWorld"], shaderLanguage: ShaderLanguage.WGSL },
  );
  material.setStorageBuffer("spheres", spheres);
  BindRayQuery(material, tlas);
  Object.assign(CreatePlane("screen", { size: 2 }, scene), { material, alwaysSelectAsActiveMesh: true });

  // A dropped model is remade in spheres.
  acceptModels(scene, async (model) => {
    const { points, area } = scatterOver(takeCorners(model), count);
    const radius = 0.7 * Math.sqrt(area / count);
    const floor = points.reduce((lowest, { y }) => Math.min(lowest, y), 0) - radius;
    sculpture = points.map(({ x, y, z }) => [x, y - floor, z, radius].map((value) => 2 * value));
  });

  scene.onBeforeRenderObservable.add(() => {
    build();
    material.setMatrix("clipToWorld", Matrix.Invert(camera.getViewMatrix().multiply(camera.getProjectionMatrix())));
    material.setVector3("eye", camera.globalPosition);
  });
}
