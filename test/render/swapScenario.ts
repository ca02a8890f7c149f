// Effects come and go under a render loop, on either engine, and every frame is looked at.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { BackgroundMaterial } from "@babylonjs/core/Materials/Background/backgroundMaterial.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import { EnableRayTracing, RayTracedAmbientOcclusion, RayTracedShadowGenerator } from "../../src/pure.js";

/** Four tiles fill the picture. A roof out of sight shades them all from the sun. */
function createTiles(engine) {
  const scene = new Scene(engine);
  EnableRayTracing(scene, { backend: "cpu" });
  scene.clearColor = new Color4(1, 0, 1, 1);
  new FreeCamera("camera", new Vector3(0, 2, -1e-3), scene).setTarget(Vector3.Zero());
  const sun = Object.assign(new DirectionalLight("sun", Vector3.Down(), scene), { intensity: 0.7 });
  const materials = [
    new StandardMaterial("frozen", scene),
    Object.assign(new StandardMaterial("blended", scene), { alpha: 0.99 }),
    Object.assign(new PBRMaterial("pbr", scene), { metallic: 0, roughness: 1 }),
    new BackgroundMaterial("background", scene),
  ];
  materials.forEach((material, i) => {
    const position = new Vector3(2 * (i & 1) - 1, 0, (i & 2) - 1);
    Object.assign(CreateGround("tile", { width: 2, height: 2 }, scene), { material, position, receiveShadows: true });
  });
  Object.assign(CreateGround("roof", { width: 9, height: 9 }, scene), { material: materials[0] }).position.y = 9;
  return { scene, sun, materials };
}

/** One letter for each tile: Lit, Dark or Missing. */
function describe({ width, height, data }) {
  const letterOf = (i) => {
    const at = 4 * (Math.floor(height * (0.25 + 0.25 * (i & 2))) * width + Math.floor(width * (0.25 + 0.5 * (i & 1))));
    return data[at] - data[at + 1] > 100 ? "M" : data[at + 1] > 50 ? "L" : "D";
  };
  return [0, 1, 2, 3].map(letterOf).join("");
}

/** For each step, the frames up to the first after it is ready. `readPicture` gives the frame that has just ended. */
export async function watchSwaps(engine, readPicture) {
  const { scene, sun, materials } = createTiles(engine);
  let frames = [];
  let reading = null;
  const draw = () => scene.render();
  engine.customAnimationFrameRequester = {
    requestAnimationFrame: (frame) =>
      +setTimeout(async () => {
        await reading;
        if (engine.activeRenderLoops.length === 0) return;
        frame();
        frames.push((reading = Promise.resolve(readPicture()).then(describe)));
      }, 5),
    cancelAnimationFrame: clearTimeout,
  };
  const watch = async (step) => {
    frames = [];
    await step()?.whenReadyAsync();
    await new Promise((resolve) => engine.onEndFrameObservable.addOnce(resolve));
    return Promise.all(frames);
  };
  let shadows, occlusion;
  await scene.whenReadyAsync();
  engine.runRenderLoop(draw);
  materials[0].freeze();
  const results = {
    added: await watch(() => (shadows = new RayTracedShadowGenerator(sun, { radius: 0 }))),
    joined: await watch(() => (occlusion = new RayTracedAmbientOcclusion(scene, { radius: 0.1 }))),
  };
  // From here on, no shader that the materials need has been compiled before.
  await watch(() => {
    materials[0].unfreeze();
    scene.imageProcessingConfiguration.ditheringEnabled = true;
    return scene;
  });
  materials[0].freeze();
  scene.freezeActiveMeshes();
  results.switched = await watch(() => ((shadows.isEnabled = false), occlusion));
  results.restored = await watch(() => ((shadows.isEnabled = true), shadows));
  results.disposed = await watch(() => (shadows.dispose(), occlusion.dispose(), scene));
  engine.stopRenderLoop(draw);
  engine.customAnimationFrameRequester = null;
  await reading;
  return results;
}

export function expectNoMeshLost(expect, { added, joined, switched, restored, disposed }) {
  expect([added, joined, switched, restored, disposed].flat().join()).not.toContain("M");
  const lasts = [added, switched, restored, disposed].map((frames) => frames.at(-1));
  expect(lasts).toEqual(["DDDD", "LLLL", "DDDD", "LLLL"]);
  expect([...new Set(joined)]).toEqual(["DDDD"]);
}
