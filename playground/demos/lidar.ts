// A lidar in a town square: each turn of the sensor is one batch of rays.
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreatePolyhedron } from "@babylonjs/core/Meshes/Builders/polyhedronBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { CreateTorusKnot } from "@babylonjs/core/Meshes/Builders/torusKnotBuilder.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { Scene } from "@babylonjs/core/scene.js";
import "babylon-raytracing";
import type { SceneHits } from "babylon-raytracing";

const CHANNELS = 32;
const MAX_COLUMNS = 2048;
/** Of the lowest and the highest beam, in radians. */
const ELEVATIONS = [-0.75, 0.25];
const RANGE = 14;
const RAY_FLOATS = 8;

document.body.insertAdjacentHTML(
  "beforeend",
  `<canvas style="position: fixed; inset: 0; width: 100%; height: 100%; touch-action: none"></canvas>
  <form style="position: fixed; top: 0; display: grid; padding: 8px; background: #fffc" autocomplete="off">
    <label>Columns <input name="count" type="range" min="64" max="${MAX_COLUMNS}" value="512"></label>
    <label>Back end <output name="backend"></output></label>
    <label>Points <output name="points"></output></label>
    <label>Nearest <output name="nearest"></output></label>
  </form>`,
);
const ui: Record<string, HTMLInputElement> = document.forms[0];
const canvas = document.querySelector("canvas")!;

async function main() {
  const options = { antialias: true, adaptToDeviceRatio: true };
  const hasWebGpu = await WebGPUEngine.IsSupportedAsync;
  const engine = hasWebGpu ? await WebGPUEngine.CreateAsync(canvas, options) : new Engine(canvas, true, options);
  addEventListener("resize", () => engine.resize());
  const scene = new Scene(engine);
  const camera = new ArcRotateCamera("Camera", 0, 0, 1, new Vector3(0, 0, 0), scene);
  camera.setPosition(new Vector3(3, 15, -21));
  Object.assign(camera, {
    fov: 0.6,
    minZ: 0.1,
    maxZ: 500,
    upperBetaLimit: 1.55,
    lowerRadiusLimit: 1,
    upperRadiusLimit: 60,
  });
  camera.attachControl();
  const { ground, statue } = createSquare(scene);
  const glow = Object.assign(new StandardMaterial("Glow", scene), {
    disableLighting: true,
    emissiveColor: Color3.White(),
  });
  const sensor = CreateCylinder("Sensor", { diameter: 0.35, height: 0.3 }, scene);
  const dot = CreatePolyhedron("Points", { type: 0, size: 0.03 }, scene);
  sensor.material = dot.material = glow;

  const rt = scene.enableRayTracing();
  for (const mesh of [sensor, dot]) rt.setMeshOptions(mesh, { excluded: true });
  await rt.whenReadyAsync({ batches: true });
  ui.backend.value = rt.backend.toUpperCase();

  let beams = createBeams(+ui.count.value);
  ui.count.oninput = () => (beams = createBeams(+ui.count.value));
  const paint = createPainter(dot, CHANNELS * MAX_COLUMNS);
  const startTime = performance.now();
  const scanAsync = async (): Promise<void> => {
    const [rays, angle] = [beams, (performance.now() - startTime) / 3000];
    const origin = new Vector3(3.8 * Math.sin(angle), 1.7, -3.8 * Math.cos(angle));
    for (let at = 0; at < rays.length; at += RAY_FLOATS) origin.toArray(rays, at);
    const hits = await rt.traceRaysAsync(rays);
    sensor.position = origin;
    ui.points.value = `${paint(rays, hits)} of ${hits.count}`;
    const nearest = rt.closestPoint(origin, { predicate: (mesh) => mesh !== ground });
    ui.nearest.value = `${nearest.pickedMesh!.name}, ${nearest.distance.toFixed(2)} m`;
    // One scan at a time, and at most one a frame.
    scene.onAfterRenderObservable.addOnce(() => void scanAsync());
  };
  await scanAsync();

  engine.runRenderLoop(() => scene.render());
  return {
    scenes: [scene],
    stand: { foot: Vector3.Zero(), size: 3.6 },
    onModel: () => statue.setEnabled(false),
  };
}

