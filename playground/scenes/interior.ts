import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { Scene } from "@babylonjs/core/scene.js";

type Triple = [number, number, number];

/** A room of 8 by 3 by 7 metres with three windows. `pose` puts the sun and the moving things where they are at a time. */
export function createInterior(scene: Scene): { sun: DirectionalLight; pose(seconds: number): void } {
  const paint = (color: Triple, roughness: number = 0.9, metallic: number = 0): PBRMaterial =>
    Object.assign(new PBRMaterial("Paint", scene), { albedoColor: new Color3(...color), roughness, metallic });
  const glow = (color: Triple): PBRMaterial => Object.assign(paint([0, 0, 0]), { emissiveColor: new Color3(...color) });
  const place = (mesh: Mesh, material: PBRMaterial, position: Triple): Mesh =>
    Object.assign(mesh, { material, position: new Vector3(...position), receiveShadows: true });
  const box = (name: string, material: PBRMaterial, position: Triple, [width, height, depth]: Triple): Mesh =>
    place(CreateBox(name, { width, height, depth }, scene), material, position);
  const ball = (name: string, material: PBRMaterial, position: Triple, diameter: number): Mesh =>
    place(CreateSphere(name, { diameter, segments: diameter > 0.5 ? 16 : 6 }, scene), material, position);

  const plaster = paint([0.75, 0.73, 0.7]);
  box("Floor", paint([0.6, 0.5, 0.4], 0.3), [0, -0.1, 0], [8.4, 0.2, 7.4]);
  box("Ceiling", plaster, [0, 3.1, 0], [8.4, 0.2, 7.4]);
  box("Back wall", plaster, [0, 1.5, 3.6], [8.4, 3, 0.2]);
  box("Front wall", plaster, [0, 1.5, -3.6], [8.4, 3, 0.2]);
  box("Teal wall", paint([0.1, 0.45, 0.45]), [4.1, 1.5, 0], [0.2, 3, 7]);
  box("Sill", plaster, [-4.1, 0.3, 0], [0.2, 0.6, 7]);
  box("Lintel", plaster, [-4.1, 2.8, 0], [0.2, 0.4, 7]);
  for (const z of [-3.15, -1.05, 1.05, 3.15]) box("Pier", plaster, [-4.1, 1.6, z], [0.2, 2, 0.7]);
  box("Rug", paint([0.7, 0.08, 0.05], 1), [-1.9, 0.01, 1.6], [2.6, 0.02, 2.4]);
  box("Screen", plaster, [1.9, 1.1, 2.5], [0.1, 2.2, 2]);
  box("Lamp", glow([14, 8, 3]), [3, 2.4, 3.45], [1.2, 0.12, 0.1]);
  ball("Mirror ball", paint([0.95, 0.95, 0.95], 0, 1), [-0.9, 0.52, 1.9], 1);
  ball("Brass ball", paint([0.95, 0.7, 0.3], 0.35, 1), [3, 0.4, 1.6], 0.8);
  const slab = box("Slab", paint([0.8, 0.65, 0.1]), [0, 0.7, 0.3], [0.9, 1.4, 0.25]);
  const orb = ball("Orb", glow([3, 8, 24]), [0, 0.5, 0], 0.2);

  scene.clearColor = new Color4(0.65, 0.8, 1, 1);
  const sky = new HemisphericLight("Sky", Vector3.Up(), scene);
  sky.diffuse.set(0.45, 0.55, 0.8);
  sky.groundColor.set(0.25, 0.22, 0.18);
  const sun = new DirectionalLight("Sun", Vector3.Down(), scene);
  sun.diffuse.set(1, 0.93, 0.8);
  sun.intensity = 9;
  sun.radius = 0.015;

  const pose = (seconds: number): void => {
    sun.direction = new Vector3(1, -0.6 - 0.15 * Math.sin(seconds / 7), 0.5 * Math.cos(seconds / 5)).normalize();
    sun.position = sun.direction.scale(-12);
    slab.position.x = 0.6 + 0.9 * Math.sin(seconds / 2);
    slab.rotation.y = seconds / 2;
    orb.position.set(2.4 + 1.2 * Math.cos(seconds), 1.3, 0.7 * Math.sin(seconds));
  };
  pose(0);
  return { sun, pose };
}
