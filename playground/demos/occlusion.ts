// Ray-traced ambient occlusion under an overcast sky, beside Babylon's SSAO.
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import "@babylonjs/core/Engines/WebGPU/Extensions/engine.multiRender.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { PassPostProcess } from "@babylonjs/core/PostProcesses/passPostProcess.js";
import { SSAO2RenderingPipeline } from "@babylonjs/core/PostProcesses/RenderPipeline/Pipelines/ssao2RenderingPipeline.js";
import "@babylonjs/core/PostProcesses/RenderPipeline/postProcessRenderPipelineManagerSceneComponent.js";
import "@babylonjs/core/Rendering/geometryBufferRendererSceneComponent.js";
import { Scene } from "@babylonjs/core/scene.js";
import { RayTracedAmbientOcclusion } from "babylon-raytracing";

document.body.insertAdjacentHTML(
  "beforeend",
  `<canvas style="position: fixed; inset: 0; width: 100%; height: 100%; touch-action: none"></canvas>
  <form style="position: fixed; top: 0; display: grid; padding: 8px; background: #fffc" autocomplete="off">
    <label>Occlusion <select name="kind"><option>Ray traced<option>SSAO<option>None</select></label>
    <label>Radius <input name="radius" type="range" min="0.2" max="6" step="0.1" value="2.5">
      <small>Choose an occlusion first.</small></label>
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
  const camera = new ArcRotateCamera("Camera", 0, 0, 1, new Vector3(0, 1.2, 0), scene);
  camera.setPosition(new Vector3(5, 7, -13));
  Object.assign(camera, {
    fov: 0.6,
    minZ: 0.1,
    maxZ: 500,
    upperBetaLimit: 1.55,
    lowerRadiusLimit: 1,
    upperRadiusLimit: 60,
  });
  camera.attachControl();
  scene.clearColor = new Color4(0.9, 0.88, 0.88, 1);
  new HemisphericLight("Sky", Vector3.Up(), scene).groundColor = new Color3(0.75, 0.72, 0.7);
  const balls = createHills(scene);

  scene.enableRayTracing();
  const occlusion = new RayTracedAmbientOcclusion(scene);

  // SSAO2 logs errors if its first pass, a copy, compiles after its second. This compiles the copy ahead.
  new PassPostProcess("Copy", 1, null, undefined, engine);
  let ssao: SSAO2RenderingPipeline | null = null;
  const apply = (): void => {
    occlusion.isEnabled = ui.kind.value === "Ray traced";
    occlusion.radius = +ui.radius.value;
    ui.radius.disabled = ui.kind.value === "None";
    if (ui.kind.value === "SSAO") {
      ssao ??= new SSAO2RenderingPipeline("SSAO", scene, 1, [camera], true);
      Object.assign(ssao, { radius: occlusion.radius / 2, samples: 16, textureSamples: 4 });
    } else {
      ssao?.dispose(true);
      ssao = null;
    }
  };
  document.forms[0].oninput = apply;
  apply();

  engine.runRenderLoop(() => scene.render());
  return {
    scenes: [scene],
    stand: { foot: Vector3.Zero(), size: 4.5 },
    onModel: () => balls.setEnabled(false),
  };
}

function paint(mesh: Mesh, color: string): Mesh {
  const colors = { diffuseColor: Color3.FromHexString(color), specularColor: Color3.Black() };
  const material = Object.assign(new StandardMaterial(mesh.name, mesh.getScene()), colors);
  return Object.assign(mesh, { material, receiveShadows: true });
}

/** Hexagonal pillars that rise like hills, coloured by height, around a pile of balls. Returns the pile. */
function createHills(scene: Scene): Mesh {
  paint(CreateGround("Ground", { width: 400, height: 400 }, scene), "#efe4d6");
  const colors = ["#f0d9bd", "#f2b872", "#e98562", "#c25a6c", "#6f5a8e", "#39628c"];
  const matrices = colors.map((): number[] => []);
  for (let row = -24; row <= 24; row++) {
    for (let column = -21; column <= 21; column++) {
      const [x, z] = [0.8 * (column + (row & 1) / 2), 0.8 * row * Math.sqrt(0.75)];
      const distance = Math.hypot(x, z);
      if (distance < 3.8 || distance > 17) continue;
      const swell = 0.55 + 0.25 * Math.sin(x * 0.55 + 1) * Math.cos(z * 0.45) + 0.2 * Math.sin(x * 0.21 - z * 0.33);
      const rise = Math.min((distance - 3.4) / 5, 1) * (0.2 + 0.8 * Math.min(Math.max(z / distance + 0.4, 0), 1));
      const height = 0.06 + rise * (4 * swell + Math.abs((Math.sin(x * 91.7 + z * 47.3) * 437.5) % 1));
      const matrix = Matrix.Scaling(1, height, 1).setTranslationFromFloats(x, height / 2, z);
      matrices[Math.min(Math.floor(Math.sqrt(height) * 2.9), colors.length - 1)].push(...matrix.asArray());
    }
  }
  colors.forEach((color, index) => {
    const pillar = paint(CreateCylinder("Pillar", { diameter: 0.88, height: 1, tessellation: 6 }, scene), color);
    pillar.convertToFlatShadedMesh().bakeTransformIntoVertices(Matrix.RotationY(Math.PI / 6));
    pillar.thinInstanceSetBuffer("matrix", new Float32Array(matrices[index]));
  });

  const balls = paint(CreateSphere("Balls", { segments: 16 }, scene), "#39a5ad");
  for (let level = 0, side = 4; side > 0; level++, side--) {
    for (let i = 0; i < side * side; i++) {
      const [x, z] = [i % side, Math.floor(i / side)].map((place) => place - (side - 1) / 2);
      balls.thinInstanceAdd(Matrix.Translation(x, 0.5 + level * Math.SQRT1_2, z));
    }
  }
  return balls;
}

export default main();
