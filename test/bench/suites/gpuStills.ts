import { drawLinear, saveSheet } from "../../effects/lightingRig.js";
import { withEngine } from "../harness/engine.js";
import { format } from "../harness/report.js";
import { BOUNCES, ourTracer, picturesAt, planOf, sampleRate } from "../stills/convergence.js";
import { errorAt, judgeBy, meanOf, MEASURES, samplesToReach } from "../stills/errors.js";
import { STILLS, stillScene } from "../stills/scenes.js";

const MIN_RATIO = 4;
/** Steps of the peer's paths in a frame, for each pixel. The first is about its default. */
const PEER_BUDGETS = [0.5, 8];

/** Runs `tracer` on from the pictures that it has given. `curveOf` gives the errors of such pictures. */
async function converge(tracer, pictures, { reference }) {
  await tracer.advanceTo(reference);
  const converged = await tracer.read();
  const errorsOf = judgeBy(pictures.at(-1), converged);
  const curveOf = (some) => some.map((picture) => ({ samples: picture.sampleCount, ...errorsOf(picture) }));
  return { converged, curveOf };
}

async function measureOurs(scene, plan) {
  const tracer = await ourTracer(scene);
  const rate = await sampleRate(tracer, plan);
  const pictures = await picturesAt(tracer, plan.counts);
  const { converged, curveOf } = await converge(tracer, pictures, plan);
  return { rate, converged, curve: curveOf(pictures) };
}

/** Each kernel runs at its best budget. Their pictures are alike, so the faster makes the reference of both. */
async function measurePeer(tracers, plan) {
  const runs = [];
  for (const tracer of tracers) {
    const trials = [];
    for (const steps of PEER_BUDGETS) {
      const budget = (tracer.effect.frameBudget = steps * plan.size[0] * plan.size[1]);
      trials.push({ budget, rate: await sampleRate(tracer, plan) });
    }
    const [{ budget, rate }] = trials.sort((a, b) => b.rate - a.rate);
    tracer.effect.frameBudget = budget;
    runs.push({ tracer, rate, pictures: await picturesAt(tracer, plan.counts) });
  }
  const [fastest] = runs.sort((a, b) => b.rate - a.rate);
  const { converged, curveOf } = await converge(fastest.tracer, fastest.pictures, plan);
  return runs.map(({ tracer: { kernel }, rate, pictures }) => ({ kernel, rate, converged, curve: curveOf(pictures) }));
}

/** The error is the least that both sides reach. The peer's time is that of the kernel which is there first. */
function race(ours, peers, measure) {
  const leastOf = ({ curve }) => curve.at(-1)[measure];
  const error = peers.length > 0 ? Math.max(leastOf(ours), Math.min(...peers.map(leastOf))) : leastOf(ours);
  const timeOf = ({ curve, rate }) => (1000 * samplesToReach(curve, measure, error)) / rate;
  const [peer] = peers.toSorted((a, b) => timeOf(a) - timeOf(b));
  const note = [`to ${format(100 * error)}%`, ...(peer ? [`its ${peer.kernel}`] : [])].join("; ");
  return { value: timeOf(ours), peer: peer && timeOf(peer), unit: "ms", minRatio: MIN_RATIO, note };
}

async function compare(report, name, scene, loadPeer, plan, out) {
  const raster = await drawLinear(scene, 2);
  const ours = await measureOurs(scene, plan);
  const peers = loadPeer ? await measurePeer(await loadPeer(name, scene), plan) : [];
  const [peer] = peers;
  const row = (title, result) => report.row(`${name}: ${title}`, () => result);
  for (const measure of Object.keys(MEASURES))
    await row(`time to the same ${measure} error`, race(ours, peers, measure));
  const note = peers.map(({ kernel, rate }) => `${kernel} ${format(rate)}`).join(", ");
  await row("samples of each pixel", { value: ours.rate, peer: peer?.rate, unit: "/s", note });
  const samples = plan.counts.at(-3);
  for (const measure of Object.keys(MEASURES)) {
    const percentOf = ({ curve }) => 100 * errorAt(curve, measure, samples);
    const note = `ours at ${ours.curve.map((point) => `${point.samples}: ${format(100 * point[measure])}`).join(", ")}`;
    await row(`${measure} error at ${samples} samples`, {
      value: percentOf(ours),
      peer: peer && percentOf(peer),
      unit: "%",
      note,
    });
  }
  const mean = meanOf(ours.converged);
  if (peer) await row("mean radiance", { value: mean / meanOf(peer.converged), unit: "x the peer's" });
  const images = [raster, ours.converged, ...(peer ? [peer.converged] : [])];
  saveSheet(`${out}/still-${name}.png`, images, { exposure: 0.6 / mean, columns: 1 });
}

/** How soon the path tracer's noise falls, beside three-gpu-pathtracer's. A sheet shows the rasteriser, ours and the peer. */
export function gpuStills(report, options) {
  const plan = planOf(options);
  return withEngine(async (engine) => {
    report.table(
      `GPU: stills at ${plan.size.join("x")} with ${BOUNCES} bounces, by the clock, each against its own ${plan.reference} samples`,
    );
    const loadPeer = options.withPeer && (await (await import("../peers/threeStills.js")).preparePeerStills(plan.size));
    for (const name of options.select(...Object.keys(STILLS))) {
      await report.guard(name, async () => {
        const scene = await stillScene(engine, name, plan.size);
        await compare(report, name, scene, loadPeer, plan, options.out).finally(() => scene.dispose());
      });
    }
  });
}
