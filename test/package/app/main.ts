// A user's program, which sees only the installed package. It is type-checked, run in Node, and bundled for a browser.
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import "babylon-raytracing";
import { createDeviceAsync, Format, packInstanceDescs, StructureType } from "babylon-raytracing/dxr";
import { EnableRayTracing } from "babylon-raytracing/pure";

async function useScene() {
  const engine = new NullEngine();
  const scene = new Scene(engine);
  CreateBox("box", { size: 2 }, scene).position.y = 3;
  // Large enough to be built in a worker.
  CreateGround("ground", { width: 20, height: 20, subdivisions: 300 }, scene);
  const rt = scene.enableRayTracing();
  await rt.whenReadyAsync();
  // @ts-expect-error The declarations are real types.
  rt.backend satisfies number;
  const pick = scene.pickWithRay(new Ray(new Vector3(0.1, 10, 0.2), Vector3.Down()));
  const hits = await rt.traceRaysAsync(new Float32Array([5.01, 10, 5.02, 0, 0, -1, 0, 100]));
  const answers = {
    picked: [pick?.pickedMesh?.name, pick?.distance],
    traced: [rt.toPickingInfo(hits, 0).pickedMesh?.name, hits.t(0)],
    isOnePlugin: EnableRayTracing(scene) === rt,
  };
  engine.dispose();
  return answers;
}

async function useDevice(gpu?: GPUDevice) {
  const device = await createDeviceAsync({ gpu });
  const vertices = device.createBuffer(new Float32Array([0, 0, 0, 1, 0, 0, 0, 1, 0]));
  const vertexBuffer = { startAddress: vertices.address, strideInBytes: 12 };
  const triangles = { vertexFormat: Format.R32G32B32_FLOAT, vertexCount: 3, vertexBuffer };
  const blas = device.build({ type: StructureType.BottomLevel, geometryDescs: [{ triangles }] });
  const transform = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 4];
  const desc = { transform, instanceID: 7, instanceMask: 0xff, accelerationStructure: blas.address };
  const instanceDescs = device.createBuffer(packInstanceDescs([desc])).address;
  const tlas = device.build({ type: StructureType.TopLevel, numDescs: 1, instanceDescs });
  const hits = await device.traceRaysAsync(tlas, new Float32Array([0.25, 0.25, 0, 0, 0, 0, 1, 100]));
  device.dispose();
  return [device.backend, hits.t(0), hits.instanceID(0)];
}

export async function run(webGpu?: GPU) {
  const gpu = await (await webGpu?.requestAdapter())?.requestDevice();
  const answers = { ...(await useScene()), device: await useDevice(gpu) };
  gpu?.destroy();
  return answers;
}
