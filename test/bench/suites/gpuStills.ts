import { drawLinear, saveSheet } from "../../effects/lightingRig.js";
import { withEngine } from "../harness/engine.js";
import { format } from "../harness/report.js";
import { BOUNCES, countsOf, ourTracer, picturesAt, planOf, sampleRate } from "../stills/convergence.js";
import { errorAt, judgeBy, meanOf, MEASURES, samplesToReach } from "../stills/errors.js";
import { STILLS, stillScene } from "../stills/scenes.js";

const MIN_RATIO = 4;
/** Steps of the peer's paths in a frame, for each pixel. Half a step is about its default. */
const PEER_BUDGETS = [0.5, 8];
/** The peer's settings in each comparison. On screen both sides tame fireflies, and these are its defaults. */
const VIEWS = {
  unbiased: { clampIndirect: 0, filterGlossyFactor: 0 },
  "on screen": { clampIndirect: 10, filterGlossyFactor: 1 },
};

/** The last picture is the converged one, and the others make the curve of errors. */
function toRun(pictures, rate) {
  const [converged, early] = [pictures.at(-1), pictures.slice(0, -1)];
  const errorsOf = judgeBy(early.at(-1), converged);
  return { rate, converged, curve: early.map((picture) => ({ samples: picture.sampleCount, ...errorsOf(picture) })) };
}

async function measureOurs(scene, plan) {
  const tracer = await ourTracer(scene);
  const rate = await sampleRate(tracer, plan);
  const readBoth = async () => ({ unbiased: await tracer.read(), "on screen": await tracer.readShown() });
  const pairs = await picturesAt(tracer, countsOf(plan, rate), readBoth);
  return Object.fromEntries(
    Object.keys(VIEWS).map((view) => [
      view,
      toRun(
        pairs.map((pair) => pair[view]),
        rate,
      ),
    ]),
  );
}

/** With the budget that gives the most samples a second. */
async function measurePeer(tracer, plan) {
  Object.assign(tracer.effect, VIEWS.unbiased);
  const trials = [];
  for (const steps of PEER_BUDGETS) {
    const budget = (tracer.effect.frameBudget = steps * plan.size[0] * plan.size[1]);
    trials.push({ budget, rate: await sampleRate(tracer, plan) });
  }
  const [{ budget, rate }] = trials.sort((a, b) => b.rate - a.rate);
  const runs = {
    note: trials.map((trial) => `${format(trial.rate)} at a budget of ${format(trial.budget)}`).join(", "),
  };
  for (const [view, settings] of Object.entries(VIEWS)) {
    Object.assign(tracer.effect, settings, { frameBudget: budget });
    runs[view] = toRun(await picturesAt(tracer, countsOf(plan, rate)), rate);
  }
  return runs;
}

/** The error is the least that both sides reach. */
function race(runs, measure) {
  const error = Math.max(...runs.map(({ curve }) => curve.at(-1)[measure]));
  const [value, peer] = runs.map(({ curve, rate }) => (1000 * samplesToReach(curve, measure, error)) / rate);
  return { value, peer, unit: "ms", minRatio: MIN_RATIO, note: `to ${format(100 * error)}%` };
}

function atEqualSamples(runs, measure, samples) {
  const [value, peer] = runs.map(({ curve }) => 100 * errorAt(curve, measure, samples));
  const describe = ({ curve }) =>
    curve.map((point) => `${format(point.samples)}: ${format(100 * point[measure])}`).join(", ");
  return { value, peer, unit: "%", note: runs.map(describe).join("; the peer at ") };
}

async function compare(report, name, scene, loadPeer, plan, out) {
  // The first frame makes the target that glass refracts, whose materials must then compile.
  await drawLinear(scene);
  await scene.whenReadyAsync();
  const raster = await drawLinear(scene, 2);
  const sides = [await measureOurs(scene, plan)];
  if (loadPeer) sides.push(await measurePeer(await loadPeer(name, scene), plan));
  const row = (title, result) => report.row(`${name}: ${title}`, () => result);
  const [value, peer] = sides.map(({ unbiased }) => unbiased.rate);
  await row("samples of each pixel", { value, peer, unit: "/s", note: sides[1]?.note });
  for (const view of Object.keys(VIEWS)) {
    const runs = sides.map((side) => side[view]);
    const samples = Math.floor(Math.min(...runs.map(({ curve }) => curve.at(-1).samples)));
    for (const measure of Object.keys(MEASURES)) {
      await row(`${view}, time to the same ${measure} error`, race(runs, measure));
      await row(`${view}, ${measure} error at ${samples} samples`, atEqualSamples(runs, measure, samples));
    }
  }
  const means = sides.map(({ unbiased }) => meanOf(unbiased.converged));
  const note = `of ${sides.map(({ unbiased }) => format(unbiased.converged.sampleCount)).join(" and ")} samples`;
  if (loadPeer) await row("mean radiance", { value: means[0] / means[1], unit: "x the peer's", note });
  const images = [raster, ...sides.map((side) => side["on screen"].converged)];
  saveSheet(`${out}/still-${name}.png`, images, { exposure: 0.6 / means[0], columns: 1 });
}

/** How soon the path tracer's noise falls, beside three-gpu-pathtracer's. A sheet shows the rasteriser, ours and the peer. */
export function gpuStills(report, options) {
  const plan = planOf(options);
  return withEngine(async (engine) => {
    report.table(
      `GPU: stills at ${plan.size.join("x")} with ${BOUNCES} bounces, by the clock, each against its own converged picture`,
    );
    const loadPeer =
      options.withPeer &&
      (await (await import("../peers/threeStills.js")).preparePeerStills(plan.size, options.peerKernel));
    for (const name of options.select(...Object.keys(STILLS))) {
      await report.guard(name, async () => {
        const scene = await stillScene(engine, name, plan.size);
        await compare(report, name, scene, loadPeer, plan, options.out).finally(() => scene.dispose());
      });
    }
  });
}
