import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import * as three from "three";
import { MeshBVH, SAH } from "three-mesh-bvh";
import { RAY_FLOATS } from "../../../src/dxr/rays.js";
import { seededRandom } from "../../support/random.js";
import { createNullEngine } from "../models/babylonScene.js";
import { triangleCount } from "../models/model.js";
import { primaryRays, randomRays, sample, workload } from "../models/rays.js";
import { loadUserScene, MODEL_GROUPS } from "../models/userScene.js";
import { bakeModel } from "../peers/threeCpu.js";
import { closestPointRow, compareQueries, pointsInBounds, queryCount } from "./queryRows.js";

/** Gives `[ours, theirs]`: the same rays as Babylon's and as three.js's. */
function toRays(floats) {
  const [ours, theirs] = [[], []];
  for (let at = 0; at < floats.length; at += RAY_FLOATS) {
    const [origin, direction] = [Vector3.FromArray(floats, at), Vector3.FromArray(floats, at + 4).normalize()];
    ours.push(new Ray(origin, direction, Number.MAX_VALUE, 0));
    theirs.push(new three.Ray(new three.Vector3().copy(origin), new three.Vector3().copy(direction)));
  }
  return [ours, theirs];
}

function castRow(rt, model, bvh, [ours, theirs], options, around) {
  const result = new PickingInfo();
  const askOurs = (i) => (rt.castRayToRef(ours[i], result), result.hit ? result.distance : -1);
  const askPeer = (i) => bvh.raycastFirst(theirs[i], three.DoubleSide)?.distance ?? -1;
  return compareQueries(model, ours.length, options, askOurs, askPeer, around);
}

/** Gives the rows of a model, by the table that each goes in. */
async function measure(engine, name, options) {
  const { scene, model } = await loadUserScene(engine, name, options);
  const count = queryCount(options);
  const bvh = new MeshBVH(bakeModel(model), { strategy: SAH, ...options.peerOptions });
  const fromPoints = toRays(randomRays(model, count));
  const fromViews = toRays(sample(workload("views", primaryRays(model, 200, 112, model.views)), count).rays);
  const points = pointsInBounds(model, count, seededRandom(1));
  const rt = scene.enableRayTracing();
  await rt.whenReadyAsync();
  const cast = (rays, around) => castRow(rt, model, bvh, rays, options, around);
  const casts = [
    { name: `${name}, from random points`, ...(await cast(fromPoints)) },
    { name: `${name}, from three views`, ...(await cast(fromViews)) },
  ];
  const still = { name, ...(await cast(fromPoints, (work) => rt.withStillScene(work))) };
  const closest = { name, ...(await closestPointRow(rt, model, bvh, points, Infinity, options)) };
  const value = rt.getStatistics().cpuBytes / triangleCount(model);
  return { casts, still, closest, memory: { name, value, unit: "B/triangle", atMost: 24 } };
}

/** Through the scene API, beside three-mesh-bvh at its fastest: the scene baked into one mesh under an SAH tree. */
export async function cpuModels(report, options) {
  const memory = [];
  for (const { title, names, isReal } of MODEL_GROUPS) {
    const [measured, casts] = [[], []];
    if (options.select(...names).length === 0) continue;
    report.table(`CPU: ${title}, castRayToRef, beside three-mesh-bvh baked`);
    for (const name of options.select(...names)) {
      const engine = createNullEngine();
      await report.guard(name, async () => {
        measured.push(await measure(engine, name, options));
        casts.push(...measured.at(-1).casts.map((row) => report.add(row)));
      });
      engine.dispose();
    }
    report.mean(casts, 2 * names.length, isReal ? 3 : undefined);
    for (const [key, query] of Object.entries({ still: "castRayToRef in withStillScene", closest: "closestPoint" })) {
      report.table(`CPU: ${title}, ${query}, from random points`);
      const rows = measured.map((one) => report.add(one[key]));
      report.mean(rows, names.length);
    }
    memory.push(...measured.map((one) => one.memory));
  }
  report.table("CPU: memory for picking, for each distinct triangle");
  for (const row of memory) report.add(row);
}
