// Runs in the browser. It draws the same small scenes on WebGL2 or on WebGPU, always with trees from the CPU.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import "@babylonjs/core/Engines/WebGPU/Extensions/index.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { ClusteredLightContainer } from "@babylonjs/core/Lights/Clustered/clusteredLightContainer.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateTorusKnot } from "@babylonjs/core/Meshes/Builders/torusKnotBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { Scene } from "@babylonjs/core/scene.js";
import * as plugin from "../../../src/pure.js";
import { addEnvironment, lambert } from "../../effects/props.js";
import { scatterLamps } from "../../effects/lampRig.js";
import { EXPECTED_RECEIVERS, lineUp } from "../../effects/lineUp.js";
import { watchSwaps } from "../../render/swapScenario.js";
import { moveEverything } from "../../render/motionRig.js";
import { compareSurfaces, createBowls, FACES, SHAPES } from "../../render/surfaceRig.js";

const { EnableRayTracing, RayTracedAmbientOcclusion, RayTracedGlobalIllumination, RayTracedShadowGenerator } = plugin;
let engine, size;

const createCanvas = () => Object.assign(document.createElement("canvas"), { width: size, height: size });

function matte(scene, color = [1, 1, 1], more = {}) {
  const colors = { diffuseColor: Color3.FromArray(color), specularColor: Color3.Black() };
  return Object.assign(new StandardMaterial("matte", scene), colors, more);
}

function createScene(eye, target) {
  const scene = new Scene(engine);
  scene.clearColor = new Color4(0, 0, 0, 1);
  EnableRayTracing(scene, { backend: "cpu" });
  const camera = new FreeCamera("camera", Vector3.FromArray(eye), scene);
  camera.setTarget(Vector3.FromArray(target));
  camera.minZ = 0.1;
  return scene;
}

/** A knot, instances, thin instances and a cut-out above a ground, in sunlight. */
function createYard() {
  const scene = createScene([0.5, 7, -6], [0, 0, 0]);
  const sun = new DirectionalLight("sun", new Vector3(0.8, -1, -0.3), scene);
  const ground = CreateGround("ground", { width: 14, height: 14 }, scene);
  const knot = CreateTorusKnot("knot", { radius: 0.8, tube: 0.2, radialSegments: 48, tubularSegments: 8 }, scene);
  knot.position.set(-1, 1.3, 1);
  const [box, posts] = [CreateBox("box", {}, scene), CreateBox("posts", { size: 0.3, height: 2 }, scene)];
  box.position.set(2, 0.5, 2);
  Object.assign(box.createInstance("slab"), { position: new Vector3(1, 0.6, 0), scaling: new Vector3(-1, 0.2, 0.7) });
  const places = [0, 1, 2].map((i) => Matrix.RotationY(i).multiply(Matrix.Translation(-2.8, 0, i - 2)));
  posts.thinInstanceSetBuffer("matrix", Float32Array.from(places.flatMap(({ m }) => [...m])));
  for (const mesh of scene.meshes)
    if (!mesh.isAnInstance) Object.assign(mesh, { material: matte(scene), receiveShadows: true });
  const texels = Uint8Array.from([1, 0, 1, 1, 1, 0, 0, 1, 1].flatMap((alpha) => [255, 255, 255, 255 * alpha]));
  const holes = Object.assign(RawTexture.CreateRGBATexture(texels, 3, 3, scene, false, false, 1), { hasAlpha: true });
  const sieve = CreateGround("sieve", { width: 1.5, height: 1.5 }, scene);
  sieve.position.set(-1, 1.5, -1.7);
  sieve.material = matte(scene, [1, 1, 1], { diffuseTexture: holes });
  return { scene, sun, ground, box };
}

/** Open at the front, with a lamp, a glowing block and the sky. */
function createRoom() {
  const scene = createScene([0, 1, -3.2], [0, 1, 0]);
  const block = (color, position, scaling, more) =>
    Object.assign(CreateBox("block", {}, scene), {
      position: Vector3.FromArray(position),
      scaling: Vector3.FromArray(scaling),
      material: matte(scene, color, more),
      receiveShadows: true,
    });
  const grey = [0.8, 0.8, 0.8];
  for (const y of [-0.05, 2.05]) block(grey, [0, y, 0], [2.2, 0.1, 2]);
  block(grey, [0, 1, 1.05], [2.2, 2.2, 0.1]);
  block([0.9, 0.1, 0.1], [-1.05, 1, 0], [0.1, 2, 2]);
  block([0.1, 0.9, 0.1], [1.05, 1, 0], [0.1, 2, 2]);
  block(grey, [-0.3, 0.5, 0.3], [0.6, 1, 0.6]).rotation.y = 0.4;
  block([0, 0, 0], [0.6, 0.2, 0.2], [0.4, 0.4, 0.4], { emissiveColor: new Color3(0.3, 0.5, 1) });
  new HemisphericLight("sky", Vector3.Up(), scene).intensity = 0.3;
  const lamp = Object.assign(new PointLight("lamp", new Vector3(0, 1.7, -0.3), scene), { intensity: 0.6 });
  return { scene, lamp };
}

