// A compute shader writes every instance desc, and the TLAS is rebuilt from them in each frame, all on the GPU.
import { StorageBuffer } from "@babylonjs/core/Buffers/storageBuffer.js";
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { ComputeShader } from "@babylonjs/core/Compute/computeShader.js";
import "@babylonjs/core/Engines/WebGPU/Extensions/engine.computeShader.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { ShaderLanguage } from "@babylonjs/core/Materials/shaderLanguage.js";
import { ShaderMaterial } from "@babylonjs/core/Materials/shaderMaterial.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBoxVertexData } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import { BindRayQuery } from "babylon-raytracing";
import {
  Format,
  GeometryFlags,
  INSTANCE_DESC_BYTES,
  packAddresses,
  StructureType,
  type GpuDevice,
} from "babylon-raytracing/dxr";

const MAX_COUNT = 500_000;

const MOVE = `
// D3D12_RAYTRACING_INSTANCE_DESC.
struct InstanceDesc {
  rows: mat3x4f,
  idAndMask: u32,
  contributionAndFlags: u32,
  blas: vec2u,
}

struct Motion {
  blas: vec2u,
  seconds: f32,
  count: f32,
}

@group(0) @binding(0) var<storage, read_write> descs: array<InstanceDesc>;
@group(0) @binding(1) var<storage, read> motion: Motion;

const TAU = 6.2831853;
const STRANDS = 5u;

// Spreads indices evenly over [0, 1) when the step is an irrational fraction of 2^32.
fn scatter(index: u32, step: u32) -> f32 {
  return f32((index * step) >> 8u) / 16777216.0;
}

// Cubes stream along five strands that wind around a ring.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= u32(motion.count)) {
    return;
  }
  let strand = id.x % STRANDS;
  let depth = sqrt(scatter(id.x, 3518319155u));
  let around = TAU * scatter(id.x, 2882110345u) + motion.seconds * (0.22 - 0.1 * depth);
  let winding = TAU * f32(strand) / f32(STRANDS) + 2.0 * around - 0.5 * motion.seconds;
  let swirl = TAU * scatter(id.x, 2360945575u) + motion.seconds;
  let thickness = 0.62 * depth + 1.1 * pow(depth, 160.0);
  let section = 1.65 * vec2f(cos(winding), sin(winding)) + thickness * vec2f(cos(swirl), sin(swirl));
  let outward = vec3f(cos(around), 0.0, sin(around));
  let centre = outward * (5.6 + section.x) + vec3f(0.0, 3.0 + section.y, 0.0);

  let size = 1.75 / pow(motion.count, 1.0 / 3.0);
  let x = outward * cos(swirl) + vec3f(0.0, sin(swirl), 0.0);
  let z = vec3f(-outward.z, 0.0, outward.x);
  let rows = transpose(mat4x3f(x * size, cross(z, x) * size, z * size, centre));
  descs[id.x] = InstanceDesc(rows, strand | (0xffu << 24u), 0u, motion.blas);
}`;

const SHADE = `
#include<rayQuery>
varying screen: vec2f;
uniform eye: vec3f;
uniform clipToWorld: mat4x4f;

const FAR = 1000.0;
const LIFT = 0.002;
const TO_SUN = vec3f(0.801, 0.513, -0.308);
const SUN_COLOR = vec3f(1.7, 1.38, 1.0);
const HORIZON = vec3f(0.74, 0.68, 0.7);
const FLOOR = vec3f(0.62, 0.5, 0.42);
const COLORS = array(
  vec3f(0.85, 0.1, 0.06), vec3f(0.95, 0.45, 0.08), vec3f(0.85, 0.8, 0.7), vec3f(0.02, 0.34, 0.38), vec3f(0.05, 0.09, 0.35)
);

fn skyColor(direction: vec3f) -> vec3f {
  return mix(HORIZON, vec3f(0.2, 0.29, 0.52), sqrt(max(direction.y, 0.0)));
}

fn sunlight(point: vec3f, normal: vec3f) -> vec3f {
  let cosine = dot(normal, TO_SUN);
  if (cosine <= 0.0) {
    return vec3f(0.0);
  }
  let toSun = RayDescriptor(point + LIFT * normal, 0.0, TO_SUN, FAR);
  let shadow = traceRay(RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH, 0xffu, toSun);
  return select(SUN_COLOR * cosine, vec3f(0.0), rayHitFound(shadow));
}

fn radiance(ray: RayDescriptor) -> vec3f {
  var query: RayQuery;
  rayQueryTraceRayInline(&query, RAY_FLAG_FORCE_OPAQUE, 0xffu, ray);
  while (rayQueryProceed(&query)) {}

  // Rays that miss every cube meet the floor, the plane y = 0.
  var t = -ray.origin.y / ray.direction.y;
  var normal = vec3f(0.0, 1.0, 0.0);
  var color = FLOOR;
  if (rayQueryCommittedStatus(&query) == COMMITTED_TRIANGLE_HIT) {
    t = rayQueryCommittedRayT(&query);
    let corners = rayQueryCommittedTriangleObjectPositions(&query);
    let local = cross(corners[1] - corners[0], corners[2] - corners[0]);
    let across = rayQueryCommittedObjectToWorld4x3(&query) * vec4f(local, 0.0);
    normal = normalize(faceForward(across, ray.direction, across));
    color = COLORS[rayQueryCommittedInstanceID(&query)];
  } else if (ray.direction.y >= 0.0) {
    return skyColor(ray.direction);
  }
  let skylight = mix(0.7 * HORIZON, skyColor(normal), 0.5 + 0.5 * normal.y);
  return color * (skylight + sunlight(ray.origin + t * ray.direction, normal));
}

@fragment
fn main(input: FragmentInputs) -> FragmentOutputs {
  // Two samples on the pixel's diagonal smooth the outlines.
  let step = 0.25 * fwidth(fragmentInputs.screen);
  var color = vec3f(0.0);
  for (var side = -1.0; side <= 1.0; side += 2.0) {
    let point = uniforms.clipToWorld * vec4f(fragmentInputs.screen + side * step, 0.9, 1.0);
    let light = radiance(RayDescriptor(uniforms.eye, 0.0, normalize(point.xyz / point.w - uniforms.eye), FAR));
    color += smoothstep(vec3f(0.0), vec3f(1.0), pow(1.0 - exp2(-1.6 * light), vec3f(1.0 / 2.2)));
  }
  fragmentOutputs.color = vec4f(color / 2.0, 1.0);
}`;

