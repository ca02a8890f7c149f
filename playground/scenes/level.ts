// A small level: stairs up to a gallery, a ramp down from it, leaning pillars and a turnstile.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import type { Scene } from "@babylonjs/core/scene.js";

const GALLERY_HEIGHT = 2;
const STEP_COUNT = 8;

type Triple = [number, number, number];

export function tint(mesh: Mesh, color: string): Mesh {
  const material = new StandardMaterial(mesh.name, mesh.getScene());
  material.diffuseColor = Color3.FromHexString(color);
  material.specularColor = Color3.Black();
  mesh.material = material;
  return mesh;
}

function place(size: Triple, center: Triple, lean = 0): number[] {
  const rotation = Quaternion.FromEulerAngles(lean, 0, 0);
  return [...Matrix.Compose(new Vector3(...size), rotation, new Vector3(...center)).asArray()];
}

function repeat(mesh: Mesh, color: string, places: number[][]): Mesh {
  tint(mesh, color).thinInstanceSetBuffer("matrix", Float32Array.from(places.flat()));
  return mesh;
}

/** The floor is 16 by 14, around the origin. The sun is dimmed by `brightness`, and the sky with it. */
export function createLevel(scene: Scene, brightness = 1): { floor: Mesh; turnstile: Mesh; sun: DirectionalLight } {
  scene.clearColor = new Color3(0.62, 0.7, 0.8).scale(brightness).toColor4();
  new HemisphericLight("sky", Vector3.Up(), scene).intensity = 0.55 * brightness;
  const sun = new DirectionalLight("sun", new Vector3(-0.5, -1, 0.6), scene);
  sun.intensity = 0.6 * brightness;

  const blocks = (name: string, color: string, ...places: number[][]): Mesh =>
    repeat(CreateBox(name, {}, scene), color, places);
  const floor = blocks("Floor", "#cfc6b8", place([16, 0.4, 14], [0, -0.2, 0]));
  const sides = [-7.85, 7.85].map((x) => place([0.3, 2.2, 14], [x, 1.1, 0]));
  blocks("Wall", "#e8e0d2", ...sides, place([16, 4, 0.3], [0, 2, 7.15]), place([15.4, 0.9, 0.3], [0, 0.45, -6.85]));
  blocks("Gallery", "#2a8088", place([15.4, GALLERY_HEIGHT, 3], [0, GALLERY_HEIGHT / 2, 5.5]));
  const steps = Array.from({ length: STEP_COUNT }, (_, i) => {
    const height = (GALLERY_HEIGHT * (i + 1)) / STEP_COUNT;
    return place([2.6, height, 0.5], [-5.5, height / 2, 0.25 + 0.5 * i]);
  });
  blocks("Stairs", "#e0b05a", ...steps);
  const slope = Math.atan2(GALLERY_HEIGHT, 6);
  blocks("Ramp", "#e0b05a", place([2.6, 0.2, Math.hypot(GALLERY_HEIGHT, 6)], [5.5, 0.905, 1.03], -slope));
  const pillars = [-2.4, -0.8, 0.8, 2.4].map((x, i) => place([0.7, 2.6, 0.45], [x, 1.2, 2.6], 0.12 * (i - 1.5)));
  repeat(CreateCylinder("Pillar", { height: 1 }, scene), "#f3ebe0", pillars);
  repeat(CreateSphere("Mound", { segments: 24 }, scene), "#8fa876", [place([4, 1.3, 3], [1.5, 0, -4.6])]);

  const turnstile = tint(CreateBox("Turnstile", { width: 3.6, height: 1.2, depth: 0.2 }, scene), "#5668a8");
  turnstile.position.set(0, 0.6, -0.6);
  return { floor, turnstile, sun };
}
