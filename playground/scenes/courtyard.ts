// A scene made in code, with each kind of mesh that the plugin reads: plain, instanced and thin-instanced.
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateDisc } from "@babylonjs/core/Meshes/Builders/discBuilder.js";
import { CreateLathe } from "@babylonjs/core/Meshes/Builders/latheBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { CreateTorusKnot } from "@babylonjs/core/Meshes/Builders/torusKnotBuilder.js";
import { CreateTube } from "@babylonjs/core/Meshes/Builders/tubeBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import type { Scene } from "@babylonjs/core/scene.js";

/** The height of the plinth's top, where an exhibit stands. */
export const PLINTH_HEIGHT = 0.6;
const TERRACE_RADIUS = 6.6;

function paint(mesh: Mesh, color: string, metallic = 0, roughness = metallic ? 0.12 : 1): Mesh {
  const material = new PBRMaterial(mesh.name, mesh.getScene());
  mesh.material = Object.assign(material, {
    albedoColor: Color3.FromHexString(color).toLinearSpace(),
    metallic,
    roughness,
  });
  mesh.receiveShadows = true;
  return mesh;
}

function addDais(scene: Scene): void {
  paint(CreateDisc("Ground", { radius: 200 }, scene), "#bba496").rotation.x = Math.PI / 2;
  const steps = [
    ["Lower step", 3, "#efe4d6"],
    ["Upper step", 2.5, "#efe4d6"],
    ["Plinth", 2, "#2a8088"],
  ] as const;
  steps.forEach(([name, radius, color], index) => {
    const height = PLINTH_HEIGHT / steps.length;
    const step = CreateCylinder(name, { diameter: 2 * radius, height, tessellation: 128 }, scene);
    paint(step, color).position.y = (index + 0.5) * height;
  });
}

/** A half ring of arches behind the dais. */
function addArcade(scene: Scene): void {
  const [bays, radius, springHeight] = [9, 5.6, 2.9];
  const bayAngle = (1.05 * Math.PI) / bays;
  const span = radius * Math.sin(bayAngle / 2);
  const profile = [
    [0, 0],
    [0.34, 0],
    [0.34, 0.2],
    [0.27, 0.24],
    [0.29, 0.32],
    [0.2, 0.42],
    [0.17, 2.5],
    [0.22, 2.55],
    [0.17, 2.6],
    [0.3, 2.78],
    [0.3, springHeight],
    [0, springHeight],
  ];
  const shape = profile.map(([x, y]) => new Vector3(x, y, 0));
  const column = paint(CreateLathe("Column", { shape, tessellation: 48 }, scene), "#f3ebe0").convertToFlatShadedMesh();
  const path = Array.from({ length: 49 }, (_, i) => (i / 48) * Math.PI).map(
    (angle) => new Vector3(span * Math.cos(angle), springHeight + span * Math.sin(angle), 0),
  );
  const arch = paint(CreateTube("Arch", { path, radius: 0.19, tessellation: 32 }, scene), "#e2583e");

  for (let i = 0; i <= bays; i++) {
    const angle = (i - bays / 2) * bayAngle;
    const post = i === 0 ? column : column.createInstance(`Column ${i}`);
    post.position.set(radius * Math.sin(angle), 0, radius * Math.cos(angle));
    if (i === bays) break;
    const bow = i === 0 ? arch : arch.createInstance(`Arch ${i}`);
    const middle = (bow.rotation.y = angle + bayAngle / 2);
    bow.position.set(Math.sin(middle), 0, Math.cos(middle)).scaleInPlace(radius * Math.cos(bayAngle / 2));
  }
}

/** Hexagonal pillars that rise like hills around the terrace, coloured by height. */
function addHills(scene: Scene): void {
  const colors = ["#f0d9bd", "#f2b872", "#e98562", "#c25a6c", "#6f5a8e", "#39628c"];
  const matrices = colors.map((): number[] => []);
  const spacing = 0.62;
  for (let row = -44; row <= 44; row++) {
    for (let column = -38; column <= 38; column++) {
      const x = (column + (row & 1) / 2) * spacing;
      const z = row * spacing * Math.sqrt(0.75);
      const distance = Math.hypot(x, z);
      if (distance < TERRACE_RADIUS || distance > 23) continue;
      const swell = 0.55 + 0.25 * Math.sin(x * 0.55 + 1) * Math.cos(z * 0.45) + 0.2 * Math.sin(x * 0.21 - z * 0.33);
      const rise =
        Math.min((distance - TERRACE_RADIUS) / 7, 1) * (0.2 + 0.8 * Math.min(Math.max(z / distance + 0.4, 0), 1));
      const roughness = Math.abs((Math.sin(x * 91.7 + z * 47.3) * 437.5) % 1);
      const height = 0.06 + rise * (4.6 * swell + 0.6 * roughness);
      const matrix = Matrix.Scaling(1, height, 1).setTranslationFromFloats(x, height / 2, z);
      matrices[Math.min(Math.floor(Math.sqrt(height) * 3.1), colors.length - 1)].push(...matrix.asArray());
    }
  }
  colors.forEach((color, index) => {
    const pillar = CreateCylinder("Pillar", { diameter: spacing * 1.1, height: 1, tessellation: 6 }, scene);
    paint(pillar, color)
      .convertToFlatShadedMesh()
      .bakeTransformIntoVertices(Matrix.RotationY(Math.PI / 6));
    pillar.thinInstanceSetBuffer("matrix", new Float32Array(matrices[index]));
    pillar.thinInstanceEnablePicking = true;
  });
}

function addBalls(scene: Scene): void {
  const balls = [
    ["Chrome ball", 3.9, -1.5, 0.8, "#f2f2f2", 1],
    ["Coral ball", 2.75, -3, 0.42, "#ea5a47", 0],
    ["Ivory ball", 3.8, -3.1, 0.26, "#f6efe4", 0],
    ["Blue ball", -3.9, -0.9, 0.65, "#2b6cb0", 0],
    ["Copper ball", -2.6, -2.8, 0.4, "#f5b294", 1],
  ] as const;
  for (const [name, x, z, radius, color, metallic] of balls) {
    paint(CreateSphere(name, { diameter: 2 * radius, segments: 64 }, scene), color, metallic).position.set(
      x,
      radius,
      z,
    );
  }
}

/** Returns the sculpture on the plinth. */
export function createCourtyard(scene: Scene): Mesh {
  addDais(scene);
  addArcade(scene);
  addHills(scene);
  addBalls(scene);
  const options = { radius: 1.05, tube: 0.3, radialSegments: 640, tubularSegments: 64 };
  const knot = paint(CreateTorusKnot("Golden knot", options, scene), "#ffcb8a", 1, 0.25);
  knot.rotation.set(0, -0.25, Math.PI / 2);
  knot.position.y = PLINTH_HEIGHT - knot.getHierarchyBoundingVectors().min.y;
  return knot;
}
