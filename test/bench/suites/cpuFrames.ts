import { compareAnswers } from "../harness/answers.js";
import { format } from "../harness/report.js";
import { median } from "../harness/timing.js";
import { pick, pickRays, withPlugin, withScene } from "./pickingScene.js";

/** Enabling and disposing change prototypes, after which the compiler needs some frames to settle. */
const SETTLING_FRAMES = 8;
const FRAMES = 12;

/** Renders frames, with a pick after each one that has a ray. Gives the ms of both, once settled, and the answers. */
function runFrames(scene, animate, rays, clock) {
  const [frames, picks, answers] = [[], [], []];
  for (let frame = 0; frame < SETTLING_FRAMES + FRAMES; frame++) {
    const start = clock();
    animate?.(frame);
    scene.render();
    const rendered = clock();
    if (frame < rays.length) answers.push(pick(scene, rays[frame]));
    picks.push(clock() - rendered);
    frames.push(rendered - start);
  }
  return { frames: frames.slice(SETTLING_FRAMES), picks: picks.slice(SETTLING_FRAMES), answers };
}

const fastestFrame = (runs) => Math.min(...runs.flatMap(({ frames }) => frames));
const typicalPick = (runs) => Math.min(...runs.map(({ picks }) => median(picks)));

/** Alternates stock and the plugin on one scene. `noise` is how far two halves of the stock runs are apart. */
async function compareFrames(scene, animate, rays, { rounds, clock }) {
  const [stock, ours] = [[], []];
  for (let round = 0; round < 2 * rounds; round++) {
    stock.push(runFrames(scene, animate, rays, clock));
    ours.push(await withPlugin(scene, () => runFrames(scene, animate, rays, clock)));
  }
  const frame = fastestFrame(stock);
  const noise = Math.abs(fastestFrame(stock.slice(0, rounds)) - fastestFrame(stock.slice(rounds)));
  return { stock, ours, frame, added: fastestFrame(ours) - frame, noise };
}

/** A frame plus a pick, minus a frame without the plugin. */
async function perFrameRow(scene, model, animate, options) {
  const rays = pickRays(model, SETTLING_FRAMES + FRAMES);
  const { stock, ours, frame, added, noise } = await compareFrames(scene, animate, rays, options);
  return {
    value: typicalPick(ours) + Math.max(0, added),
    peer: typicalPick(stock),
    unit: "ms",
    answers: compareAnswers(model, ours[0].answers, stock[0].answers),
    note: `pick ${format(typicalPick(ours))} ms, and ${format(added)} ± ${format(noise)} ms on a frame of ${format(frame)} ms`,
  };
}

/** Frames that follow a single pick. */
async function idleRow(scene, model, animate, options) {
  const { frame, added, noise } = await compareFrames(scene, animate, pickRays(model, 1), options);
  const note = `± ${format((100 * noise) / frame)}%, of a frame of ${format(frame)} ms`;
  return { value: (100 * added) / frame, unit: "%", atMost: 2, note };
}

/** Moves every mesh up and down; a frame's positions depend on its number alone. */
function bobbing(scene) {
  const heights = scene.meshes.map((mesh) => mesh.position.y);
  return (frame) => scene.meshes.forEach((mesh, i) => (mesh.position.y = heights[i] + Math.sin(i + frame / 10)));
}

const still = () => null;
const frozen = (scene) => scene.meshes.forEach((mesh) => mesh.freezeWorldMatrix());

/** What the plugin costs in each frame of a scene of many meshes, on a NullEngine. */
export async function cpuFrames(report, options) {
  if (options.select("instances-10k").length === 0) return;
  const row = (name, measure, setUp, target) =>
    report.row(name, () =>
      withScene("instances-10k", options, async (scene, model) => ({
        ...(await measure(scene, model, setUp(scene), options)),
        ...target,
      })),
    );
  report.table("Frames: one pick in each, among 10,000 instances, beside stock Babylon");
  await row("all move", perFrameRow, bobbing, { minRatio: 2 });
  await row("none moves", perFrameRow, still, { minRatio: 10 });
  await row("frozen matrices", perFrameRow, frozen, { minRatio: 100 });
  report.table("Frames: time added to one with no query, among 10,000 instances");
  await row("all move", idleRow, bobbing);
  await row("none moves", idleRow, still);
}
