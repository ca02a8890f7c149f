import { join } from "node:path";
import { crowd } from "./crowd.js";
import { boulders, boxes, foliage, forest, scatter, smallMeshes } from "./generated.js";
import { readGlb } from "./glb.js";
import { measureBounds } from "./model.js";

const TOWARD_EYE = [0.3, 0.15, 0.45];

function fromOutside({ centre, diagonal }) {
  return { eye: centre.map((c, axis) => c + diagonal * TOWARD_EYE[axis]), forward: TOWARD_EYE.map((d) => -d) };
}

function closeUp(bounds) {
  return fromOutside({ ...bounds, diagonal: bounds.diagonal / 2 });
}

function alongAtrium({ centre, size }) {
  return { eye: [centre[0] - 0.3 * size[0], centre[1] - 0.3 * size[1], centre[2]], forward: [1, 0.1, 0.05] };
}

function acrossRoom({ centre, size }) {
  return { eye: [centre[0] - 0.18 * size[0], centre[1], centre[2] - 0.18 * size[2]], forward: [1, -0.35, 0.7] };
}

function file(name, view) {
  return async ({ models = process.env.RAYTRACING_MODELS }) => {
    if (!models) throw new Error(`${name} needs --models or RAYTRACING_MODELS`);
    return { ...(await readGlb(join(models, name))), view };
  };
}

function generated(make, size, smallSize) {
  return ({ small }) => make(small ? smallSize : size);
}

const makers = {
  sponza: file("sponza.glb", alongAtrium),
  dragon: file("dragon.glb"),
  saw: file("reciprocating-saw.glb", closeUp),
  hotel: file("hotel-room.glb", acrossRoom),
  foliage: generated(foliage, 500, 10),
  forest: generated(forest, 10_000, 100),
  "small-meshes": generated(smallMeshes, 2000, 30),
  crowd: generated(crowd, 50, 3),
  "100k": generated(boulders, 1e5, 4000),
  "1m": generated(boulders, 1e6, 10_000),
  "5m": generated(boulders, 5e6, 20_000),
  "10m": generated(boulders, 1e7, 40_000),
  "instances-10k": generated(scatter, 10_000, 200),
  "instances-100k": generated(scatter, 100_000, 2000),
  boxes: generated(boxes, 10, 10),
};

export const MODEL_NAMES = Object.keys(makers);

const loaded = new Map();

/**
 * A model with its `name`, `bounds` and `camera`, made once for each process.
 * @param options `models` is the folder of .glb files; `small` shrinks the models made in code.
 */
export async function loadModel(name, options = {}) {
  if (!loaded.has(name)) {
    const model = await makers[name](options);
    const bounds = measureBounds(model);
    loaded.set(name, { ...model, name, bounds, camera: (model.view ?? fromOutside)(bounds) });
  }
  return loaded.get(name);
}
