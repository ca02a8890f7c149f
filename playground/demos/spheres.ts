// Procedural geometry: a BLAS of boxes, and a RayQuery in a ShaderMaterial that finds the sphere in each.
import { StorageBuffer } from "@babylonjs/core/Buffers/storageBuffer.js";
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { ShaderLanguage } from "@babylonjs/core/Materials/shaderLanguage.js";
import { ShaderMaterial } from "@babylonjs/core/Materials/shaderMaterial.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import { BindRayQuery } from "babylon-raytracing";
import { GeometryType, packInstanceDescs, StructureType, type GpuDevice } from "babylon-raytracing/dxr";

const MAX_COUNT = 20_000;

const SHADER = `
#include<rayQuery>
varying screen: vec2f;
uniform eye: vec3f;
uniform clipToWorld: mat4x4f;
var<storage, read> spheres: array<vec4f>;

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

struct SphereHit {
  t: f32,
  index: i32,
}

// The structure offers each box that the ray meets; the shader says whether, and where, it holds a hit.
fn traceSpheres(flags: u32, ray: RayDescriptor) -> SphereHit {
  var query: RayQuery;
  rayQueryTraceRayInline(&query, flags, 0xffu, ray);
  while (rayQueryProceed(&query)) {
    let sphere = spheres[rayQueryCandidatePrimitiveIndex(&query)];
    let along = dot(sphere.xyz - ray.origin, ray.direction);
    let miss = ray.origin + along * ray.direction - sphere.xyz;
    let halfChordSquared = sphere.w * sphere.w - dot(miss, miss);
    let t = along - sqrt(max(halfChordSquared, 0.0));
    if (halfChordSquared > 0.0 && t >= ray.tMin && t <= rayQueryCommittedRayT(&query)) {
      rayQueryCommitProceduralPrimitiveHit(&query, t);
    }
  }
  if (rayQueryCommittedStatus(&query) == COMMITTED_NOTHING) {
    return SphereHit(ray.tMax, -1);
  }
  return SphereHit(rayQueryCommittedRayT(&query), i32(rayQueryCommittedPrimitiveIndex(&query)));
}

fn radiance(firstRay: RayDescriptor) -> vec3f {
  var ray = firstRay;
  var light = vec3f(0.0);
  var tint = vec3f(1.0);
  for (var bounce = 0; bounce < 4; bounce++) {
    // The floor is the plane y = 0, so the ray ends there.
    ray.tMax = select(FAR, min(-ray.origin.y / ray.direction.y, FAR), ray.direction.y < 0.0);
    let hit = traceSpheres(RAY_FLAG_NONE, ray);
    if (hit.t >= FAR) {
      return light + tint * (skyColor(ray.direction) + SUN_COLOR * 12.0 * pow(max(dot(ray.direction, TO_SUN), 0.0), 90.0));
    }

    var point = ray.origin + hit.t * ray.direction;
    var normal = vec3f(0.0, 1.0, 0.0);
    var color = FLOOR;
    if (hit.index >= 0) {
      normal = normalize(point - spheres[hit.index].xyz);
      color = COLORS[hit.index % 5];
    }
    point += LIFT * normal;

    let cosine = dot(normal, TO_SUN);
    var incoming = skyColor(normal) * (0.75 + 0.25 * normal.y);
    let toSun = RayDescriptor(point, 0.0, TO_SUN, FAR);
    if (cosine > 0.0 && traceSpheres(RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH, toSun).index < 0) {
      incoming += SUN_COLOR * cosine;
    }
    // Every seventh sphere is a mirror; the others and the floor are lacquered.
    let fresnel = mix(select(0.05, 0.9, hit.index % 7 == 0), 1.0, pow(saturate(1.0 + dot(normal, ray.direction)), 5.0));
    light += tint * (1.0 - fresnel) * color * incoming;
    tint *= fresnel;
    ray = RayDescriptor(point, 0.0, reflect(ray.direction, normal), FAR);
  }
  return light + tint * HORIZON * 0.5;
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
    <label>Spheres <input name="count" type="range" min="10" max="${MAX_COUNT}" value="2000"></label>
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
  const camera = new ArcRotateCamera("Camera", 0, 0, 1, new Vector3(0, 0.9, 0), scene);
  camera.setPosition(new Vector3(3, 5, -13));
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
  const spheres = new StorageBuffer(engine, MAX_COUNT * 16);
  const boxes = device.createBuffer(MAX_COUNT * 24);
  const blas = device.createStructure(StructureType.BottomLevel);
  const tlas = device.createStructure(StructureType.TopLevel);
  const transform = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0];
  const instance = device.createBuffer(
    packInstanceDescs([{ transform, instanceMask: 0xff, accelerationStructure: blas.address }]),
  );
  const build = (all: number[][]): void => {
    spheres.update(new Float32Array(all.flat()));
    device.writeBuffer(
      boxes.address,
      new Float32Array(all.flatMap(([x, y, z, r]) => [x - r, y - r, z - r, x + r, y + r, z + r])),
    );
    const aabbs = { aabbCount: all.length, aabbs: { startAddress: boxes.address, strideInBytes: 24 } };
    device.build(
      { type: StructureType.BottomLevel, geometryDescs: [{ type: GeometryType.ProceduralPrimitiveAabbs, aabbs }] },
      blas,
    );
    device.build({ type: StructureType.TopLevel, numDescs: 1, instanceDescs: instance.address }, tlas);
    ui.built.value = `${all.length} boxes`;
  };
  build([sphereAt(0, 0)]);

  const material = createScreen(scene, SHADER);
  material.setStorageBuffer("spheres", spheres);
  BindRayQuery(material, tlas);

  let arrange = (count: number): number[][] =>
    Array.from({ length: count }, (_, i) => sphereAt(i, performance.now() / 1000));
  engine.runRenderLoop(() => {
    build(arrange(+ui.count.value));
    scene.render();
  });
  return {
    scenes: [scene],
    /** Remakes a shape in spheres. */
    onShape(corners: Vector3[]): void {
      let sculpture: number[][] = [];
      arrange = (count) => (sculpture.length === count ? sculpture : (sculpture = scatterOver(corners, count)));
    },
  };
}

/** Centre and radius: one great sphere, and a sunflower spiral of small ones with a wave running through it. */
function sphereAt(index: number, seconds: number): number[] {
  if (index === 0) return [0, 1.6, 0, 1.6];
  const distance = 0.52 * Math.sqrt(index + 14);
  const radius = 0.2 + 0.2 * ((index * 0.7548777) % 1);
  const lift = 0.7 * Math.max(Math.sin(distance * 0.8 - seconds * 1.6), 0) ** 2;
  return [distance * Math.cos(index * 2.399963), radius + lift, distance * Math.sin(index * 2.399963), radius];
}

/** Spheres that cover triangles evenly, and rest on the floor. */
function scatterOver(corners: Vector3[], count: number): number[][] {
  const triangles = Array.from({ length: corners.length / 3 }, (_, i) => corners.slice(3 * i, 3 * i + 3));
  const areas = triangles.map(([a, b, c]) => b.subtract(a).cross(c.subtract(a)).length() / 2);
  const area = areas.reduce((sum, value) => sum + value);
  let [at, passed] = [0, areas[0]];
  const points = Array.from({ length: count }, (_, i) => {
    while (passed < (area * (i + 0.5)) / count) passed += areas[++at];
    const [a, b, c] = triangles[at];
    return Vector3.Lerp(a, Vector3.Lerp(b, c, (i * 0.5698403) % 1), Math.sqrt((i * 0.7548777) % 1));
  });
  const radius = 0.7 * Math.sqrt(area / count);
  const floor = points.reduce((lowest, { y }) => Math.min(lowest, y), 0) - radius;
  return points.map(({ x, y, z }) => [x, y - floor, z, radius].map((value) => 2 * value));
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
