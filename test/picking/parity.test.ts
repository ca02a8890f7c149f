import { MultiPick, MultiPickWithRay, Pick, PickWithRay } from "@babylonjs/core/Culling/ray.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { describe, expect, it } from "vitest";
import { seededRandom } from "../support/random.js";
import { RandomScene, refreshForStock } from "../support/randomScene.js";
import { aimedRays, checkAgainstBruteForce } from "../support/sceneChecks.js";
import { createNullEngine, createScene, drawnInstances } from "../support/scenes.js";

const SEEDS = Number(process.env.SCENE_SEEDS ?? 16);
const EXACT = ["hit", "faceId", "subMeshFaceId", "subMeshId", "thinInstanceIndex", "pickedSprite", "originMesh"];

const isOdd = (mesh, thinIndex) => (Number(mesh.name.slice(5)) + Math.max(thinIndex, 0)) % 3 !== 0;
const skipsSome = (a, b, c, ray, i) => i % 3 !== 0 && (b.x - a.x) * ray.direction.y + c.z > -0.3;
const plainMeshes = (scene) => scene.meshes.filter((mesh) => !mesh.hasThinInstances);

const rayRoutes = {
  pickWithRay: (scene, ray) => [scene.pickWithRay(ray)],
  predicate: (scene, ray) => [scene.pickWithRay(ray, isOdd)],
  trianglePredicate: (scene, ray) => [scene.pickWithRay(ray, undefined, false, skipsSome)],
  multiPickWithRay: (scene, ray) => scene.multiPickWithRay(ray),
  "multiPickWithRay with predicates": (scene, ray) => scene.multiPickWithRay(ray, isOdd, skipsSome),
  intersectsMeshes: (scene, ray) => ray.intersectsMeshes(plainMeshes(scene)),
};
const screenRoutes = {
  pick: (scene, x, y) => [scene.pick(x, y)],
  multiPick: (scene, x, y) => scene.multiPick(x, y),
};
/** These loop over the meshes in Babylon's code, and reject thin instances by Babylon's bounds. */
const freeRoutes = {
  PickWithRay: (scene, ray) => [PickWithRay(scene, ray, isOdd)],
  MultiPickWithRay: (scene, ray) => MultiPickWithRay(scene, ray),
  Pick: (scene, ray, x, y) => [Pick(scene, x, y)],
  MultiPick: (scene, ray, x, y) => MultiPick(scene, x, y),
};

function differences(ours, stock) {
  if (ours.length !== stock.length) return [`${ours.length} hits, not ${stock.length}`];
  return ours.flatMap((info, i) => {
    const other = stock[i];
    const found = EXACT.filter((key) => info[key] !== other[key]);
    if (info.pickedMesh?.name !== other.pickedMesh?.name) found.push("pickedMesh");
    if (!info.ray !== !other.ray) found.push("ray");
    if (found.length > 0 || !info.hit) return found;
    const measures = {
      distance: (x) => [x.distance],
      weights: (x) => [x.bu, x.bv],
      point: (x) => x.pickedPoint.asArray(),
    };
    const mesh = info.pickedMesh.sourceMesh ?? info.pickedMesh;
    if (mesh.isVerticesDataPresent("uv")) measures.uv = (x) => x.getTextureCoordinates().asArray();
    if (mesh.isVerticesDataPresent("normal") && !mesh.skeleton && !mesh.morphTargetManager && !mesh.hasThinInstances) {
      measures.faceNormal = (x) => x.getNormal(false, false).asArray().map(Math.abs);
      if (!mesh.isWorldMatrixFrozen && info.pickedMesh.nonUniformScaling)
        measures.normal = (x) => x.getNormal(true).asArray();
    }
    // Stock inverts matrices in f32, and a grazing ray magnifies that.
    const isClose = (a, b) => a.every((value, k) => Math.abs(value - b[k]) < 0.01);
    return Object.keys(measures).filter((key) => !isClose(measures[key](info), measures[key](other)));
  });
}

