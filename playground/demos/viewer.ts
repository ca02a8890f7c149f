// A model viewer: stock Babylon on the left, and the same scene with RayTracedLighting on the right.
import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import "@babylonjs/core/Culling/ray.js";
import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { BackgroundMaterial } from "@babylonjs/core/Materials/Background/backgroundMaterial.js";
import { ImageProcessingConfiguration } from "@babylonjs/core/Materials/imageProcessingConfiguration.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { CubeTexture } from "@babylonjs/core/Materials/Textures/cubeTexture.js";
import { HDRFiltering } from "@babylonjs/core/Materials/Textures/Filtering/hdrFiltering.js";
import { HDRCubeTexture } from "@babylonjs/core/Materials/Textures/hdrCubeTexture.js";
import { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.js";
import { Texture } from "@babylonjs/core/Materials/Textures/texture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Curve3 } from "@babylonjs/core/Maths/math.path.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateLathe } from "@babylonjs/core/Meshes/Builders/latheBuilder.js";
import { CreateRibbon } from "@babylonjs/core/Meshes/Builders/ribbonBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { CreateTorusKnot } from "@babylonjs/core/Meshes/Builders/torusKnotBuilder.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { CubeMapToSphericalPolynomialTools } from "@babylonjs/core/Misc/HighDynamicRange/cubemapToSphericalPolynomial.js";
import { Scene } from "@babylonjs/core/scene.js";
import { ShadowOnlyMaterial } from "@babylonjs/materials/shadowOnly/shadowOnlyMaterial.js";
import { PathTracer, RayTracedLighting } from "babylon-raytracing";

type Triple = [number, number, number];

interface Sky {
  zenith: Triple;
  horizon: Triple;
  ground: Triple;
  /** Discs of light: their bearing, height and radius in degrees, and what a white surface that faces them reflects. */
  lamps: [number, number, number, Triple][];
}

// prettier-ignore
const SKIES: Record<string, Sky> = {
  Studio: {
    zenith: [0.12, 0.12, 0.13], horizon: [0.2, 0.2, 0.21], ground: [0.66, 0.64, 0.62],
    lamps: [[85, 40, 11, [1.35, 1.27, 1.16]], [-50, 25, 16, [0.2, 0.22, 0.27]], [-150, 50, 9, [0.22, 0.22, 0.24]]],
  },
  Noon: {
    zenith: [0.1, 0.22, 0.55], horizon: [0.55, 0.62, 0.72], ground: [0.6, 0.53, 0.43],
    lamps: [[70, 48, 2, [1.3, 1.2, 1.02]]],
  },
  Sunset: {
    zenith: [0.1, 0.14, 0.32], horizon: [0.62, 0.36, 0.28], ground: [0.36, 0.23, 0.19],
    lamps: [[100, 19, 2.5, [2.4, 1.35, 0.55]]],
  },
  Night: {
    zenith: [0.008, 0.01, 0.025], horizon: [0.025, 0.03, 0.06], ground: [0.07, 0.075, 0.11],
    lamps: [[80, 35, 6, [1.3, 0.6, 0.3]], [-80, 30, 6, [0.15, 0.45, 1.1]]],
  },
};

const FILL = "position: fixed; inset: 0; width: 100%; height: 100%";
const TAG = "position: absolute; padding: 3px 10px; border-radius: 1em; background: #16151ccc; white-space: nowrap";
document.body.insertAdjacentHTML(
  "beforeend",
  `<canvas id="traced" style="${FILL}; touch-action: none"></canvas>
  <canvas id="stock" style="${FILL}; pointer-events: none"></canvas>
  <div id="divider" style="position: fixed; inset-block: 0; width: 2px; padding-inline: 15px; translate: -50%;
    background: #fff content-box; color: #fff; cursor: ew-resize; touch-action: none; user-select: none">
    <span style="${TAG}; top: 136px; right: 22px">◂ Stock Babylon</span>
    <span style="${TAG}; top: 136px; left: 22px">Ray traced ▸</span>
  </div>
  <div id="picked" style="${TAG}; position: fixed; color: #fff; pointer-events: none" hidden></div>
  <form style="position: fixed; top: 0; display: grid; padding: 8px; background: #fffc" autocomplete="off">
    <label>Compare <input name="split" type="range" max="100" step="any" value="42"></label>
    <label>Sky <select name="sky"><option>${Object.keys(SKIES).join("<option>")}<option hidden>Yours</select></label>
    <label>Turn the sky <input name="turn" type="range" max="360" value="0"></label>
    <label>Exposure <input name="stops" type="range" min="-3" max="3" step="0.1" value="0"></label>
    <label>Shadow catcher <input name="catcher" type="checkbox" checked></label>
    <label>Path tracer <input name="paths" type="checkbox"><small>It needs WebGPU.</small></label>
    <label>Samples <output name="count">–</output></label>
    <label>Still <select name="still">
      <option value="1">Window size<option value="2">Twice as large<option value="cutout">No background
    </select></label>
    <label>Still's samples <select name="samples"><option>4<option>32<option selected>256<option>2048</select></label>
    <button name="save" type="button">Save a path-traced PNG</button><small>It needs WebGPU.</small>
  </form>`,
);
const ui: Record<string, HTMLInputElement> = document.forms[0];
const [canvas, stockCanvas] = document.querySelectorAll("canvas");

