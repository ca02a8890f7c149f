import type { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreatePolyhedron } from "@babylonjs/core/Meshes/Builders/polyhedronBuilder.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { SceneHits } from "babylon-raytracing";
import "babylon-raytracing";
import { createLevel, tint } from "../scenes/level.js";
import { createOrbitCamera } from "../shell/camera.js";
import { showFigure } from "../shell/page.js";
import { countParameter } from "../shell/parameters.js";

const CHANNELS = 32;
/** Of the lowest and the highest beam, in radians. */
const ELEVATIONS = [-0.75, 0.25];
const RANGE = 14;
const RAY_FLOATS = 8;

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

function glow(mesh: Mesh): Mesh {
  Object.assign(tint(mesh, "#ffffff").material as StandardMaterial, {
    disableLighting: true,
    emissiveColor: Color3.White(),
  });
  return mesh;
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

export async function start(scene: Scene): Promise<void> {
  createOrbitCamera(scene, new Vector3(3, 15, -21), 0);
  const { floor, turnstile } = createLevel(scene, 0.2);
  const sensor = glow(CreateCylinder("Sensor", { diameter: 0.35, height: 0.3 }, scene));
  const dot = glow(CreatePolyhedron("Points", { type: 0, size: 0.03 }, scene));
  const rt = scene.enableRayTracing();
  for (const mesh of [sensor, dot]) rt.setMeshOptions(mesh, { excluded: true });
  await rt.whenReadyAsync({ batches: true });
  showFigure("Back end", rt.backend.toUpperCase());

  const rays = createBeams(countParameter("count", 512, 8192));
  const paint = createPainter(dot, rays.length / RAY_FLOATS);
  const startTime = performance.now();
  const scanAsync = async (): Promise<void> => {
    const seconds = (performance.now() - startTime) / 1000;
    turnstile.rotation.y = 0.7 * seconds;
    const origin = new Vector3(3.2 * Math.sin(0.3 * seconds), 1.7, -1.2 - 2.2 * Math.cos(0.3 * seconds));
    for (let at = 0; at < rays.length; at += RAY_FLOATS) origin.toArray(rays, at);
    const hits = await rt.traceRaysAsync(rays);
    sensor.position = origin;
    showFigure("Points", `${paint(rays, hits)} of ${hits.count}`);
    const nearest = rt.closestPoint(origin, { predicate: (mesh) => mesh !== floor });
    showFigure("Nearest", `${nearest.pickedMesh!.name}, ${nearest.distance.toFixed(2)} m`);
    // One scan at a time, and at most one a frame.
    scene.onAfterRenderObservable.addOnce(() => void scanAsync());
  };
  await scanAsync();
}