/** Whether a slightly different ray gets another answer from stock: then it is on an edge, or in a tie. */
function isBorderline(route, scene, ray) {
  const key = (infos) => infos.map((info) => [info.pickedMesh?.name, info.faceId, info.thinInstanceIndex]).join();
  return [0, 1, 2, 3, 4, 5].some((i) => {
    const nudged = Object.assign(ray.clone(), { epsilon: 0 });
    nudged.origin["xyz"[i % 3]] += i < 3 ? 2e-5 : -2e-5;
    return key(route(scene, nudged)) !== key(route(scene, ray));
  });
}

describe("random scenes under random edits", () => {
  it.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
    "agree with stock and brute force: seed %i",
    async (seed) => {
      const engine = createNullEngine();
      const [scene, stock] = [0, 1].map(() => createScene(engine, { rightHanded: seed % 2 === 1 }));
      const editors = [scene, stock].map((one) => new RandomScene(one, seed));
      const random = seededRandom(~seed);
      const rt = scene.enableRayTracing();
      // Every fourth scene is a server's: it draws no frame, and casts many rays among hundreds of meshes.
      const isServer = seed % 4 === 3;
      for (const one of isServer ? [scene, stock] : []) {
        const far = Object.assign(CreateBox("far", {}, one), { isVisible: false });
        for (let i = 0; i < 200; i++) Object.assign(far.createInstance("far"), { isVisible: false }).position.y = 1e3;
        far.position.y = 1e3;
      }
      const history = [];
      let hitCount = 0;
      for (let round = 0; round < 25; round++) {
        if (random() < 0.3 && !isServer) scene.render();
        if (random() < 0.1) await rt.whenReadyAsync();
        for (let i = 0; i < 3; i++) {
          history.push(editors.map((editor) => editor.edit())[0]);
          if (i < 2 && random() < 0.6) continue;
          // A frozen matrix depends on when it was last computed, so both scenes compute theirs together.
          refreshForStock(stock);
          const [ray] = aimedRays([], 1, random, 1);
          scene.pickWithRay(ray);
          for (let cast = 0; isServer && cast < 20; cast++) rt.castRay(ray);
        }
        const context = (name) => `${name} after ${history.slice(-4).join(", ")}`;
        const instances = drawnInstances(stock);
        const rays = aimedRays(instances, 8, random, 5);
        const compare = (name, route, ray) => {
          const found = differences(route(scene, ray), route(stock, ray));
          if (found.length > 0 && !isBorderline(route, stock, ray)) expect(found, context(name)).toEqual([]);
        };
        for (const ray of rays) {
          for (const [name, route] of Object.entries(rayRoutes)) compare(name, route, ray);
          const first = scene.pickWithRay(ray, undefined, true);
          expect(first.distance, context("fastCheck")).toBe(scene.pickWithRay(ray).distance);
          expect(first.ray).toBe(ray);
        }
        const [x, y] = [40 + 120 * random(), 40 + 120 * random()];
        const onScreen = Object.assign(stock.createPickingRay(x, y, null, null), { epsilon: 0 });
        const throughRay = (name) => (/multi/i.test(name) ? rayRoutes.multiPickWithRay : rayRoutes.pickWithRay);
        for (const [name, route] of Object.entries(screenRoutes)) {
          compare(name, (one, ray) => (one === scene ? route(one, x, y) : throughRay(name)(one, ray)), onScreen);
        }
        for (const mesh of scene.meshes) if (mesh.hasThinInstances) mesh.thinInstanceRefreshBoundingInfo(true);
        for (const [name, route] of Object.entries(freeRoutes)) {
          if (name.endsWith("Ray")) compare(name, route, rays[0]);
          else
            compare(name, (one, ray) => (one === scene ? route(one, ray, x, y) : throughRay(name)(one, ray)), onScreen);
        }
        const result = await checkAgainstBruteForce(rt, instances, rays);
        expect(result.faults, context("batch")).toEqual([]);
        hitCount += result.hitCount;
      }
      expect(hitCount).toBeGreaterThan(40);
      engine.dispose();
    },
  );
});
