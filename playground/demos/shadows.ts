import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { RayTracedShadowGenerator } from "babylon-raytracing";
import { createCourtyard } from "../scenes/courtyard.js";
import { createDaylight } from "../scenes/daylight.js";
import { createOrbitCamera } from "../shell/camera.js";
import { showChoice } from "../shell/choice.js";
import { choiceParameter } from "../shell/parameters.js";

const DEGREES = Math.PI / 180;

export async function start(scene: Scene): Promise<void> {
  createOrbitCamera(scene, new Vector3(5, 7.5, -13), 1);
  const shadowMap = createDaylight(scene);
  const sculpture = createCourtyard(scene);
  scene.enableRayTracing({ backend: choiceParameter("backend", ["gpu", "cpu"]) });
  const shadows = new RayTracedShadowGenerator(shadowMap.getLight());

  showChoice("Shadows", { "Ray traced": true, "Shadow map": false }, (isTraced) => {
    shadows.isEnabled = isTraced;
    shadowMap.getShadowMap()!.renderList = isTraced ? [] : scene.meshes.filter((mesh) => mesh.name !== "Ground");
  });
  showChoice("Sun", { "4° wide": 2, "12° wide": 6, "A point": 0 }, (radius) => (shadows.radius = radius * DEGREES));
  scene.onBeforeRenderObservable.add(() => (sculpture.rotation.y += scene.getEngine().getDeltaTime() / 3000));
}
