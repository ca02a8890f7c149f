// Runs in the browser. It draws a closed room under the probes, on WebGL2.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Scene } from "@babylonjs/core/scene.js";
import { RayTracedGlobalIllumination } from "../../../src/pure.js";
import { addDaylight, addRoomOnGround } from "../../effects/roomScenes.js";

const SIZE = 24;
const engine = new Engine(Object.assign(document.createElement("canvas"), { width: SIZE, height: SIZE }), false);

/** The darkest and the brightest red, from 0 to 255. `hasLamp` makes a thick wall behind the camera glow. */
window.drawRoom = async (options, hasLamp) => {
  const scene = Object.assign(new Scene(engine), { clearColor: new Color4(0, 0, 0, 1) });
  new FreeCamera("camera", Vector3.Zero(), scene);
  const matte = () => Object.assign(new StandardMaterial("matte", scene), { specularColor: Color3.Black() });
  const { land, parts } = addRoomOnGround(scene, matte(), options);
  addDaylight(scene, land);
  if (hasLamp) parts[0].material = Object.assign(matte(), { emissiveColor: Color3.White() });
  new RayTracedGlobalIllumination(scene, { rayBudget: 24_000, ...options.effect });
  await scene.whenReadyAsync();
  for (let frame = 0; frame < 5; frame++) {
    engine.beginFrame();
    scene.render();
    engine.endFrame();
  }
  const reds = (await engine.readPixels(0, 0, SIZE, SIZE)).filter((_, i) => i % 4 === 0);
  scene.dispose();
  return [Math.min(...reds), Math.max(...reds)];
};
