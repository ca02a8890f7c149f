import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { MeshBVH } from "three-mesh-bvh";
import { compareAnswers } from "../harness/answers.js";
import { allocatedBytes } from "../harness/memory.js";
import { format } from "../harness/report.js";
import { bestOf } from "../harness/timing.js";
import { loadModel } from "../models/catalogue.js";
import { sampledIndex } from "../models/rays.js";
import { toThreeGeometry } from "../peers/threeScene.js";
import { pick, pickRays, withPlugin, withScene } from "./pickingScene.js";

/** Too many for the processor to learn their branches by heart. */
const PICK_RAYS = 4096;
/** Where a stock pick takes milliseconds, it gets an even sample of the rays. */
const STOCK_RAYS = 48;
const FIRST_PICKS = 20;
const MICROSECONDS_PER_MS = 1000;
/** Each side picks for this long in each round. */
const ROUND_MS = 300;

/** Picks all the rays again and again. Gives the µs of one pick in the best pass, and the answers. */
function pickRepeatedly(scene, rays, clock) {
  const answers = new Float32Array(rays.length);
  let best = Infinity;
  for (const end = clock() + ROUND_MS; clock() < end;) {
    const start = clock();
    for (let i = 0; i < rays.length; i++) answers[i] = pick(scene, rays[i]);
    best = Math.min(best, clock() - start);
  }
  return { time: (best / rays.length) * MICROSECONDS_PER_MS, answers };
}

async function repeatedRow(scene, model, { rounds, clock }, around = (rt, work) => work()) {
  const isTiny = model.name === "boxes";
  const rays = pickRays(model, PICK_RAYS);
  const length = isTiny ? PICK_RAYS : STOCK_RAYS;
  const stockRays = Array.from({ length }, (_, i) => rays[sampledIndex(i, length, PICK_RAYS)]);
  let stock, ours;
  const [peer, value] = await bestOf(
    rounds,
    () => (stock = pickRepeatedly(scene, stockRays, clock)).time,
    () => withPlugin(scene, (rt) => (ours = around(rt, () => pickRepeatedly(scene, rays, clock))).time),
  );
  const note = `${format((100 * ours.answers.filter((t) => t >= 0).length) / PICK_RAYS)}% of the rays hit`;
  const answers = compareAnswers(model, ours.answers, stock.answers);
  return { value, peer, unit: "µs", minRatio: isTiny || model.name === "small-meshes" ? 1 : 1000, answers, note };
}

/** Times the first pick of a new scene. The note shows whether its stall was only put off to a later one. */
async function firstPickRow(options, prepare, peerRun) {
  let [answers, longest] = [undefined, Infinity];
  const run = async (scene, model) => {
    const rays = pickRays(model, FIRST_PICKS);
    const [times, ours] = [[], []];
    await prepare?.(scene);
    for (const ray of rays) {
      const start = options.clock();
      scene.enableRayTracing();
      ours.push(pick(scene, ray));
      times.push(options.clock() - start);
    }
    scene.enableRayTracing().dispose();
    answers ??= compareAnswers(
      model,
      ours,
      rays.map((ray) => pick(scene, ray)),
    );
    longest = Math.min(longest, Math.max(...times));
    return times[0];
  };
  const [value, peer] = await bestOf(options.rounds, () => withScene("sponza", options, run), peerRun);
  return { value, peer, unit: "ms", answers, note: `the longest of the first ${FIRST_PICKS}: ${format(longest)} ms` };
}

function allocationRow(scene, model) {
  const rays = pickRays(model, PICK_RAYS);
  const result = new PickingInfo();
  return withPlugin(scene, (rt) => {
    const castAll = () => rays.forEach((ray) => rt.castRayToRef(ray, result));
    const bytes = Math.min(...Array.from({ length: 20 }, () => allocatedBytes(castAll)));
    return { value: bytes / PICK_RAYS, unit: "B/ray", atMost: 1, note: `${format(bytes)} B in all` };
  });
}

async function sponzaRows(report, options) {
  report.table("Picking: a new Sponza, beside three-mesh-bvh's default build");
  const { geometries } = await loadModel("sponza", options);
  const peerBuild = () => {
    const geometry = toThreeGeometry(geometries[0]);
    return options.time(() => new MeshBVH(geometry));
  };
  await report.row("first pick", async () => ({ ...(await firstPickRow(options, null, peerBuild)), minRatio: 2 }));
  await report.row("first pick after whenReadyAsync", () =>
    firstPickRow(options, (scene) => scene.enableRayTracing().whenReadyAsync()),
  );
  await report.row("allocation in castRayToRef", () => withScene("sponza", options, allocationRow));
}

/** `scene.pickWithRay` with the plugin and without, on a NullEngine. */
export async function cpuPicking(report, options) {
  if (options.select("sponza").length > 0) await report.guard("sponza", () => sponzaRows(report, options));
  report.table("Picking: scene.pickWithRay repeated within a frame, beside stock Babylon");
  for (const name of options.select("sponza", "dragon", "small-meshes", "instances-10k", "instances-100k", "boxes")) {
    const label = name === "instances-100k" ? `${name}, thin` : name;
    await report.row(label, () => withScene(name, options, (scene, model) => repeatedRow(scene, model, options)));
  }
  for (const name of options.select("small-meshes", "instances-10k")) {
    const row = (label, measure) => report.row(`${name}, ${label}`, () => withScene(name, options, measure));
    await row("in withStillScene", (scene, model) =>
      repeatedRow(scene, model, options, (rt, work) => rt.withStillScene(work)),
    );
    await row("frozen", (scene, model) => {
      for (const mesh of scene.meshes) mesh.freezeWorldMatrix();
      return repeatedRow(scene, model, options);
    });
  }
}
