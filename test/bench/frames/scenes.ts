// Scenes as users have them, drawn on the canvas. Each has a sun, and `step()` turns it and the camera by one frame.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import { loadModel } from "../../support/models.js";
import { addSky } from "./sky.js";
import { texturedHall } from "./texturedHall.js";
import { poseSkeletons, toBabylonScene } from "../models/babylonScene.js";
import { loadModel as generateModel } from "../models/catalogue.js";

/** In radians a frame. */
export const CAMERA_TURN = 0.004;
export const SUN_TURN = 0.001;

const matte = (scene) =>
  Object.assign(new PBRMaterial("matte", scene), {
    albedoColor: new Color3(0.5, 0.5, 0.5),
    metallic: 0,
    roughness: 0.8,
  });

function measure(scene) {
  const { min, max } = scene.getWorldExtends((mesh) => mesh.getTotalVertices() > 0);
  const size = max.subtract(min);
  return { min, centre: Vector3.Center(min, max), size, diagonal: size.length() };
}

const fromOutside = ({ diagonal }) => new Vector3(0.4, 0.25, 0.6).scale(diagonal);

/** @param eyeOf Gives the eye from the centre of the scene's box. */
async function stage(scene, eyeOf, { sky = null, hasFloor = false, animate = null } = {}) {
  const bounds = measure(scene);
  const { centre, diagonal, min } = bounds;
  if (hasFloor) {
    const floor = CreateGround("floor", { width: 3 * diagonal, height: 3 * diagonal }, scene);
    Object.assign(floor, { material: matte(scene), position: new Vector3(centre.x, min.y, centre.z) });
  }
  for (const mesh of scene.meshes) if (!mesh.isAnInstance) mesh.receiveShadows = true;
  const camera = (scene.activeCamera = new FreeCamera("camera", centre.add(eyeOf(bounds)), scene));
  camera.setTarget(centre);
  Object.assign(camera, { minZ: diagonal / 500, maxZ: 3 * diagonal });
  const sun = new DirectionalLight("sun", new Vector3(-0.25, -1, -0.15).normalize(), scene);
  Object.assign(sun, { intensity: 3, radius: 0.02 });
  if (sky) await addSky(scene, sky);
  else new HemisphericLight("sky", Vector3.Up(), scene).intensity = 0.5;
  const [yaw, { x }] = [camera.rotation.y, sun.direction];
  const move = (frame) => {
    camera.rotation.y = yaw + 25 * CAMERA_TURN * Math.sin(frame / 25);
    sun.direction.x = x + 200 * SUN_TURN * Math.sin(frame / 200);
    animate?.(frame);
  };
  let frame = 0;
  return { scene, sun, move, step: () => move(frame++), isAnimated: Boolean(animate) };
}

function file(name, eyeOf, options) {
  return async (engine) => {
    const scene = new Scene(engine);
    await loadModel(scene, name);
    return stage(scene, eyeOf, options);
  };
}

async function characters(engine, options) {
  const scene = toBabylonScene(engine, await generateModel("crowd", options));
  const material = matte(scene);
  for (const mesh of scene.meshes) {
    mesh.createNormals(false);
    Object.assign(mesh, { material, sideOrientation: PBRMaterial.CounterClockWiseSideOrientation });
  }
  return stage(scene, (bounds) => fromOutside(bounds).scale(0.6), {
    animate: (frame) => poseSkeletons(scene, frame / 30),
  });
}

/** By the names that `--scenes` takes. */
export const FRAME_SCENES = {
  sponza: file("sponza.glb", ({ size }) => new Vector3(-0.3 * size.x, -0.2 * size.y, 0)),
  hotel: file("hotel-room.glb", ({ size }) => new Vector3(0.18 * size.x, 0.05 * size.y, -0.18 * size.z)),
  "town-hall": file("lego-town-hall.glb", fromOutside),
  car: file("lamborghini.glb", fromOutside, { sky: "noon_grass_1k.hdr", hasFloor: true }),
  crowd: characters,
  textured: (engine) => stage(texturedHall(engine), ({ size }) => new Vector3(-0.43 * size.x, -1, -0.4 * size.z)),
};