async function main() {
  const [traced, stock] = [await createStageAsync(canvas), await createStageAsync(stockCanvas)];
  const { scene, engine, camera } = traced;
  camera.attachControl();

  // All of the ray tracing: fast picks, the lighting, a ground that shows only shadows, and the path tracer.
  scene.enableRayTracing();
  const lighting = new RayTracedLighting(scene);
  const catcher = CreateGround("Shadow catcher", {}, scene);
  Object.assign(catcher, { material: new ShadowOnlyMaterial("Catcher", scene), isPickable: false });
  const tracer = engine.isWebGPU ? Object.assign(new PathTracer(scene), { isEnabled: false }) : null;
  ui.paths.disabled = ui.save.disabled = !tracer;
  if (tracer) offerStills(tracer);
  showPicks(scene);

  let isStockStale = true;
  const redrawStock = (): void => void (isStockStale = true);
  const frame = (meshes: AbstractMesh[]): void => {
    const shown = new Set(meshes);
    const { min, max } = scene.getWorldExtends((mesh) => shown.has(mesh));
    const [centre, size] = [Vector3.Center(min, max), Vector3.Distance(min, max) || 1];
    const [across, height] = [Math.hypot(max.x - min.x, max.z - min.z), max.y - min.y];
    const radius = 2.1 * Math.max(height + 0.3 * across, across / engine.getAspectRatio(camera)) || 1;
    Object.assign(camera, { target: centre, alpha: 1.25, beta: 1.25, radius, minZ: size / 100, maxZ: size * 200 });
    Object.assign(camera, {
      lowerRadiusLimit: size / 50,
      upperRadiusLimit: 4 * radius,
      panningSensibility: 2000 / size,
    });
    catcher.position.set(centre.x, min.y - size / 5000, centre.z);
    catcher.scaling.setAll(12 * size);
    for (const { skybox } of [traced, stock]) skybox.scaling.setAll(100 * size);
  };
  frame(traced.stillLife);

  const apply = (): void => {
    stockCanvas.style.clipPath = `inset(0 ${100 - +ui.split.value}% 0 0)`;
    divider.style.left = `${ui.split.value}%`;
    catcher.setEnabled(ui.catcher.checked);
    lighting.isEnabled = !ui.paths.checked;
    if (tracer) tracer.isEnabled = ui.paths.checked;
    for (const { scene, backdrop } of [traced, stock]) {
      scene.imageProcessingConfiguration.exposure = 2 ** +ui.stops.value;
      const rotationY = (+ui.turn.value * Math.PI) / 180;
      for (const sky of [scene.environmentTexture, backdrop.reflectionTexture] as (CubeTexture | null)[]) {
        if (sky && sky.rotationY !== rotationY) sky.rotationY = rotationY;
      }
    }
    redrawStock();
  };
  document.forms[0].oninput = apply;
  const divider = document.getElementById("divider")!;
  divider.onpointerdown = ({ pointerId }) => divider.setPointerCapture(pointerId);
  divider.onpointermove = ({ pointerId, clientX }) => {
    if (!divider.hasPointerCapture(pointerId)) return;
    ui.split.value = String((100 * clientX) / innerWidth);
    apply();
  };

  let lastSky: Promise<unknown> = Promise.resolve();
  /** Takes the URL of an .hdr or an .env file. Skies load in turn, so the last one that was chosen stays. */
  const showSkyAsync = async (url: string, extension = ".hdr"): Promise<void> => {
    const loading = lastSky.then(() => Promise.all([traced, stock].map((stage) => setSkyAsync(stage, url, extension))));
    lastSky = loading.catch(() => {});
    await loading;
    apply();
  };
  ui.sky.oninput = () => showSkyAsync(paintSky(SKIES[ui.sky.value]));
  await showSkyAsync(paintSky(SKIES.Studio));

  camera.onViewMatrixChangedObservable.add(redrawStock);
  stock.engine.onContextRestoredObservable.add(redrawStock);
  addEventListener("pageshow", redrawStock);
  addEventListener("resize", () => {
    for (const { engine } of [traced, stock]) engine.resize();
    redrawStock();
  });
  engine.runRenderLoop(() => {
    scene.render();
    ui.count.value = tracer?.isEnabled ? String(tracer.sampleCount) : "–";
    if (!isStockStale || +ui.split.value === 0) return;
    const { alpha, beta, radius, minZ, maxZ } = camera;
    Object.assign(stock.camera, { target: camera.target.clone(), alpha, beta, radius, minZ, maxZ });
    isStockStale = !stock.scene.isReady();
    stock.engine.beginFrame();
    stock.scene.render();
    stock.engine.endFrame();
  });

  return {
    scenes: [scene, stock.scene],
    /** To show a model of your own, load it into both scenes and then call this. */
    onModel(model: AssetContainer): void {
      for (const mesh of [traced, stock].flatMap(({ stillLife }) => stillLife.splice(0))) mesh.dispose(false, true);
      frame(model.meshes);
      redrawStock();
    },
    async onSky(url: string, extension: string): Promise<void> {
      await showSkyAsync(url, extension);
      ui.sky.value = "Yours";
    },
  };
}

