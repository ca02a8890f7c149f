import { StorageBuffer } from "@babylonjs/core/Buffers/storageBuffer.js";
import { ComputeShader } from "@babylonjs/core/Compute/computeShader.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBoxVertexData } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { BindRayQuery } from "babylon-raytracing";
import { Format, GeometryFlags, INSTANCE_DESC_BYTES, packAddresses, StructureType } from "babylon-raytracing/dxr";
import { takeCorners } from "../scenes/modelShape.js";
import { createOrbitCamera } from "../shell/camera.js";
import { getGpuDeviceAsync, timeBuildAsync } from "../shell/device.js";
import { acceptModels } from "../shell/modelDrop.js";
import { showFigure } from "../shell/page.js";
import { countParameter } from "../shell/parameters.js";
import { TracedLayer } from "../tracing/tracedLayer.js";
import move from "./instancesMove.wgsl?raw";
import shade from "./instancesShade.wgsl?raw";

export async function start(scene: Scene): Promise<void> {
  const count = countParameter("count", 100_000, 500_000);
  const engine = scene.getEngine() as WebGPUEngine;
  createOrbitCamera(scene, new Vector3(2, 13, -19), 1.2);
  const device = await getGpuDeviceAsync(scene);
  showFigure("Instances", count.toLocaleString("en"));

  const cube = CreateBoxVertexData({ size: 2 });
  const triangles = {
    vertexFormat: Format.R32G32B32_FLOAT,
    vertexCount: 24,
    vertexBuffer: { startAddress: device.createBuffer(new Float32Array(cube.positions!)).address, strideInBytes: 12 },
    indexFormat: Format.R16_UINT,
    indexCount: 36,
    indexBuffer: device.createBuffer(new Uint16Array(cube.indices!)).address,
  };
  const blas = device.build({
    type: StructureType.BottomLevel,
    geometryDescs: [{ flags: GeometryFlags.Opaque, triangles }],
  });

  const descs = new StorageBuffer(engine, count * INSTANCE_DESC_BYTES);
  const motion = new StorageBuffer(engine, 16);
  motion.update(packAddresses([blas.address]));
  const bindingsMapping = { descs: { group: 0, binding: 0 }, motion: { group: 0, binding: 1 } };
  const mover = new ComputeShader("move", engine, { computeSource: move }, { bindingsMapping });
  mover.setStorageBuffer("descs", descs);
  mover.setStorageBuffer("motion", motion);
  await mover.dispatchWhenReady(Math.ceil(count / 64));

  const tlas = device.createStructure(StructureType.TopLevel);
  const instanceDescs = device.importBuffer(descs.getBuffer().underlyingResource).address;
  const build = (): void => {
    motion.update(new Float32Array([performance.now() / 1000]), 8);
    mover.dispatch(Math.ceil(count / 64));
    // Babylon holds a dispatch until the frame ends, and the build must see what this one wrote.
    engine.flushFramebuffer();
    device.build({ type: StructureType.TopLevel, numDescs: count, instanceDescs }, tlas);
  };
  build();
  await timeBuildAsync(device, build);

  // A dropped model takes the cube's place: one BLAS changes, and every instance shows it.
  acceptModels(scene, async (model) => {
    const corners = takeCorners(model);
    const vertices = device.createBuffer(new Float32Array(corners.flatMap((corner) => corner.asArray())));
    const vertexBuffer = { startAddress: vertices.address, strideInBytes: 12 };
    const triangles = { vertexFormat: Format.R32G32B32_FLOAT, vertexCount: corners.length, vertexBuffer };
    device.build(
      { type: StructureType.BottomLevel, geometryDescs: [{ flags: GeometryFlags.Opaque, triangles }] },
      blas,
    );
    vertices.dispose();
  });

  const layer = new TracedLayer(scene, shade);
  BindRayQuery(layer.shader, tlas);
  scene.onBeforeRenderObservable.add(() => {
    build();
    layer.samples = 0;
    layer.trace(2);
  });
}
