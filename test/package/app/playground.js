/* global BABYLON, RAYTRACING */
// As in Babylon's online Playground: the globals are there, and each run loads the script again.
import { drawShadow } from "./shadow.js";

const load = () => BABYLON.Tools.LoadScriptAsync("node_modules/babylon-raytracing/dist/babylon.raytracing.min.js");

async function run() {
  await load();
  const first = RAYTRACING;
  await load();
  const engine = new BABYLON.NullEngine();
  const scene = new BABYLON.Scene(engine);
  // Large enough to be built in a worker.
  BABYLON.MeshBuilder.CreateGround("ground", { width: 20, height: 20, subdivisions: 300 }, scene);
  const rt = scene.enableRayTracing();
  await rt.whenReadyAsync();
  const { distance } = rt.castRay(new BABYLON.Ray(new BABYLON.Vector3(0.1, 10, 0.2), BABYLON.Vector3.Down()));
  const { backend } = await RAYTRACING.DXR.createDeviceAsync();
  engine.dispose();
  return { distance, backend, isOneCopy: first === RAYTRACING && rt instanceof RAYTRACING.RayTracing };
}

window.app = { run, drawShadow: () => drawShadow(BABYLON, RAYTRACING) };
