import { compareAnswers } from "../harness/answers.js";
import { endStretch, hasValgrind, instructionsOf, runCounted, setCounting } from "../harness/instructions.js";
import { format } from "../harness/report.js";
import { median } from "../harness/timing.js";
import { loadModel } from "../models/catalogue.js";
import { pick, pickRays, withPlugin, withScene } from "./pickingScene.js";

const SCENE = "instances-10k";
/** Enabling and disposing change prototypes, after which the compiler needs some frames to settle. */
const SETTLING_FRAMES = 12;
const FRAMES = 9;

/** Each sets a scene up, and gives what a frame does to it. A frame's positions depend on its number alone. */
const motions = {
  "all move": (scene) => {
    const heights = scene.meshes.map((mesh) => mesh.position.y);
    return (frame) => scene.meshes.forEach((mesh, i) => (mesh.position.y = heights[i] + Math.sin(i + frame / 10)));
  },
  "all move by assignment": (scene) => {
    const places = scene.meshes.map((mesh) => [mesh.position.y, mesh.position, mesh.rotationQuaternion]);
    return (frame) =>
      scene.meshes.forEach((mesh, i) => {
        const [height, position, rotation] = places[i];
        position.y = height + Math.sin(i + frame / 10);
        mesh.position = position;
        mesh.rotationQuaternion = rotation;
      });
  },
  "none moves": () => null,
  "frozen matrices": (scene) => scene.meshes.forEach((mesh) => mesh.freezeWorldMatrix()),
};
const MIN_RATIOS = { "all move": 2, "all move by assignment": 2, "none moves": 10, "frozen matrices": 100 };

/** Renders frames, with a pick after each one that has a ray. `lap` ends a stretch of work, and gives its measure. */
function runFrames(scene, animate, rays, count, lap = () => 0) {
  const [frames, picks, answers] = [[], [], []];
  for (let frame = 0; frame < count; frame++) {
    lap();
    animate?.(frame);
    scene.render();
    frames.push(lap());
    if (frame < rays.length) answers.push(pick(scene, rays[frame]));
    picks.push(lap());
  }
  return { frames, picks, answers };
}

/** The median instructions of a frame, and of the pick after it if there are rays. */
function countRun(scene, animate, rays) {
  runFrames(scene, animate, rays, rays.length || SETTLING_FRAMES);
  setCounting(true);
  const { frames, picks, answers } = runFrames(scene, animate, rays, FRAMES, endStretch);
  setCounting(false);
  const count = (stretches) => median(stretches.map(instructionsOf));
  return { frame: count(frames), pick: count(picks), answers };
}

/** Each side has a process of its own. */
export function countFrames({ motion, isStock, withPicks }, options) {
  return withScene(SCENE, options, (scene, model) => {
    const [animate, rays] = [motions[motion](scene), withPicks ? pickRays(model, 2 * SETTLING_FRAMES) : []];
    if (isStock) return countRun(scene, animate, rays);
    return withPlugin(scene, () => {
      // An app that has run for a while has compiled its picks, which a few dozen would not bring about.
      for (let i = 0; withPicks && i < 4000; i++) pick(scene, rays[i % rays.length]);
      return countRun(scene, animate, rays);
    });
  });
}

async function countedRows(report, model) {
  report.table("Frames: instructions among 10,000 instances, beside stock Babylon");
  for (const motion of Object.keys(motions)) {
    const countBoth = (withPicks, flags?) =>
      [true, false].map((isStock) => runCounted({ motion, isStock, withPicks }, flags));
    const [stock, ours] = countBoth(true);
    // What the compiler happens to inline changes a frame by 3% from one process to the next.
    const [stockFrame, ourFrame] = countBoth(false, ["--no-turbo-inlining"]).map(({ frame }) => frame);
    await report.row(`one pick a frame: ${motion}`, () => ({
      value: ours.pick / 1000,
      peer: stock.pick / 1000,
      unit: "thousand",
      minRatio: MIN_RATIOS[motion],
      answers: compareAnswers(model, ours.answers, stock.answers),
    }));
    await report.row(`added to a frame with no query: ${motion}`, () => ({
      value: 100 * (ourFrame / stockFrame - 1),
      unit: "%",
      atMost: 2,
      note: `${format(ourFrame - stockFrame)} on ${format(stockFrame)}`,
    }));
  }
}

/** The pick alone, which also pays for the cache that the frame has emptied. The two sides take turns. */
async function timedRow(scene, model, motion, { rounds, clock }) {
  const [animate, rays] = [motions[motion](scene), pickRays(model, SETTLING_FRAMES + FRAMES)];
  let last = 0;
  const lap = () => -last + (last = clock());
  const run = () => runFrames(scene, animate, rays, rays.length, lap);
  const [stock, ours] = [[], []];
  for (let round = 0; round < 2 * rounds; round++) {
    stock.push(run());
    ours.push(await withPlugin(scene, run));
  }
  const typical = (runs) => Math.min(...runs.map(({ picks }) => median(picks.slice(SETTLING_FRAMES))));
  const answers = compareAnswers(model, ours[0].answers, stock[0].answers);
  return { value: typical(ours), peer: typical(stock), unit: "ms", answers };
}

/** What the plugin costs in each frame of a scene of many meshes, on a NullEngine. */
export async function cpuFrames(report, options) {
  if (options.select(SCENE).length === 0) return;
  report.table("Frames: the time of one pick after each, among 10,000 instances, beside stock Babylon");
  for (const motion of Object.keys(motions)) {
    await report.row(motion, () =>
      withScene(SCENE, options, (scene, model) => timedRow(scene, model, motion, options)),
    );
  }
  if (hasValgrind()) await countedRows(report, await loadModel(SCENE, options));
  else report.print("\nInstall Valgrind to count the instructions of frames and picks.");
}
