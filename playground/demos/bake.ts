// Bakes path-traced light into lightmaps on WebGPU, saves it, and draws a saved bake on any engine.
import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { ShadowGenerator } from "@babylonjs/core/Lights/Shadows/shadowGenerator.js";
import "@babylonjs/core/Lights/Shadows/shadowGeneratorSceneComponent.js";
import { ImageProcessingConfiguration } from "@babylonjs/core/Materials/imageProcessingConfiguration.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { HDRCubeTexture } from "@babylonjs/core/Materials/Textures/hdrCubeTexture.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { Scene } from "@babylonjs/core/scene.js";
import { BakedLighting, BakeLightingAsync } from "babylon-raytracing";
import { ApplyBakedLightingAsync, type AppliedLighting } from "babylon-raytracing/baked";

type Triple = [number, number, number];

document.body.insertAdjacentHTML(
  "beforeend",
  `<canvas style="position: fixed; inset: 0; width: 100%; height: 100%; touch-action: none"></canvas>
  <form style="position: fixed; top: 0; display: grid; padding: 8px; background: #fffc" autocomplete="off">
    <label>What to bake <select name="what">
      <option value="all">All of the light<option value="bounces">Sky and bounces<option value="occlusion">Occlusion alone
    </select></label>
    <label>Texels a side <select name="side"><option>64<option>512<option selected>1024<option>2048<option>4096</select></label>
    <label>Samples <select name="samples"><option>4<option>16<option selected>64<option>256<option>1024</select></label>
    <button name="bake" type="button" class="primary">Bake</button><small>It needs WebGPU. A saved bake opens here.</small>
    <label>Baked light <input name="shown" type="checkbox" checked><small>There is no bake yet.</small></label>
    <button name="save" type="button">Download the bake</button>
    <button name="images" type="button">Download its lightmaps</button>
    <label>Open a bake <input name="saved" type="file" accept=".bake"></label>
    <output name="result"></output>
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
  const { show } = createStage(scene);
  const { meshes: courtyard, ball } = createCourtyard(scene);
  show(courtyard);

  let light: AppliedLighting | null = null;
  let job: AbortController | null = null;
  const setLight = (next: AppliedLighting | null, result = ""): void => {
    light?.dispose();
    light = next;
    ui.shown.checked = true;
    ui.shown.disabled = !light;
    ui.save.disabled = ui.images.disabled = !(light instanceof BakedLighting);
    ui.result.value = result;
  };
  setLight(null);
  ui.shown.oninput = () => void (light!.isEnabled = ui.shown.checked);

  ui.bake.disabled = !hasWebGpu;
  ui.bake.onclick = async () => {
    if (job) return job.abort();
    const [{ signal }, start] = [(job = new AbortController()), performance.now()];
    ui.bake.textContent = "Cancel";
    const { min, max } = scene.getWorldExtends();
    try {
      const bake = await BakeLightingAsync(scene, {
        directLight: ui.what.value === "all",
        occlusionOnly: ui.what.value === "occlusion",
        size: +ui.side.value,
        samples: +ui.samples.value,
        // A draft gets few probes, since each costs about what 50 texels do.
        probeSpacing: +ui.side.value < 1024 ? Vector3.Distance(min, max) / Math.sqrt(+ui.side.value) : undefined,
        // What moves is lit by probes. With no predicate, that is whatever has an animation or a skeleton.
        predicate: ball.isDisposed() ? undefined : (mesh) => mesh !== ball,
        onProgress: (fraction) => (ui.bake.textContent = `Cancel (${Math.floor(100 * fraction)}% done)`),
        signal,
      });
      setLight(bake, `Baked in ${((performance.now() - start) / 1000).toFixed(1)} s.`);
    } catch (error) {
      if (!signal.aborted) ui.result.value = (error as Error).message;
    } finally {
      job = null;
      ui.bake.textContent = "Bake";
    }
  };

  ui.save.onclick = async () => download(new Blob([await (light as BakedLighting).saveAsync()]), "light.bake");
  ui.images.onclick = async () => {
    const pages = await (light as BakedLighting).exportLightmapsAsync();
    pages.forEach((page, i) => download(page, `lightmap-${i}.hdr`));
  };
  // This is all that the app that you ship needs, with the bytes from a fetch.
  ui.saved.onchange = async () => {
    const [file] = ui.saved.files!;
    ui.saved.value = "";
    job?.abort();
    try {
      setLight(await ApplyBakedLightingAsync(scene, file), `Lit by ${file.name}.`);
    } catch (error) {
      ui.result.value = (error as Error).message;
    }
  };

  let seconds = 0;
  engine.runRenderLoop(() => {
    seconds += Math.min(engine.getDeltaTime() / 1000, 0.05);
    ball.position.set(2.6 * Math.sin(seconds / 2), 1.1, -0.6 - 1.5 * Math.cos(seconds / 2));
    scene.render();
  });
  return {
    scenes: [scene],
    /** To bake a model of your own, add it to the scene and then call this. It is not moved, so its bake fits in your app. */
    onModel(model: AssetContainer): void {
      job?.abort();
      setLight(null);
      for (const mesh of courtyard.splice(0)) mesh.dispose();
      show(model.meshes);
    },
  };
}

function download(blob: Blob, name: string): void {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// From here on it is plain Babylon.

/** A camera, a sky, and a sun with a shadow map. `show` fits them to some meshes. */
function createStage(scene: Scene): { show(meshes: AbstractMesh[]): void } {
  const camera = new ArcRotateCamera("Camera", 0, 0, 1, Vector3.Zero(), scene);
  camera.attachControl();
  scene.imageProcessingConfiguration.toneMappingEnabled = true;
  scene.imageProcessingConfiguration.toneMappingType = ImageProcessingConfiguration.TONEMAPPING_KHR_PBR_NEUTRAL;
  scene.clearColor = new Color4(0.66, 0.75, 0.87, 1);
  // A Radiance .hdr panorama of 8 by 4 pixels, from the zenith down to the ground.
  const rows = [[90, 125, 200], [165, 180, 205], [100, 92, 82], [80, 72, 62]]; // prettier-ignore
  const pixels = Uint8Array.from(rows.flatMap((color) => Array.from({ length: 8 }, () => [...color, 128]).flat()));
  const sky = URL.createObjectURL(new Blob(["#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 4 +X 8\n", pixels]));
  scene.environmentTexture = new HDRCubeTexture(sky, scene, 16);
  const sun = new DirectionalLight("Sun", new Vector3(0.75, -1, -0.1).normalize(), scene);
  Object.assign(sun, { intensity: 3, diffuse: new Color3(1, 0.92, 0.78), radius: 0.02, autoCalcShadowZBounds: true });
  const shadows = Object.assign(new ShadowGenerator(2048, sun), { usePercentageCloserFiltering: true, bias: 0.002 });

  const show = (meshes: AbstractMesh[]): void => {
    const shown = new Set(meshes);
    const { min, max } = scene.getWorldExtends((mesh) => shown.has(mesh));
    const [centre, size] = [Vector3.Center(min, max), Vector3.Distance(min, max) || 1];
    const radius = (1.05 * size) / Math.min(scene.getEngine().getAspectRatio(camera), 1);
    Object.assign(camera, { target: centre, alpha: 1.3, beta: 1.2, radius, minZ: size / 500, maxZ: size * 20 });
    Object.assign(camera, {
      lowerRadiusLimit: size / 100,
      wheelDeltaPercentage: 0.02,
      panningSensibility: 2000 / size,
    });
    sun.position = centre.subtract(sun.direction.scale(size));
    shadows.normalBias = size / 1000;
    shadows.getShadowMap()!.renderList = [...meshes];
  };
  return { show };
}

/** A colonnade with a lantern, and a ball that moves through it. */
function createCourtyard(scene: Scene): { meshes: AbstractMesh[]; ball: Mesh } {
  const meshes: AbstractMesh[] = [];
  const paint = (...color: Triple): PBRMaterial =>
    Object.assign(new PBRMaterial("Paint", scene), { albedoColor: new Color3(...color), roughness: 0.9, metallic: 0 });
  const add = (mesh: Mesh, material: PBRMaterial, position: Triple): Mesh => {
    meshes.push(Object.assign(mesh, { material, position: new Vector3(...position), receiveShadows: true }));
    return mesh;
  };
  const box = (name: string, material: PBRMaterial, position: Triple, [width, height, depth]: Triple): Mesh =>
    add(CreateBox(name, { width, height, depth }, scene), material, position);

  const [plaster, clay] = [paint(0.78, 0.75, 0.7), paint(0.7, 0.12, 0.06)];
  box("Floor", paint(0.62, 0.56, 0.48), [0, -0.1, 0], [9, 0.2, 7]);
  box("Back wall", plaster, [0, 1.5, -3.4], [9, 3, 0.2]);
  box("Red wall", clay, [4.4, 1.5, 0.1], [0.2, 3, 6.8]);
  box("Teal wall", paint(0.08, 0.45, 0.45), [-4.4, 1.5, -1.9], [0.2, 3, 2.8]);
  box("Roof", plaster, [0, 3.1, -2], [9, 0.2, 3]);
  box("Bench", plaster, [-1.5, 0.22, -3], [2.4, 0.44, 0.6]);
  for (const step of [0, 1, 2])
    box("Step", plaster, [3.1 + 0.2 * step, 0.1 + 0.2 * step, 2], [2.4 - 0.4 * step, 0.2, 2]);
  const glow = Object.assign(paint(0, 0, 0), { emissiveColor: new Color3(16, 9, 3) });
  box("Lantern", glow, [-1.5, 2, -3.1], [0.25, 0.35, 0.25]);
  // Instances share one geometry, and each still gets its own light.
  const column = add(CreateCylinder("Column", { height: 3, diameter: 0.36 }, scene), plaster, [-3.4, 1.5, -0.8]);
  for (const x of [-1.2, 1.2, 3.4]) {
    meshes.push(Object.assign(column.createInstance("Column"), { position: new Vector3(x, 1.5, -0.8) }));
  }
  add(CreateSphere("Globe", { diameter: 1.2, segments: 16 }, scene), plaster, [-2.4, 0.6, 1.9]);
  return { meshes, ball: add(CreateSphere("Ball", { diameter: 0.5, segments: 12 }, scene), plaster, [0, 1.1, 0]) };
}

export default main();
