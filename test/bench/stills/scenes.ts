// Product models and an interior, posed for stills. The scenes are right-handed, so places are those of the glTF files.
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { Material } from "@babylonjs/core/Materials/material.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { lambert, linearScene } from "../../effects/lightingRig.js";
import { loadModel } from "../../support/models.js";
import { addSky } from "../frames/sky.js";

export const NOON = "noon_grass_1k.hdr";
const STUDIO = "studio_small_05.env";
export const FLOOR_ALBEDO = 0.4;

/** A camera that looks down far enough for the floor to fill a picture of 16:9. */
function product(model, sky, floor, target, distance, yaw, pitch) {
  const offset = [Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch), Math.cos(yaw) * Math.cos(pitch)];
  const eye = target.map((value, axis) => value + distance * offset[axis]);
  return { model, sky, camera: { eye, target, fov: 0.4 }, floor: { y: floor, side: 24 * distance }, lamps: [] };
}

/** By the names that `--scenes` takes. Lamps are white points, in candelas. */
export const STILLS = {
  "toy-car": product("ToyCar.glb", STUDIO, -0.0163, [0, 0.002, 0], 0.085, 0.8, 0.4),
  transmission: product("TransmissionTest.glb", NOON, -0.401, [0, 0.03, 0], 2.4, 0.15, 0.25),
  "clear-coat": product("ClearCoatTest.glb", STUDIO, -6.25, [-1.5, 0.3, 0], 35, 0.15, 0.25),
  lamp: product("IridescenceLamp.glb", STUDIO, 0, [0, 0.24, 0], 1.4, 0.5, 0.3),
  "candle-holder": product("GlassHurricaneCandleHolder.glb", NOON, 0, [0, 0.15, 0], 0.95, 0.5, 0.35),
  interior: {
    model: "hotel-room.glb",
    sky: NOON,
    camera: { eye: [11200, 1300, -10000], target: [9500, 900, -5000], fov: 0.9 },
    lamps: [
      { position: [10500, 1600, -8000], intensity: 2e6 },
      { position: [9500, 1600, -6200], intensity: 2e6 },
    ],
  },
};

/** A scene of `STILLS` whose camera draws linear light into a target of that size. */
export async function stillScene(engine, name, [width, height], { useOpenPBR = false } = {}) {
  const { model, sky, camera, floor, lamps } = STILLS[name];
  const scene = linearScene(engine, { ...camera, width, height, rightHanded: true });
  scene.activeCamera.maxZ = 2000 * scene.activeCamera.minZ;
  await loadModel(scene, model, { useOpenPBR });
  // The room's outlines are left over from its modelling program.
  for (const mesh of scene.meshes.filter(({ material }) => material?.fillMode === Material.LineListDrawMode))
    mesh.dispose();
  if (floor) {
    const ground = CreateGround("floor", { width: floor.side, height: floor.side }, scene);
    ground.position.y = floor.y;
    ground.material = lambert(scene, FLOOR_ALBEDO);
  }
  for (const { position, intensity } of lamps)
    new PointLight("lamp", Vector3.FromArray(position), scene).intensity = intensity;
  await addSky(scene, sky);
  await scene.whenReadyAsync();
  return scene;
}