/** One turn of the sensor, from the origin. */
function createBeams(columns: number): Float32Array {
  const rays = new Float32Array(CHANNELS * columns * RAY_FLOATS);
  for (let i = 0; i < CHANNELS * columns; i++) {
    const up = ELEVATIONS[0] + ((ELEVATIONS[1] - ELEVATIONS[0]) * Math.floor(i / columns)) / (CHANNELS - 1);
    const around = (2 * Math.PI * i) / columns;
    rays.set(
      [Math.cos(up) * Math.cos(around), Math.sin(up), Math.cos(up) * Math.sin(around), RANGE],
      i * RAY_FLOATS + 4,
    );
  }
  return rays;
}

/** Returns a function that draws each hit as a dot, from red when near to blue when far, and counts them. */
function createPainter(dot: Mesh, capacity: number): (rays: Float32Array, hits: SceneHits) => number {
  const matrices = new Float32Array(16 * capacity).map((_, i) => +((i % 16) % 5 === 0));
  const colors = new Float32Array(4 * capacity).fill(1);
  dot.thinInstanceSetBuffer("matrix", matrices, 16, false);
  dot.thinInstanceSetBuffer("color", colors, 4, false);
  dot.alwaysSelectAsActiveMesh = true;
  const color = new Color3();
  return (rays, hits) => {
    let count = 0;
    for (let i = 0, at = 0; i < hits.count; i++, at += RAY_FLOATS) {
      if (!hits.isHit(i)) continue;
      const t = hits.t(i);
      for (let axis = 0; axis < 3; axis++) matrices[16 * count + 12 + axis] = rays[at + axis] + t * rays[at + 4 + axis];
      Color3.HSVtoRGBToRef(Math.max(0, (260 * (t - 2)) / (RANGE - 2)), 0.9, 1, color).toArray(colors, 4 * count++);
    }
    dot.thinInstanceCount = count;
    dot.thinInstanceBufferUpdated("matrix");
    dot.thinInstanceBufferUpdated("color");
    return count;
  };
}

/** A statue in a ring of trees, and houses around those, at night. */
function createSquare(scene: Scene): { ground: Mesh; statue: Mesh } {
  scene.clearColor = new Color4(0.06, 0.07, 0.1, 1);
  const sky = new HemisphericLight("Sky", new Vector3(0.4, 1, -0.2), scene);
  Object.assign(sky, { diffuse: new Color3(0.15, 0.17, 0.22), specular: Color3.Black() });
  for (let i = 0; i < 14; i++) {
    const angle = (2 * Math.PI * i) / 14;
    const place = (mesh: Mesh, distance: number, y: number): void => {
      mesh.position.set(distance * Math.sin(angle), y, distance * Math.cos(angle));
      mesh.rotation.y = angle;
    };
    const height = 2.6 + 1.6 * Math.cos(angle) + 0.5 * Math.sin(5 * i);
    place(CreateBox("House", { width: 3.4, height, depth: 2 }, scene), 9.5 + (i % 2), height / 2);
    if (i % 2) continue;
    place(CreateCylinder("Trunk", { diameter: 0.3, height: 1.6 }, scene), 6, 0.8);
    place(CreateSphere("Crown", { diameter: 1.6, segments: 8 }, scene), 6, 2.2);
  }
  const statue = CreateTorusKnot("Statue", { radius: 0.8, tube: 0.25, radialSegments: 96, tubularSegments: 12 }, scene);
  statue.position.y = 1.4;
  return { ground: CreateGround("Ground", { width: 60, height: 60 }, scene), statue };
}

export default main();
