import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { hasModel, readModel } from "../../support/models.js";
import { crowd } from "./crowd.js";
import { boulders, boxes, foliage, forest, scatter, smallMeshes, tiles } from "./generated.js";
import { readGlb } from "./glb.js";
import { byMaterial, hugeFloor, thinParts } from "./habits.js";
import { measureBounds, triangleCount } from "./model.js";

const SMALL_TRIANGLES = 2000;

/** Looks at the centre from an offset, in diagonals. */
function lookFrom(offset) {
  return ({ centre, diagonal }) => ({
    eye: centre.map((c, axis) => c + diagonal * offset[axis]),
    forward: offset.map((d) => -d),
  });
}

const fromOutside = lookFrom([0.3, 0.15, 0.45]);
const fromAfar = lookFrom([0.4, 0.25, 0.6]);
const fromBehind = lookFrom([-0.3, 0.12, -0.25]);
const fromAbove = lookFrom([-0.25, 0.5, 0.15]);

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
  return { ...model, geometries, glb: null };
}

/** @param inside A view from within the model, if it has room for one. */
function file(name, view, inside) {
  return async ({ small, models }) => {
    const isGiven = models && existsSync(join(models, name));
    if (!isGiven && !hasModel(name))
      throw new Error(`${name} needs --models, RAYTRACING_MODELS or RAYTRACING_SHOWCASE`);
    const glb = isGiven ? readFileSync(join(models, name)) : readModel(name);
    const model = { ...(await readGlb(glb)), glb, view, inside };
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
  hotel: file("hotel-room.glb", acrossRoom, acrossRoom),
  car: file("lamborghini.glb"),
  "town-hall": file("lego-town-hall.glb", fromAfar, acrossRoom),
  "toy-car": file("ToyCar.glb"),
  "by-material": generated(byMaterial, 800, 12),
  "thin-parts": ({ small }) => ({ ...thinParts(small ? 50 : 2000), inside: acrossRoom }),
  "huge-floor": generated(hugeFloor, 150, 3),
  foliage: generated(foliage, 500, 3),
  forest: generated(forest, 10_000, 100),
  "small-meshes": generated(smallMeshes, 2000, 8),
  crowd: generated(crowd, 50, 2),
  "100k": generated(boulders, 1e5, 1000),
  "1m": generated(boulders, 1e6, 2000),
  "5m": generated(boulders, 5e6, 3000),
  "10m": generated(boulders, 1e7, 4000),
  "10m-tiles": generated(tiles, 1e7, 40_000),
  "instances-10k": generated(scatter, 10_000, 200),
  "instances-100k": generated(scatter, 100_000, 500),
  boxes: generated(boxes, 10, 10),
};

export const MODEL_NAMES = Object.keys(makers);

const loaded = new Map();

/**
 * A model with its `name`, `bounds`, `camera` and three more `views`, made once for each process.
 * @param options `models` is a folder of .glb files; `small` shrinks every model.
 */
export async function loadModel(name, options = {}) {
  if (!loaded.has(name)) {
    const model = await makers[name](options);
    const bounds = measureBounds(model.subject ?? model);
    const views = [fromAfar, fromBehind, model.inside ?? fromAbove].map((view) => view(bounds));
    loaded.set(name, { ...model, name, bounds, views, camera: (model.view ?? fromOutside)(bounds) });
  }
  return loaded.get(name);
}
