import { join } from "node:path";
import { crowd } from "./crowd.js";
import { boulders, boxes, foliage, forest, scatter, smallMeshes } from "./generated.js";
import { readGlb } from "./glb.js";
import { measureBounds, triangleCount } from "./model.js";

const SMALL_TRIANGLES = 2000;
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

/** Keeps every n-th triangle, because a software driver builds only about 10,000 in a second. */
function thinnedOut(model) {
  const step = Math.ceil(triangleCount(model) / SMALL_TRIANGLES);
  const geometries = model.geometries.map(({ positions, indices }) => ({
    positions,
    indices: indices.filter((_, i) => Math.floor(i / 3) % step === 0),
  }));
  return { ...model, geometries };
}

function file(name, view) {
  return async ({ small, models = process.env.RAYTRACING_MODELS }) => {
    if (!models) throw new Error(`${name} needs --models or RAYTRACING_MODELS`);
    const model = { ...(await readGlb(join(models, name))), view };
    return small ? thinnedOut(model) : model;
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
  foliage: generated(foliage, 500, 3),
  forest: generated(forest, 10_000, 100),
  "small-meshes": generated(smallMeshes, 2000, 8),
  crowd: generated(crowd, 50, 2),
  "100k": generated(boulders, 1e5, 1000),
  "1m": generated(boulders, 1e6, 2000),
  "5m": generated(boulders, 5e6, 3000),
  "10m": generated(boulders, 1e7, 4000),
  "instances-10k": generated(scatter, 10_000, 200),
  "instances-100k": generated(scatter, 100_000, 500),
  boxes: generated(boxes, 10, 10),
};

export const MODEL_NAMES = Object.keys(makers);

const loaded = new Map();

/**
 * A model with its `name`, `bounds` and `camera`, made once for each process.
 * @param options `models` is the folder of .glb files; `small` shrinks every model.
 */
export async function loadModel(name, options = {}) {
  if (!loaded.has(name)) {
    const model = await makers[name](options);
    const bounds = measureBounds(model);
    loaded.set(name, { ...model, name, bounds, camera: (model.view ?? fromOutside)(bounds) });
  }
  return loaded.get(name);
}
