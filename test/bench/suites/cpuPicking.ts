import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { MeshBVH } from "three-mesh-bvh";
import { compareAnswers } from "../harness/answers.js";
import { format } from "../harness/report.js";
import { bestOf, elapsed, median } from "../harness/timing.js";
import { createNullEngine, toBabylonScene } from "../models/babylonScene.js";
import { loadModel } from "../models/catalogue.js";
import { primaryRays, sample, workload } from "../models/rays.js";
import { toThreeGeometry } from "../peers/threeScene.js";

const PICK_RAYS = 64;
const MICROSECONDS_PER_MS = 1000;
/** Each side picks for this long in each round. */
const ROUND_MS = 300;
const FRAMES = 40;
/** Frames without a query that come before the idle cost is measured. */
const SETTLING_FRAMES = 150;

/** Rays through the picture. Stock's edge slack is off, so that both sides answer the same question. */
function pickRays(model) {
  const { rays } = sample(workload("primary", primaryRays(model, 200, 112)), PICK_RAYS);
  return Array.from({ length: PICK_RAYS }, (_, i) => {
    const [origin, direction] = [Vector3.FromArray(rays, 8 * i), Vector3.FromArray(rays, 8 * i + 4).normalize()];
    return new Ray(origin, direction, Number.MAX_VALUE, 0);
  });
}

const distanceOf = ({ hit, distance }) => (hit ? distance : -1);

async function withScene(name, options, use) {
  const model = await loadModel(name, options);
  const engine = createNullEngine();
  try {
    const scene = toBabylonScene(engine, model, { thin: name === "instances-100k" });
    await scene.whenReadyAsync();
    scene.render();
    return await use(scene, model, pickRays(model));
  } finally {
    engine.dispose();
  }
}

/** Runs `use` with the plugin ready, and leaves the scene stock again. */
async function withPlugin(scene, use) {
  const rt = scene.enableRayTracing();
  try {
    await rt.whenReadyAsync();
    return await use();
  } finally {
    rt.dispose();
  }
}

/** Picks all the rays again and again. Gives the µs of one pick in the best pass, and the answers. */
function pickRepeatedly(scene, rays, duration) {
  const answers = new Float32Array(rays.length);
  let best = Infinity;
  for (const end = performance.now() + duration; performance.now() < end;) {
    const start = performance.now();
    for (let i = 0; i < rays.length; i++) answers[i] = distanceOf(scene.pickWithRay(rays[i]));
    best = Math.min(best, performance.now() - start);
  }
  return { time: (best / rays.length) * MICROSECONDS_PER_MS, answers };
}

async function repeatedRow(scene, model, rays, { rounds }) {
  let stock, ours;
  const [peer, value] = await bestOf(
    rounds,
    () => (stock = pickRepeatedly(scene, rays, ROUND_MS)).time,
    () => withPlugin(scene, () => (ours = pickRepeatedly(scene, rays, ROUND_MS)).time),
  );
  const note = `${stock.answers.filter((t) => t >= 0).length} of ${rays.length} rays hit`;
  const answers = compareAnswers(model, ours.answers, stock.answers);
  return { value, peer, unit: "µs", minRatio: model.name === "boxes" ? 1 : 1000, answers, note };
}

/** Renders frames, each followed by a pick if there are `rays`. Gives the median ms of each, and the answers. */
function runFrames(scene, animate, count, rays) {
  const [frames, picks, answers] = [[], [], []];
  for (let frame = 0; frame < count; frame++) {
    const start = performance.now();
    animate?.(frame);
    scene.render();
    const rendered = performance.now();
    if (rays) answers.push(distanceOf(scene.pickWithRay(rays[frame % rays.length])));
    picks.push(performance.now() - rendered);
    frames.push(rendered - start);
  }
  return { frame: median(frames), pick: median(picks), answers };
}

/** Bobs every mesh; a frame's positions depend on its number alone. */
function bobbing(scene) {
  const heights = scene.meshes.map((mesh) => mesh.position.y);
  return (frame) => scene.meshes.forEach((mesh, i) => (mesh.position.y = heights[i] + Math.sin(i + frame / 10)));
}

const least = (runs, key) => Math.min(...runs.map((run) => run[key]));