/** Makes the Save button render a still and download it. A second click cancels. */
function offerStills(tracer: PathTracer): void {
  const title = ui.save.textContent;
  let job: AbortController | null = null;
  ui.save.onclick = async () => {
    if (job) return job.abort();
    const { signal } = (job = new AbortController());
    const scale = Math.min(+ui.still.value || 1, 8192 / Math.max(canvas.width, canvas.height));
    ui.save.textContent = "Cancel";
    try {
      const { png } = await tracer.renderImageAsync({
        width: Math.floor(scale * canvas.width),
        samples: +ui.samples.value,
        transparentBackground: ui.still.value === "cutout",
        onProgress: (fraction) => (ui.save.textContent = `Cancel (${Math.floor(100 * fraction)}% done)`),
        signal,
      });
      const href = URL.createObjectURL(png);
      Object.assign(document.createElement("a"), { href, download: "still.png" }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      job = null;
      ui.save.textContent = title;
    }
  };
}

/** Names what is under the pointer. This is Babylon's own `scene.pick`, which ray tracing has made fast. */
function showPicks(scene: Scene): void {
  const tag = document.getElementById("picked")!;
  const pick = ({ clientX, clientY, buttons, type }: PointerEvent): void => {
    const isDragging = type === "pointermove" && buttons !== 0;
    const mesh = isDragging ? null : scene.pick(clientX, clientY).pickedMesh;
    Object.assign(tag, { hidden: !mesh, textContent: mesh?.name ?? "" });
    Object.assign(tag.style, { left: `${clientX + 14}px`, top: `${clientY - 30}px` });
  };
  canvas.onpointermove = canvas.onpointerup = pick;
  canvas.onpointerleave = ({ pointerType }) => void (tag.hidden ||= pointerType === "mouse");
}

// From here on it is plain Babylon: the stage that both sides have, its skies and its still life.

interface Stage {
  engine: AbstractEngine;
  scene: Scene;
  camera: ArcRotateCamera;
  skybox: Mesh;
  backdrop: BackgroundMaterial;
  stillLife: Mesh[];
}

async function createStageAsync(canvas: HTMLCanvasElement): Promise<Stage> {
  const options = { antialias: true, adaptToDeviceRatio: true };
  const hasWebGpu = await WebGPUEngine.IsSupportedAsync;
  const engine = hasWebGpu ? await WebGPUEngine.CreateAsync(canvas, options) : new Engine(canvas, true, options);
  const scene = new Scene(engine);
  scene.imageProcessingConfiguration.toneMappingEnabled = true;
  scene.imageProcessingConfiguration.toneMappingType = ImageProcessingConfiguration.TONEMAPPING_KHR_PBR_NEUTRAL;
  const camera = new ArcRotateCamera("Camera", 0, 1, 1, Vector3.Zero(), scene);
  Object.assign(camera, { fov: 0.5, wheelDeltaPercentage: 0.01, useNaturalPinchZoom: true });
  const backdrop = new BackgroundMaterial("Backdrop", scene);
  Object.assign(backdrop, { backFaceCulling: false, reflectionBlur: 0.15, enableNoise: true });
  const skybox = CreateBox("Sky", {}, scene);
  Object.assign(skybox, { material: backdrop, infiniteDistance: true, isPickable: false });
  return { engine, scene, camera, skybox, backdrop, stillLife: createStillLife(scene) };
}

// By default Babylon leaves most of a sun out of the diffuse light.
CubeMapToSphericalPolynomialTools.MAX_HDRI_VALUE = 65504;

async function setSkyAsync({ engine, scene, backdrop }: Stage, url: string, extension: string): Promise<void> {
  // A cube a quarter as wide as the panorama keeps all of its sun.
  const header = await (await (await fetch(url)).blob()).slice(0, 4096).text();
  const size = Math.min(2 ** Math.floor(Math.log2(Number(/\+X (\d+)/.exec(header)?.[1] ?? 1024) / 4)), 256);
  const sky = await new Promise<CubeTexture | HDRCubeTexture>((resolve, reject) => {
    const onLoad = (): void => resolve(texture);
    const onError = (): void => reject(new Error("its pictures cannot be read."));
    const texture =
      extension === ".env"
        ? new CubeTexture(url, scene, { forcedExtension: extension, onLoad, onError })
        : new HDRCubeTexture(url, scene, size, false, true, false, false, onLoad, onError, true);
  });
  if (sky instanceof HDRCubeTexture) await new HDRFiltering(engine, { quality: 128 }).prefilter(sky);
  const old = [scene.environmentTexture, backdrop.reflectionTexture];
  scene.environmentTexture = sky;
  backdrop.reflectionTexture = Object.assign(sky.clone(), { coordinatesMode: Texture.SKYBOX_MODE });
  for (const texture of old) texture?.dispose();
}

const paintedSkies = new Map<Sky, string>();

/** Returns the URL of a Radiance .hdr panorama. */
function paintSky(sky: Sky): string {
  if (paintedSkies.has(sky)) return paintedSkies.get(sky)!;
  const [width, height, degree] = [512, 256, Math.PI / 180];
  const toward = (bearing: number, rise: number): Vector3 =>
    new Vector3(Math.cos(bearing) * Math.cos(rise), Math.sin(rise), Math.sin(bearing) * Math.cos(rise));
  const lamps = sky.lamps.map(([bearing, rise, radius, color]) => ({
    centre: toward(bearing * degree, rise * degree),
    edge: Math.cos(radius * degree),
    radiance: new Color3(...color).scale(Math.sin(radius * degree) ** -2),
  }));
  const pixels = new Uint8Array(4 * width * height);
  for (let i = 0; i < width * height; i++) {
    const direction = toward(2 * Math.PI * (i / width - 0.5), Math.PI * (0.5 - (Math.floor(i / width) + 0.5) / height));
    const pole = direction.y > 0 ? sky.zenith : sky.ground;
    const color = Color3.Lerp(new Color3(...pole), new Color3(...sky.horizon), (1 - Math.abs(direction.y)) ** 3);
    for (const { centre, edge, radiance } of lamps) if (direction.dot(centre) > edge) color.addInPlace(radiance);
    const exponent = Math.floor(Math.log2(Math.max(color.r, color.g, color.b))) + 1;
    pixels.set([...color.scale(2 ** (8 - exponent)).asArray(), 128 + exponent], 4 * i);
  }
  const header = `#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y ${height} +X ${width}\n`;
  paintedSkies.set(sky, URL.createObjectURL(new Blob([header, pixels])));
  return paintedSkies.get(sky)!;
}

/** Glass, lacquer, cloth and metal on a slab of stone. */
function createStillLife(scene: Scene): Mesh[] {
  const meshes: Mesh[] = [];
  const add = (mesh: Mesh, position: Triple, color: string, roughness: number, metallic = 0): PBRMaterial => {
    const albedoColor = Color3.FromHexString(color).toLinearSpace();
    const material = Object.assign(new PBRMaterial(mesh.name, scene), { albedoColor, roughness, metallic });
    meshes.push(Object.assign(mesh, { material, position: new Vector3(...position) }));
    return material;
  };
  /** `outline` is a list of radii and heights, which a smooth curve joins. */
  const turn = (name: string, outline: number[], smoothness = 6): Mesh => {
    const points = outline.flatMap((radius, i) => (i % 2 ? [] : new Vector3(radius, outline[i + 1], 0)));
    const shape = Curve3.CreateCatmullRomSpline(points, smoothness).getPoints();
    return CreateLathe(name, { shape, tessellation: 72 }, scene);
  };
  const ball = (name: string, diameter: number): Mesh => CreateSphere(name, { diameter, segments: 24 }, scene);

  const slab = [0, -0.14, 1.5, -0.14, 1.58, -0.14, 1.6, -0.12, 1.6, -0.02, 1.58, 0, 1.55, 0, 1.5, 0, 0, 0];
  add(turn("Stone slab", slab, 1), [0, 0, 0], "#c9c3ba", 0.25);

  const vase = [0, 0, 0.2, 0, 0.25, 0.04, 0.42, 0.5, 0.46, 0.9, 0.3, 1.24, 0.13, 1.42, 0.12, 1.6, 0.19, 1.72, 0.15, 1.72, 0.08, 1.58, 0, 1.3]; // prettier-ignore
  const lacquer = add(turn("Lacquer vase", vase), [-0.72, 0, -0.42], "#a5120d", 0.45);
  Object.assign(lacquer.clearCoat, { isEnabled: true, roughness: 0.02 });
  const bowl = [0, 0, 0.14, 0, 0.17, 0.02, 0.32, 0.13, 0.38, 0.27, 0.355, 0.27, 0.29, 0.14, 0.15, 0.06, 0, 0.045];
  add(turn("Brass bowl", bowl), [0.92, 0, 0.62], "#f0c27a", 0.22, 1);

  // A cloth that lies over a drum, hangs in folds, and spreads on the slab.
  const fall = [[0, 0.72], [0.25, 0.72], [0.37, 0.715], [0.42, 0.66], [0.45, 0.4], [0.49, 0.12], [0.56, 0.03], [0.68, 0.008]]; // prettier-ignore
  const outline = Curve3.CreateCatmullRomSpline(fall.map(([x, y]) => new Vector3(x, y, 0)), 5).getPoints(); // prettier-ignore
  const pathArray = outline.map(({ x, y }) =>
    Array.from({ length: 200 }, (_, i) => {
      const angle = (i / 200) * 2 * Math.PI;
      const fold = Math.sin(11 * angle + 1.7 * Math.sin(3 * angle) + 1.5 * y) + 0.35 * Math.sin(19 * angle - 3 * y);
      const radius = x + 0.085 * fold * (1 - y / 0.725) ** 0.7 * Math.min(x / 0.4, 1);
      return new Vector3(radius * Math.cos(angle), y, radius * Math.sin(angle));
    }),
  );
  const cloth = CreateRibbon("Velvet cloth", { pathArray, closePath: true }, scene);
  const velvet = add(cloth, [0.55, 0, -0.45], "#0f5468", 0.9);
  Object.assign(velvet.sheen, {
    isEnabled: true,
    roughness: 0.4,
    albedoScaling: true,
    color: new Color3(0.15, 0.5, 0.6),
  });
  const knot = { radius: 0.2, tube: 0.062, radialSegments: 160, tubularSegments: 20 };
  add(CreateTorusKnot("Gold knot", knot, scene), [0.55, 1.06, -0.45], "#ffd58a", 0.12, 1);

  add(ball("Chrome ball", 0.36), [-0.85, 0.18, 0.6], "#f4f4f4", 0.02, 1);

  // The rasteriser's glass shows a picture of all that is behind it, as Babylon's glTF loader arranges.
  const behind = new RenderTargetTexture("Behind glass", { ratio: 0.6 }, scene, {
    type: Constants.TEXTURETYPE_HALF_FLOAT,
  });
  Object.assign(behind, { renderList: [...scene.meshes], gammaSpace: false, disableImageProcessing: true });
  const addGlass = (name: string, x: number, z: number, diameter: number, tint: string): void => {
    const { subSurface } = add(ball(name, diameter), [x, diameter / 2 + 0.001, z], "#ffffff", 0);
    Object.assign(subSurface, { isRefractionEnabled: true, refractionTexture: behind, useThicknessAsDepth: true });
    Object.assign(subSurface, { maximumThickness: 0.4 * diameter, tintColorAtDistance: 0.6 * diameter });
    subSurface.tintColor = Color3.FromHexString(tint).toLinearSpace();
  };
  addGlass("Glass ball", 0.02, 0.5, 0.74, "#effaf7");
  addGlass("Amber bead", -0.3, 1.1, 0.3, "#ffb640");
  return meshes;
}

export default main();
