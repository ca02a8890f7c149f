// Bounced light in a room: from probes, for each pixel or path traced, beside Babylon's own GIRSM.
import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import "@babylonjs/core/Engines/WebGPU/Extensions/engine.multiRender.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { ImageProcessingConfiguration } from "@babylonjs/core/Materials/imageProcessingConfiguration.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import "@babylonjs/core/Rendering/geometryBufferRendererSceneComponent.js";
import { GIRSM } from "@babylonjs/core/Rendering/GlobalIllumination/giRSM.js";
import { GIRSMManager } from "@babylonjs/core/Rendering/GlobalIllumination/giRSMManager.js";
import { ReflectiveShadowMap } from "@babylonjs/core/Rendering/reflectiveShadowMap.js";
import { Scene } from "@babylonjs/core/scene.js";
import {
  PathTracer,
  RayTracedGlobalIllumination,
  RayTracedReflections,
  RayTracedShadowGenerator,
} from "babylon-raytracing";

type Triple = [number, number, number];

document.body.insertAdjacentHTML(
  "beforeend",
  `<canvas style="position: fixed; inset: 0; width: 100%; height: 100%; touch-action: none"></canvas>
  <form style="position: fixed; top: 0; display: grid; padding: 8px; background: #fffc" autocomplete="off">
    <label>Bounced light <select name="mode">
      <option>Probes<option class="webgpu">Per pixel<option class="webgpu">Path tracer<option>GIRSM<option>None
    </select></label>
    <label>Reflections <input name="reflections" type="checkbox" checked><small></small></label>
    <label>Time runs <input name="time" type="checkbox" checked><small>The path tracer needs a still scene.</small></label>
    <label>Probe spacing <input name="spacing" type="range" min="0.5" max="2" step="0.1" value="0.6">
      <small>This light has no probes.</small></label>
    <label>Samples <output name="count">–</output></label>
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
  const camera = new ArcRotateCamera("Camera", 0, 0, 1, new Vector3(0, 1.1, 0), scene);
  camera.setPosition(new Vector3(0.9, 1.7, -3.2));
  Object.assign(camera, {
    fov: 1.05,
    minZ: 0.1,
    lowerBetaLimit: 1.05,
    upperBetaLimit: 1.55,
    lowerRadiusLimit: 0.3,
    upperRadiusLimit: 3.4,
  });
  camera.attachControl();
  scene.imageProcessingConfiguration.toneMappingEnabled = true;
  scene.imageProcessingConfiguration.toneMappingType = ImageProcessingConfiguration.TONEMAPPING_KHR_PBR_NEUTRAL;
  const { sun, slab, pose } = createInterior(scene);

  scene.enableRayTracing();
  const shadows = new RayTracedShadowGenerator(sun);
  const illumination = new RayTracedGlobalIllumination(scene);
  const reflections = hasWebGpu ? new RayTracedReflections(scene) : null;
  const tracer = hasWebGpu ? new PathTracer(scene) : null;

  const girsm = createGirsm(scene, sun);
  const apply = (): void => {
    const mode = ui.mode.value;
    const tracesPaths = mode === "Path tracer";
    illumination.isEnabled = mode === "Probes" || mode === "Per pixel";
    illumination.quality = mode === "Per pixel" ? "perPixel" : "probes";
    illumination.probeSpacing = +ui.spacing.value;
    shadows.isEnabled = !tracesPaths;
    if (reflections) reflections.isEnabled = ui.reflections.checked && !tracesPaths;
    if (tracer) tracer.isEnabled = tracesPaths;
    girsm.setEnabled(mode === "GIRSM");
    ui.spacing.disabled = !illumination.isEnabled;
    ui.time.disabled = tracesPaths;
    ui.reflections.disabled = tracesPaths || !reflections;
  };
  ui.reflections.nextSibling!.textContent = hasWebGpu ? "The path tracer always has them." : "They need WebGPU.";
  for (const option of document.querySelectorAll("option.webgpu")) {
    if (!hasWebGpu) Object.assign(option, { disabled: true, textContent: `${option.textContent} (needs WebGPU)` });
  }
  document.forms[0].oninput = apply;
  apply();

  let seconds = 0;
  engine.runRenderLoop(() => {
    if (ui.time.checked && !ui.time.disabled) pose((seconds += Math.min(engine.getDeltaTime() / 1000, 0.05)));
    scene.render();
    ui.count.value = tracer?.isEnabled ? String(tracer.sampleCount) : "–";
  });
  return {
    scenes: [scene],
    stand: { foot: new Vector3(0, 0, 0.2), size: 1.5 },
    onModel(model: AssetContainer): void {
      slab.setEnabled(false);
      girsm.add(model.meshes);
    },
  };
}

/** Babylon's own global illumination, from a reflective shadow map. It must be told of each mesh. */
function createGirsm(
  scene: Scene,
  sun: DirectionalLight,
): { add(meshes: AbstractMesh[]): void; setEnabled(isOn: boolean): void } {
  const engine = scene.getEngine();
  const size = (): { width: number; height: number } => ({
    width: engine.getRenderWidth(true),
    height: engine.getRenderHeight(true),
  });
  Object.assign(sun, { autoUpdateExtends: false, shadowMinZ: 1, shadowMaxZ: 24 });
  Object.assign(sun, { orthoLeft: -7, orthoRight: 7, orthoTop: 7, orthoBottom: -7 });
  const map = Object.assign(new ReflectiveShadowMap(scene, sun), { forceUpdateLightParameters: true });
  const manager = new GIRSMManager(scene, size());
  manager.addGIRSM(Object.assign(new GIRSM(map), { radius: 0.3, intensity: 0.05 }));
  engine.onResizeObservable.add(() => manager.setOutputDimensions(size()));
  const add = (meshes: AbstractMesh[]): void => {
    for (const mesh of meshes) if (mesh.material) map.addMesh(mesh);
    for (const material of new Set(meshes.map((mesh) => mesh.material))) if (material) manager.addMaterial(material);
  };
  add(scene.meshes);
  return { add, setEnabled: (isOn) => void (map.enable = manager.enable = isOn) };
}

/** A room of 8 by 3 by 7 metres with three windows. `pose` puts the sun and the moving things where they are at a time. */
function createInterior(scene: Scene): { sun: DirectionalLight; slab: Mesh; pose(seconds: number): void } {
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
  return { sun, slab, pose };
}

export default main();