/** A frame plus a pick, minus a frame without the plugin. */
async function perFrameRow(scene, model, rays, animate, { rounds }) {
  const [stock, ours] = [[], []];
  for (let round = 0; round < rounds; round++) {
    stock.push(runFrames(scene, animate, FRAMES, rays));
    ours.push(await withPlugin(scene, () => runFrames(scene, animate, FRAMES, rays)));
  }
  const [frame, pick] = [least(stock, "frame"), least(ours, "pick")];
  const added = least(ours, "frame") - frame;
  return {
    value: pick + Math.max(0, added),
    peer: least(stock, "pick"),
    unit: "ms",
    answers: compareAnswers(model, ours[0].answers, stock[0].answers),
    note: `pick ${format(pick)} ms; frame ${format(frame)} ms without the plugin and ${format(frame + added)} ms with it`,
  };
}

async function idleRow(scene, rays, animate, { rounds }) {
  const idleFrame = () => runFrames(scene, animate, FRAMES).frame;
  const afterPick = () => (scene.pickWithRay(rays[0]), runFrames(scene, animate, SETTLING_FRAMES), idleFrame());
  const [stock, ours] = await bestOf(rounds, afterPick, () => withPlugin(scene, afterPick));
  return { value: 100 * (ours / stock - 1), unit: "%", atMost: 2, note: `of a frame of ${format(stock)} ms` };
}

/** Times the first pick of a new scene, which `prepare` may ready beforehand. */
async function firstPickRow(options, prepare, peerRun) {
  let answers;
  const run = () =>
    withScene("sponza", options, async (scene, model, [ray]) => {
      await prepare?.(scene);
      let info;
      const ms = await elapsed(() => (scene.enableRayTracing(), (info = scene.pickWithRay(ray))));
      scene.enableRayTracing().dispose();
      answers = compareAnswers(model, [distanceOf(info)], [distanceOf(scene.pickWithRay(ray))]);
      return ms;
    });
  const [value, peer] = await bestOf(options.rounds, run, peerRun);
  return { value, peer, unit: "ms", answers };
}

async function firstPickRows(report, options) {
  report.table("Picking: the first pick on a new Sponza, beside three-mesh-bvh's default build");
  const { geometries } = await loadModel("sponza", options);
  const peerBuild = () => {
    const geometry = toThreeGeometry(geometries[0]);
    return elapsed(() => new MeshBVH(geometry));
  };
  await report.row("enable and pick", async () => ({ ...(await firstPickRow(options, null, peerBuild)), minRatio: 2 }));
  await report.row("after whenReadyAsync", () =>
    firstPickRow(options, (scene) => scene.enableRayTracing().whenReadyAsync()),
  );
}

async function perFrameRows(report, options) {
  report.table("Picking: one pick for each frame among 10,000 instances, beside stock Babylon");
  const still = () => null;
  const frozen = (scene) => scene.meshes.forEach((mesh) => mesh.freezeWorldMatrix());
  for (const [name, setUp, minRatio] of [
    ["all move", bobbing, 2],
    ["none moves", still, 10],
    ["frozen", frozen, 100],
  ]) {
    await report.row(name, () =>
      withScene("instances-10k", options, async (scene, model, rays) => ({
        ...(await perFrameRow(scene, model, rays, setUp(scene), options)),
        minRatio,
      })),
    );
  }
  for (const [name, setUp] of [
    ["all move", bobbing],
    ["none moves", still],
  ]) {
    await report.row(`${name}, no query: added to a frame`, () =>
      withScene("instances-10k", options, (scene, _model, rays) => idleRow(scene, rays, setUp(scene), options)),
    );
  }
}

/** `scene.pickWithRay` with the plugin and without, on a NullEngine. */
export async function cpuPicking(report, options) {
  if (options.select("sponza").length > 0) await report.guard("sponza", () => firstPickRows(report, options));
  report.table("Picking: scene.pickWithRay repeated within a frame, beside stock Babylon");
  for (const name of options.select("sponza", "dragon", "instances-10k", "instances-100k", "boxes")) {
    const label = name === "instances-100k" ? `${name}, thin` : name;
    await report.row(label, () => withScene(name, options, (...scene) => repeatedRow(...scene, options)));
  }
  if (options.select("instances-10k").length > 0) await perFrameRows(report, options);
}
