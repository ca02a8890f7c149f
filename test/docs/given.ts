// What the manual's examples take for granted. Each is made when an example first names it.
import * as BABYLON from "@babylonjs/core/index.js";
import { createDeviceAsync, Format, packInstanceDescs, StructureType } from "../../src/device/index.js";
import "../../src/index.js";
import type { AccelerationStructure, BuildInputs, RayTracingDevice } from "../../src/device/index.js";

const { MeshBuilder, Vector3 } = BABYLON;

function once<T>(make: () => T): () => T {
  let value: T;
  return () => (value ??= make());
}

export type Given = ReturnType<typeof createGiven>;

export function createGiven(engine: BABYLON.WebGPUEngine) {
  const scene = once(() => {
    const scene = new BABYLON.Scene(engine);
    new BABYLON.FreeCamera("camera", new Vector3(0, 4, -6), scene).setTarget(Vector3.Zero());
    new BABYLON.DirectionalLight("sun", new Vector3(1, -2, 1), scene);
    MeshBuilder.CreateGround("ground", { width: 10, height: 10 }, scene);
    MeshBuilder.CreateBox("box", {}, scene).position.y = 0.5;
    return scene;
  });
  const sun = () => scene().lights[0] as BABYLON.DirectionalLight;
  const mesh = () => scene().getMeshByName("box") as BABYLON.Mesh;
  const rt = () => scene().enableRayTracing();
  const vector = (x: number, y: number, z: number) => () => new Vector3(x, y, z);
  const rays = () => new Float32Array([0.25, 5, 0.25, 0, 0, -1, 0, 100]);

  const device = once(() => createDeviceAsync({ gpu: engine._device }));
  const inputsOn = (on: RayTracingDevice): BuildInputs => {
    const vertexBuffer = {
      startAddress: on.createBuffer(Float32Array.of(0, 0, 0, 1, 0, 0, 0, 1, 0)).address,
      strideInBytes: 12,
    };
    const triangles = { vertexFormat: Format.R32G32B32_FLOAT, vertexCount: 3, vertexBuffer };
    return { type: StructureType.BottomLevel, geometryDescs: [{ triangles }] };
  };
  const instanceDescs = once(async () => {
    const on = await device();
    const accelerationStructure = on.build(inputsOn(on)).address;
    const transform = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0];
    return on.createBuffer(packInstanceDescs([{ transform, instanceMask: 0xff, accelerationStructure }])).address;
  });
  const sceneBuffer = async () => {
    await rt().whenReadyAsync({ batches: true });
    return rt().device.createBuffer(64);
  };
  const frameGraph = once(() => new BABYLON.FrameGraph(scene()));
  /** For examples that are not run. */
  const typed =
    <T>() =>
    (): T => {
      throw new Error("This name has only a type: mark the example with <!-- example: not run -->");
    };

  return {
    BABYLON: () => BABYLON,
    engine: () => engine,
    scene,
    camera: () => scene().activeCamera!,
    sun,
    light: sun,
    mesh,
    crate: mesh,
    ground: () => scene().getMeshByName("ground") as BABYLON.Mesh,
    material: () => new BABYLON.ShaderMaterial("material", scene(), { vertexSource: "", fragmentSource: "" }),
    rt,

    ray: () => new BABYLON.Ray(new Vector3(0, 5, 0), Vector3.Down()),
    rays,
    eye: vector(0, 2, -4),
    target: vector(0, 0.2, 3),
    point: vector(0, 1.5, 0),
    center: vector(0, 1, 0),
    position: vector(0.6, 0, 0),
    foot: vector(0.6, 0.4, 0),
    head: vector(0.6, 1.4, 0),
    motion: vector(-1, 0, 0),
    radius: () => 0.35,
    mask: () => 0xff,
    flags: () => 0,
    count: () => 1,
    rayBuffer: sceneBuffer,
    hitBuffer: sceneBuffer,

    gpuDevice: () => engine._device,
    device,
    instanceDescs,
    tlas: async () =>
      (await device()).build({ type: StructureType.TopLevel, numDescs: 1, instanceDescs: await instanceDescs() }),

    frameGraph,
    rendererTask: () => new BABYLON.FrameGraphObjectRendererTask("renderer", frameGraph(), scene()),
    worldPosition: () => new BABYLON.TransformBlock("position"),
    worldNormal: () => new BABYLON.TransformBlock("normal"),
    multiply: () => new BABYLON.MultiplyBlock("multiply"),

    canvas: typed<HTMLCanvasElement>(),
    urlOfTheFile: typed<string>(),
    mover: typed<BABYLON.ComputeShader>(),
    rayAddress: typed<number>(),
    hitAddress: typed<number>(),
    inputs: typed<BuildInputs>(),
    destination: typed<AccelerationStructure>(),
    onProgress: () => (_share: number) => {},
    signal: () => new AbortController().signal,
  };
}