document.body.insertAdjacentHTML(
  "beforeend",
  `<canvas style="position: fixed; inset: 0; width: 100%; height: 100%; touch-action: none"></canvas>
  <form style="position: fixed; top: 0; display: grid; padding: 8px; background: #fffc" autocomplete="off">
    <label>Instances <input name="count" type="range" min="500" max="${MAX_COUNT}" step="500" value="100000"></label>
    <label>Built each frame <output name="built"></output></label>
  </form>`,
);
const ui: Record<string, HTMLInputElement> = document.forms[0];
const canvas = document.querySelector("canvas")!;

async function main() {
  if (!(await WebGPUEngine.IsSupportedAsync)) throw new Error("This demo needs WebGPU.");
  const engine = await WebGPUEngine.CreateAsync(canvas, { adaptToDeviceRatio: true });
  addEventListener("resize", () => engine.resize());
  const scene = new Scene(engine);
  const camera = new ArcRotateCamera("Camera", 0, 0, 1, new Vector3(0, 1.2, 0), scene);
  camera.setPosition(new Vector3(2, 13, -19));
  Object.assign(camera, {
    fov: 0.6,
    minZ: 0.1,
    maxZ: 500,
    upperBetaLimit: 1.55,
    lowerRadiusLimit: 1,
    upperRadiusLimit: 60,
  });
  camera.attachControl();

  const rt = scene.enableRayTracing({ backend: "gpu" });
  await rt.whenReadyAsync({ batches: true, picking: false });
  const device = rt.device as GpuDevice;
  const blas = device.createStructure(StructureType.BottomLevel);
  /** Takes three corners for each triangle. One BLAS changes, and every instance shows it. */
  const setShape = (corners: Vector3[]): void => {
    const vertices = device.createBuffer(new Float32Array(corners.flatMap((corner) => corner.asArray())));
    const vertexBuffer = { startAddress: vertices.address, strideInBytes: 12 };
    const triangles = { vertexFormat: Format.R32G32B32_FLOAT, vertexCount: corners.length, vertexBuffer };
    device.build(
      { type: StructureType.BottomLevel, geometryDescs: [{ flags: GeometryFlags.Opaque, triangles }] },
      blas,
    );
    vertices.dispose();
  };
  const cube = CreateBoxVertexData({ size: 2 });
  setShape(Array.from(cube.indices!, (index) => Vector3.FromArray(cube.positions!, 3 * index)));

  const descs = new StorageBuffer(engine, MAX_COUNT * INSTANCE_DESC_BYTES);
  const motion = new StorageBuffer(engine, 16);
  motion.update(packAddresses([blas.address]));
  const bindingsMapping = { descs: { group: 0, binding: 0 }, motion: { group: 0, binding: 1 } };
  const mover = new ComputeShader("Move", engine, { computeSource: MOVE }, { bindingsMapping });
  mover.setStorageBuffer("descs", descs);
  mover.setStorageBuffer("motion", motion);
  await mover.dispatchWhenReady(1);

  const tlas = device.createStructure(StructureType.TopLevel);
  const instanceDescs = device.importBuffer(descs.getBuffer().underlyingResource).address;
  const build = (count: number): void => {
    motion.update(new Float32Array([performance.now() / 1000, count]), 8);
    mover.dispatch(Math.ceil(count / 64));
    // Babylon holds a dispatch until the frame ends, and the build must see what this one wrote.
    engine.flushFramebuffer();
    device.build({ type: StructureType.TopLevel, numDescs: count, instanceDescs }, tlas);
    ui.built.value = `${count} instances`;
  };
  build(1);
  BindRayQuery(createScreen(scene, SHADE), tlas);

  engine.runRenderLoop(() => {
    build(+ui.count.value);
    scene.render();
  });
  return { scenes: [scene], onShape: setShape };
}

/** Covers the screen with a fragment shader that knows the camera. */
function createScreen(scene: Scene, fragmentSource: string): ShaderMaterial {
  const vertexSource = `
attribute position: vec3f;
varying screen: vec2f;
@vertex fn main(input: VertexInputs) -> FragmentInputs {
  vertexOutputs.position = vec4f(vertexInputs.position.xy, 0.5, 1.0);
  vertexOutputs.screen = vertexInputs.position.xy;
}`;
  const options = { attributes: ["position"], uniforms: ["eye", "clipToWorld"], shaderLanguage: ShaderLanguage.WGSL };
  const material = new ShaderMaterial("Screen", scene, { vertexSource, fragmentSource }, options);
  Object.assign(CreatePlane("Screen", { size: 2 }, scene), { material, alwaysSelectAsActiveMesh: true });
  scene.onBeforeCameraRenderObservable.add((camera) => {
    material.setMatrix("clipToWorld", Matrix.Invert(camera.getViewMatrix().multiply(camera.getProjectionMatrix())));
    material.setVector3("eye", camera.globalPosition);
  });
  return material;
}

export default main();
