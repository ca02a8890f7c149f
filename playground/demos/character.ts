// A character that walks, climbs, jumps and is pushed, with no physics engine.
import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import "@babylonjs/core/Culling/ray.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { ShadowGenerator } from "@babylonjs/core/Lights/Shadows/shadowGenerator.js";
import "@babylonjs/core/Lights/Shadows/shadowGeneratorSceneComponent.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateCapsule } from "@babylonjs/core/Meshes/Builders/capsuleBuilder.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { Scene } from "@babylonjs/core/scene.js";
import { RayTracedCharacterController } from "babylon-raytracing";

type Triple = [number, number, number];

const RADIUS = 0.35;
const HEIGHT = 1.7;
const SPEED = 3.2;
const JUMP_SPEED = 7;
const TICK = 1 / 60;
/** A slower frame than this, in seconds, slows the game down. */
const LONGEST_FRAME = 0.25;
const START = new Vector3(-5.5, 0.5, -3);
const TOUR = [[-5.5, 5.5], [5.5, 5.5], [5.5, -4.4], [-5.5, -4.4]].map(([x, z]) => new Vector3(x, 0, z)); // prettier-ignore

document.body.insertAdjacentHTML(
  "beforeend",
  `<canvas style="position: fixed; inset: 0; width: 100%; height: 100%; touch-action: none"></canvas>
  <form style="position: fixed; top: 0; display: grid; padding: 8px; background: #fffc" autocomplete="off">
    <label>Standing on <output name="ground"></output></label>
    <label>Feet <output name="feet"></output></label>
    <button name="jump" type="button">Jump</button>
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
  const camera = new ArcRotateCamera("Camera", 0, 0, 1, new Vector3(0, 0, 0), scene);
  camera.setPosition(new Vector3(1.5, 8, -10));
  Object.assign(camera, {
    minZ: 0.1,
    upperBetaLimit: 1.4,
    lowerRadiusLimit: 3,
    upperRadiusLimit: 40,
    panningSensibility: 0,
  });
  camera.attachControl();
  const turnstile = createLevel(scene);
  const figure = paint(CreateCapsule("Character", { radius: RADIUS, height: HEIGHT }, scene), "#f0483c");
  figure.bakeTransformIntoVertices(Matrix.Translation(0, HEIGHT / 2, 0)).position.copyFrom(START);
  const shadows = createDaylight(scene);
  for (const mesh of scene.meshes) shadows.addShadowCaster(mesh);

  const rt = scene.enableRayTracing();
  await rt.whenReadyAsync();
  const character = new RayTracedCharacterController(rt, {
    node: figure,
    radius: RADIUS,
    height: HEIGHT,
    stepHeight: 0.3,
    gravity: 18,
  });

  /** Where it is going. It repeats the tour until a key or a tap takes over. */
  let goals = TOUR;
  const held = new Set<string>();
  addEventListener("keydown", ({ code }) => {
    if (/^(Key[WASD]|Space)$/.test(code)) goals = [];
    if (code === "Space") character.jump(JUMP_SPEED);
    held.add(code);
  });
  addEventListener("keyup", ({ code }) => held.delete(code));
  for (const type of ["blur", "pagehide"]) addEventListener(type, () => held.clear());
  ui.jump.onclick = () => character.jump(JUMP_SPEED);
  scene.onPointerPick = (_, { pickedPoint, pickedMesh }) => {
    if (pickedMesh === figure) character.jump(JUMP_SPEED);
    else if (pickedPoint) goals = [pickedPoint];
  };

  const heading = (): Vector3 => {
    if (goals.length === 0) {
      const [across, ahead] = [+held.has("KeyD") - +held.has("KeyA"), +held.has("KeyW") - +held.has("KeyS")];
      const right = camera.getDirection(Vector3.Right());
      return right.scale(across).addInPlace(right.cross(Vector3.Up()).scale(ahead));
    }
    const way = goals[0].subtract(character.position).multiplyByFloats(1, 0, 1);
    if (way.length() < RADIUS) goals = goals.length > 1 ? [...goals.slice(1), goals[0]] : [];
    return way;
  };

  let owed = 0;
  engine.runRenderLoop(() => {
    for (owed += Math.min(engine.getDeltaTime() / 1000, LONGEST_FRAME); owed >= TICK; owed -= TICK) {
      turnstile.rotation.y += 0.7 * TICK;
      character.update(heading().normalize().scale(SPEED), TICK);
      if (character.position.y < -20) character.position.copyFrom(START);
    }
    // The camera follows, so the character stays in view on any screen.
    camera.target.copyFrom(character.position).y += HEIGHT / 2;
    scene.render();
    ui.ground.value = character.ground?.pickedMesh?.name ?? "nothing";
    ui.feet.value = character.position
      .asArray()
      .map((value) => value.toFixed(2))
      .join(", ");
  });
  const stand = { foot: turnstile.position.multiplyByFloats(1, 0, 1), size: 3.6 };
  return {
    scenes: [scene],
    stand,
    onModel(model: AssetContainer): void {
      turnstile.setEnabled(false);
      for (const mesh of model.meshes) shadows.addShadowCaster(mesh, false);
      // A hollow model would shut it in.
      if (Vector3.Distance(character.position, stand.foot) < stand.size) character.position.copyFrom(START);
    },
  };
}

function paint(mesh: Mesh, color: string): Mesh {
  const colors = { diffuseColor: Color3.FromHexString(color), specularColor: Color3.Black() };
  const material = Object.assign(new StandardMaterial(mesh.name, mesh.getScene()), colors);
  return Object.assign(mesh, { material, receiveShadows: true });
}

function createDaylight(scene: Scene): ShadowGenerator {
  scene.clearColor = new Color4(0.62, 0.7, 0.8, 1);
  new HemisphericLight("Sky", Vector3.Up(), scene).intensity = 0.55;
  const sun = new DirectionalLight("Sun", new Vector3(-0.5, -1, 0.6), scene);
  Object.assign(sun, { intensity: 0.6, autoCalcShadowZBounds: true });
  return Object.assign(new ShadowGenerator(1024, sun), {
    usePercentageCloserFiltering: true,
    bias: 0.006,
    normalBias: 0.03,
  });
}

/** Stairs up to a gallery, a ramp down from it, leaning pillars and a mound. Returns the turnstile in the middle. */
function createLevel(scene: Scene): Mesh {
  const place = (mesh: Mesh, color: string, size: Triple, centre: Triple, lean = 0): Mesh =>
    Object.assign(paint(mesh, color), {
      scaling: new Vector3(...size),
      position: new Vector3(...centre),
      rotation: new Vector3(lean, 0, 0),
    });
  const box = (name: string): Mesh => CreateBox(name, {}, scene);
  place(box("Floor"), "#cfc6b8", [16, 0.4, 14], [0, -0.2, 0]);
  for (const x of [-7.85, 7.85]) place(box("Wall"), "#e8e0d2", [0.3, 2.2, 14], [x, 1.1, 0]);
  place(box("Wall"), "#e8e0d2", [16, 4, 0.3], [0, 2, 7.15]);
  place(box("Wall"), "#e8e0d2", [15.4, 0.9, 0.3], [0, 0.45, -6.85]);
  place(box("Gallery"), "#2a8088", [15.4, 2, 3], [0, 1, 5.5]);
  for (let i = 1; i <= 8; i++) place(box("Stairs"), "#e0b05a", [2.6, i / 4, 0.5], [-5.5, i / 8, 0.5 * i - 0.25]);
  place(box("Ramp"), "#e0b05a", [2.6, 0.2, Math.hypot(2, 6)], [5.5, 0.905, 1.03], -Math.atan2(2, 6));
  for (const x of [-2.4, -0.8, 0.8, 2.4]) {
    place(CreateCylinder("Pillar", { height: 1 }, scene), "#f3ebe0", [0.7, 2.6, 0.45], [x, 1.2, 2.6], 0.075 * x);
  }
  place(CreateSphere("Mound", { segments: 24 }, scene), "#8fa876", [4, 1.3, 3], [1.5, 0, -4.6]);
  return place(box("Turnstile"), "#5668a8", [3.6, 1.2, 0.2], [0, 0.6, -0.6]);
}

export default main();
