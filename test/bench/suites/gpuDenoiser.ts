import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { lambert, linearScene, meanColor, relativeError, saveSheet } from "../../effects/lightingRig.js";
import { addSky } from "../frames/sky.js";
import { withEngine } from "../harness/engine.js";
import { format } from "../harness/report.js";
import { ourTracer, picturesAt, planOf } from "../stills/convergence.js";
import { judgeBy, meanOf, MEASURES } from "../stills/errors.js";
import { NOON, STILLS, stillScene } from "../stills/scenes.js";

const SAMPLES = { denoised: 32, raw: 512, reference: 2048 };
const FEW_SAMPLES = { denoised: 2, raw: 8, reference: 32 };
const FLOOR_SAMPLES = 64;

async function compareWithRaw(report, engine, name, options) {
  const samples = options.small ? FEW_SAMPLES : SAMPLES;
  const [width, height] = planOf(options).size;
  const scene = await stillScene(engine, name, [width, height]);
  const tracer = await ourTracer(scene);
  const [few, raw, whole] = await picturesAt(tracer, Object.values(samples));
  const denoised = await tracer.effect.renderImageAsync({ width, height, samples: samples.denoised, denoise: true });
  scene.dispose();
  // The reference's own noise is as large a part of the one's error as of the other's, where the two are equal.
  const errorsOf = judgeBy(raw, whole);
  const [before, after, target] = [few, { ...denoised, sampleCount: samples.raw }, raw].map(errorsOf);
  for (const measure of Object.keys(MEASURES)) {
    const [value, peer] = [100 * after[measure], 100 * target[measure]];
    const note = `${format(100 * before[measure])}% before denoising`;
    await report.row(`${name}: ${measure} error`, () => ({ value, peer, unit: "%", minRatio: 1, note }));
  }
  saveSheet(`${options.out}/denoised-${name}.png`, [few, denoised, raw, whole], {
    exposure: 0.6 / meanOf(whole),
    columns: 2,
  });
}

/** Every pixel has the same radiance, so all that they differ by is noise. */
async function floorNoise(engine, [width, height]) {
  const scene = linearScene(engine, { width, height, eye: [0, 3, -3], target: [0, 0, 0] });
  CreateGround("floor", { width: 100, height: 100 }, scene).material = lambert(scene, 0.5);
  await addSky(scene, NOON);
  const [image] = await picturesAt(await ourTracer(scene), [FLOOR_SAMPLES]);
  scene.dispose();
  const mean = meanColor(image);
  const value = 100 * relativeError(image, { data: image.data.map((_, i) => mean[i % 4]) });
  return { value, unit: "%", atMost: 3 };
}

/** What the path tracer's denoiser is worth in samples. A sheet shows few samples, those denoised, many, and the reference. */
export function gpuDenoiser(report, options) {
  const { denoised, raw } = options.small ? FEW_SAMPLES : SAMPLES;
  return withEngine(async (engine) => {
    report.table(`GPU: ${denoised} denoised samples, with ${raw} raw ones as the peer`);
    for (const name of options.select(...Object.keys(STILLS)))
      await report.guard(name, () => compareWithRaw(report, engine, name, options));
    const title = `open floor under the noon sky: noise at ${FLOOR_SAMPLES} raw samples`;
    await report.row(title, () => floorNoise(engine, planOf(options).size));
  });
}
