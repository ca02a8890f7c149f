// The models that nothing was tuned to, in scenes as users have them.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { ImportMeshAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Scene } from "@babylonjs/core/scene.js";
import "@babylonjs/loaders/glTF/2.0/index.js";
import { toBabylonScene } from "./babylonScene.js";
import { loadModel } from "./catalogue.js";

/** The scenes of each table. Only the real ones are held to the targets for a mean. */
export const MODEL_GROUPS = [
  { title: "real models", names: ["car", "town-hall", "saw", "hotel", "toy-car"], isReal: true },
  { title: "scenes made in code", names: ["by-material", "thin-parts", "huge-floor"], isReal: false },
];

const flipX = (values) => values.with(0, -values[0]);

/** The model as Babylon's glTF loader puts it in a left-handed scene. */
function mirrored({ instances, bounds, views, ...model }) {
  return {
    ...model,
    instances: instances.map(({ geometry, transform }) => ({
      geometry,
      transform: transform.map((value, i) => (i < 4 ? -value : value)),
    })),
    bounds: { ...bounds, centre: flipX(bounds.centre) },
    views: views.map(({ eye, forward }) => ({ eye: flipX(eye), forward: flipX(forward) })),
  };
}

/** Gives `{ scene, model }`, in one space. A file goes through Babylon's loader, keeps its hierarchy, and is not frozen. */
export async function loadUserScene(engine, name, options) {
  const model = await loadModel(name, options);
  if (!model.glb) return { scene: toBabylonScene(engine, model), model };
  const scene = new Scene(engine);
  new FreeCamera("camera", Vector3.Zero(), scene);
  await ImportMeshAsync(model.glb, scene, { pluginExtension: ".glb" });
  return { scene, model: mirrored(model) };
}
