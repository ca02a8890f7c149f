// Ray-traced shadows of a sun, beside Babylon's shadow map.
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { ShadowGenerator } from "@babylonjs/core/Lights/Shadows/shadowGenerator.js";
import "@babylonjs/core/Lights/Shadows/shadowGeneratorSceneComponent.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { CreateTorusKnot } from "@babylonjs/core/Meshes/Builders/torusKnotBuilder.js";
import { CreateTube } from "@babylonjs/core/Meshes/Builders/tubeBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { Scene } from "@babylonjs/core/scene.js";
import { RayTracedShadowGenerator } from "babylon-raytracing";

document.body.insertAdjacentHTML(
  "beforeend",
  `<canvas style="position: fixed; inset: 0; width: 100%; height: 100%; touch-action: none"></canvas>
  <form style="position: fixed; top: 0; display: grid; padding: 8px; background: #fffc" autocomplete="off">
    <label>Shadows <select name="kind"><option>Ray traced<option>Shadow map</select></label>
    <label>Sun's width <input name="width" type="range" max="16" step="0.1" value="4">
      <small>A shadow map has the same softness everywhere.</small></label>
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
  const camera = new ArcRotateCamera("Camera", 0, 0, 1, new Vector3(0, 1, 0), scene);
  camera.setPosition(new Vector3(5, 7.5, -13));
  Object.assign(camera, {
    fov: 0.6,
    minZ: 0.1,
    maxZ: 500,
    upperBetaLimit: 1.55,
    lowerRadiusLimit: 1,
    upperRadiusLimit: 60,
  });
  camera.attachControl();
  scene.clearColor = new Color4(0.8, 0.76, 0.76, 1);
  const sky = new HemisphericLight("Sky", Vector3.Up(), scene);
  Object.assign(sky, { diffuse: new Color3(0.42, 0.47, 0.62), groundColor: new Color3(0.42, 0.35, 0.3) });
  const sun = new DirectionalLight("Sun", new Vector3(-0.78, -0.5, 0.3), scene);
  Object.assign(sun, {
    diffuse: new Color3(1.05, 0.9, 0.62),
    position: sun.direction.scale(-20),
    shadowMinZ: 1,
    shadowMaxZ: 45,
  });
  const { ground, sculpture } = createCourtyard(scene);

  scene.enableRayTracing();
  const shadows = new RayTracedShadowGenerator(sun);

  const map = new ShadowGenerator(2048, sun);
  Object.assign(map, { usePercentageCloserFiltering: true, bias: 0.002, normalBias: 0.02 });
  const apply = (): void => {
    const isTraced = (shadows.isEnabled = ui.kind.value === "Ray traced");
    shadows.radius = (+ui.width.value / 2) * (Math.PI / 180);
    ui.width.disabled = !isTraced;
    map.getShadowMap()!.renderList = isTraced ? [] : scene.meshes.filter((mesh) => mesh !== ground);
  };
  document.forms[0].oninput = apply;
  apply();

  engine.runRenderLoop(() => {
    sculpture.rotation.y += engine.getDeltaTime() / 3000;
    scene.render();
  });
  return {
    scenes: [scene],
    stand: { foot: new Vector3(0, 0.6, 0), size: 3.4 },
    onModel(): void {
      sculpture.setEnabled(false);
      apply();
    },
  };
}

function paint(mesh: Mesh, color: string): Mesh {
  const colors = { diffuseColor: Color3.FromHexString(color), specularColor: Color3.Black() };
  const material = Object.assign(new StandardMaterial(mesh.name, mesh.getScene()), colors);
  return Object.assign(mesh, { material, receiveShadows: true });
}

/** A sculpture on three steps, before a half ring of arches. */
function createCourtyard(scene: Scene): { ground: Mesh; sculpture: Mesh } {
  const ground = paint(CreateGround("Ground", { width: 400, height: 400 }, scene), "#e6d6c6");
  ["#f5ede2", "#f5ede2", "#2a8088"].forEach((color, i) => {
    const step = CreateCylinder("Step", { diameter: 6 - i, height: 0.2, tessellation: 64 }, scene);
    paint(step, color).position.y = 0.1 + 0.2 * i;
  });
  const sculpture = paint(
    CreateTorusKnot("Knot", { radius: 1, tube: 0.28, radialSegments: 128, tubularSegments: 16 }, scene),
    "#f2b544",
  );
  sculpture.position.y = 2.4;
  paint(CreateSphere("Ball", { diameter: 1.4, segments: 16 }, scene), "#2b6cb0").position.set(3.9, 0.7, -1.5);

  const [bays, radius, height] = [9, 5.6, 2.9];
  const bay = (1.05 * Math.PI) / bays;
  const column = paint(CreateCylinder("Column", { diameterBottom: 0.5, diameterTop: 0.38, height }, scene), "#f3ebe0");
  const path = Array.from({ length: 25 }, (_, i) =>
    new Vector3(Math.cos((i * Math.PI) / 24), Math.sin((i * Math.PI) / 24), 0).scale(radius * Math.sin(bay / 2)),
  );
  const arch = paint(CreateTube("Arch", { path, radius: 0.19, tessellation: 16 }, scene), "#e2583e");
  const place = (source: Mesh, i: number, angle: number, distance: number, y: number): void => {
    const mesh = i === 0 ? source : source.createInstance(`${source.name} ${i}`);
    mesh.position.set(distance * Math.sin(angle), y, distance * Math.cos(angle));
    mesh.rotation.y = angle;
  };
  for (let i = 0; i <= bays; i++) place(column, i, (i - bays / 2) * bay, radius, height / 2);
  for (let i = 0; i < bays; i++) place(arch, i, (i + 0.5 - bays / 2) * bay, radius * Math.cos(bay / 2), height);
  return { ground, sculpture };
}

export default main();