async function draw(scene, frames = 1) {
  await scene.whenReadyAsync();
  for (let i = 0; i < frames; i++) {
    engine.beginFrame();
    scene.render();
    engine.endFrame();
  }
  if (EnableRayTracing(scene).batches.gpu) throw new Error("The GPU built the trees");
  return readPicture();
}

function readPicture() {
  const context = createCanvas().getContext("2d", { willReadFrequently: true });
  context.drawImage(engine.getRenderingCanvas(), 0, 0);
  return { width: size, height: size, data: [...context.getImageData(0, 0, size, size).data] };
}

function nextEvent(observable) {
  return new Promise((resolve) => observable.addOnce(resolve));
}

const cases = {
  async hardShadows() {
    const { scene, sun, box, ground } = createYard();
    const generator = new RayTracedShadowGenerator(sun, { radius: 0, darkness: 1 });
    const without = await draw(scene);
    generator.darkness = 0;
    const first = await draw(scene);
    box.position.set(0, 2, -1);
    // The atlas grows for this texture, which it halves, and must keep the sieve's.
    const texels = new Uint8Array(4 * 1500 * 800).map((_, i) => 255 * +(i % 4 < 3 || (i >> 2) % 1500 < 700));
    const stripes = RawTexture.CreateRGBATexture(texels, 1500, 800, scene);
    Object.assign(stripes, { hasAlpha: true, uScale: 2, wrapU: 1 });
    box.material.diffuseTexture = stripes;
    const moved = await draw(scene);
    ground.material.alpha = 0.99;
    return { without, first, moved, blended: await draw(scene) };
  },

  async softShadows() {
    const { scene, sun } = createYard();
    const generator = new RayTracedShadowGenerator(sun, { radius: 0.3, darkness: 1 });
    const without = await draw(scene);
    generator.darkness = 0;
    return { without, soft: await draw(scene, 12) };
  },

  async lamps() {
    const { scene, sun, ground, box } = createYard();
    sun.dispose();
    box.material = lambert(scene, 0.6);
    const lamps = scatterLamps(scene, 20, [-4, 1.5, -4], [4, 3, 4], { intensity: 0.25, range: 8 });
    const container = new ClusteredLightContainer("lamps", lamps, scene);
    const without = await draw(scene);
    new RayTracedShadowGenerator(container);
    const shadowed = await draw(scene, 12);
    ground.material.alpha = 0.999;
    return { without, shadowed, blended: await draw(scene) };
  },

  async occlusion() {
    const { scene, sun } = createYard();
    sun.dispose();
    new HemisphericLight("sky", Vector3.Up(), scene);
    const without = await draw(scene);
    new RayTracedAmbientOcclusion(scene, { radius: 3, rayBudget: size ** 2 / 4 });
    return { without, occluded: await draw(scene, 12) };
  },

  async refining() {
    const { scene, sun } = createYard();
    const generator = new RayTracedShadowGenerator(sun, { radius: 0 });
    const exact = await draw(scene);
    for (const name of ["share", "restShare"])
      Object.defineProperty(generator.list.runner.governor, name, { value: 1 / 16 });
    scene.activeCamera.position.x += 1e-6;
    return { exact, coarse: await draw(scene), refined: await draw(scene, 32) };
  },

  async onDemand() {
    const { scene, sun } = createYard();
    new RayTracedShadowGenerator(sun, { radius: 0 });
    const exact = await draw(scene);
    EnableRayTracing(scene).targetFrameRate = 60;
    scene.activeCamera.position.x += 1e-6;
    scene.render();
    return { exact, drawn: readPicture() };
  },

  async sky() {
    const { scene, sun, ground, box } = createYard();
    ground.material = lambert(scene, 0.6);
    box.material = lambert(scene, [1, 0.2, 0.2]);
    Object.assign(box.material.subSurface, { isTranslucencyEnabled: true, useAlbedoToTintTranslucency: true });
    box.material.subSurface.maximumThickness = 0;
    addEnvironment(scene, (face) => (face === 0 ? [1, 1, 1] : [0.02, 0.03, 0.05]));
    scene.environmentTexture.sphericalPolynomial.addAmbient(new Color3(0.3, 0.3, 0.3));
    sun.intensity = 0.5;
    const without = await draw(scene);
    new plugin.RayTracedLighting(scene, { globalIllumination: false, reflections: false });
    return { without, shadowed: await draw(scene, 12) };
  },

  async probes() {
    const { scene, lamp } = createRoom();
    new RayTracedShadowGenerator(lamp, { radius: 0 });
    // 125 probes, of which a frame takes three quarters.
    const effect = new RayTracedGlobalIllumination(scene, { probeSpacing: 0.7, rayBudget: 12_000 });
    const lit = await draw(scene, 24);
    effect.intensity = 0;
    return { lit, without: await draw(scene) };
  },

  async lineUp() {
    const scene = createScene([0, 14, -0.01], [0, 0, 0]);
    const { sun, places } = await lineUp(scene);
    const stock = await draw(scene, 2);
    const shadows = new RayTracedShadowGenerator(sun, { radius: 0 });
    const shadowed = await draw(scene);
    shadows.darkness = 1;
    const effects = [
      new RayTracedAmbientOcclusion(scene, { radius: 0.2 }),
      new RayTracedGlobalIllumination(scene, { probeSpacing: 3, rayBudget: 8000 }),
      ...(engine.isWebGPU ? [new plugin.RayTracedReflections(scene)] : []),
    ];
    await Promise.all(effects.map((effect) => effect.whenReadyAsync()));
    const lit = await draw(scene, 3);
    effects[1].intensity = 0;
    const unlit = await draw(scene);
    const pixelOf = (point) => {
      const viewport = scene.activeCamera.viewport.toGlobal(size, size);
      const { x, y } = Vector3.Project(point, Matrix.Identity(), scene.getTransformMatrix(), viewport);
      return 4 * (Math.floor(y) * size + Math.floor(x));
    };
    const pixels = places.map(({ name, tile, shadow }) => ({ name, tile: pixelOf(tile), shadow: pixelOf(shadow) }));
    return { stock, shadowed, lit, unlit, pixels, receivers: EXPECTED_RECEIVERS };
  },

  motion: () => moveEverything(engine),

  async surfaces() {
    const results = [];
    for (const edits of [FACES, SHAPES]) results.push(await compareSurfaces(await createBowls(engine, edits)));
    return results;
  },

  /** Each program takes a few frames to compile, as on Windows. */
  async swaps() {
    const gl = engine.getRenderingCanvas().getContext("webgl2");
    const { parallelShaderCompile } = engine.getCaps();
    const COMPLETION_STATUS_KHR = 0x91b1;
    const doneAt = new Map();
    engine.getCaps().parallelShaderCompile = { COMPLETION_STATUS_KHR };
    gl.getProgramParameter = (program, name) => {
      if (name !== COMPLETION_STATUS_KHR) return Object.getPrototypeOf(gl).getProgramParameter.call(gl, program, name);
      if (!doneAt.has(program)) doneAt.set(program, engine.frameId + 3);
      return engine.activeRenderLoops.length === 0 || engine.frameId >= doneAt.get(program);
    };
    const results = await watchSwaps(engine, readPicture);
    delete gl.getProgramParameter;
    Object.assign(engine.getCaps(), { parallelShaderCompile });
    return results;
  },

  async contextLoss() {
    const { scene, sun } = createYard();
    const generator = new RayTracedShadowGenerator(sun, { radius: 0 });
    const before = await draw(scene);
    const extension = engine.getRenderingCanvas().getContext("webgl2").getExtension("WEBGL_lose_context");
    extension.loseContext();
    await nextEvent(engine.onContextLostObservable);
    setTimeout(() => extension.restoreContext());
    await nextEvent(engine.onContextRestoredObservable);
    await generator.whenReadyAsync();
    return { before, after: await draw(scene) };
  },

  async webGl1() {
    const original = engine;
    engine = new Engine(createCanvas(), false, { disableWebGL2Support: true });
    const { scene, lamp } = createRoom();
    const before = await draw(scene);
    const message = await new RayTracedShadowGenerator(lamp).whenReadyAsync().catch((error) => error.message);
    const after = await draw(scene);
    engine.dispose();
    engine = original;
    return { message, before, after };
  },

  async refusals() {
    const { scene } = createRoom();
    const before = await draw(scene);
    const illumination = Object.assign(new RayTracedGlobalIllumination(scene), { isEnabled: false });
    const messages = [
      () => (illumination.quality = "perPixel"),
      () => (illumination.dispose(), new RayTracedGlobalIllumination(scene, { quality: "perPixel" })),
      () => new plugin.RayTracedReflections(scene),
      () => new plugin.PathTracer(scene),
    ].map((attempt) => {
      try {
        return void attempt();
      } catch (error) {
        return error.message;
      }
    });
    return { messages, before, after: await draw(scene) };
  },
};

window.start = async (kind, pictureSize) => {
  size = pictureSize;
  const canvas = createCanvas();
  const paths = (name) => ({ jsPath: `/assets/${name}/${name}.js`, wasmPath: `/assets/${name}/${name}.wasm` });
  const compilers = { glslangOptions: paths("glslang"), twgslOptions: paths("twgsl") };
  engine =
    kind === "webgpu"
      ? await WebGPUEngine.CreateAsync(canvas, { antialias: false, ...compilers })
      : new Engine(canvas, false);
};

window.run = (name) => cases[name]().finally(() => [...engine.scenes].forEach((scene) => scene.dispose()));
