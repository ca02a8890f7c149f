import { PathTracer, RayTracedShadowGenerator } from "../../../src/pure.js";
import { drawLinear, relativeError, saveSheet, shrink, traceTo } from "../../effects/lightingRig.js";
import { drawFrames, laptopTime } from "../frames/measure.js";
import { FRAME_SCENES } from "../frames/scenes.js";
import { withEngine } from "../harness/engine.js";
import { format } from "../harness/report.js";
import { addCluster, addLamps, arriveWithLamps, blockError, errorAgainstSums, traceDirect } from "../lighting/lamps.js";
import { pathRate } from "../lighting/measures.js";
import { referenceScene } from "../lighting/references.js";

const COUNTS = [16, 100, 1000];
/** Times the reference's size: 1920 by 1080. */
const SCALE = 10;
const ALBEDO = 0.6;
const FRAMES = { moving: 30, still: 60, warmUp: 8, timed: 8 };
const CHECKED_PIXELS = 150;
const PATHS = { bounces: 8, reference: 4096, milliseconds: 10 };

async function createNave(engine, scale) {
  const scene = await referenceScene(engine, "sponza", scale, { shadows: false });
  scene.lights[0].dispose();
  return scene;
}

/** Under the physical falloff Babylon's own sum depends on its tiles, so only lamps without a range have an exact one. */
export async function measureErrors(report, engine, out, falloff, counts = COUNTS, scale = SCALE) {
  const scene = await createNave(engine, scale);
  for (const material of scene.materials) if (falloff === "gltf") material.useGLTFLightFalloff = true;
  for (const count of counts) {
    const name = `${count} lamps, ${falloff} falloff`;
    const { lamps, move, container } = addCluster(scene, count, falloff === "gltf" ? undefined : Number.MAX_VALUE);
    const exact = await traceDirect(scene, 16);
    await scene.whenReadyAsync();
    const stock = await drawLinear(scene);
    new RayTracedShadowGenerator(container);
    await scene.whenReadyAsync();
    const moving = await arriveWithLamps(scene, move, FRAMES.moving);
    const still = await drawLinear(scene, FRAMES.still);
    const percent = (title, value, atMost, note) =>
      report.row(`${name}: ${title}`, () => ({ value, unit: "%", atMost, note }));
    const { bias, error } = errorAgainstSums(exact, scene, lamps, falloff, ALBEDO, CHECKED_PIXELS);
    const noise = `single pixels differ by ${format(error)}%`;
    await percent("the path-traced reference's bias, against sums in doubles", Math.abs(bias), 2, noise);
    await percent("still", blockError(still, exact), 5, `${format(blockError(stock, exact))}% with no shadows`);
    await percent("camera and lamps moving", blockError(moving, exact), 10);
    const images = [stock, exact, moving, still].map((image) => shrink(image, Math.ceil(image.width / 960)));
    saveSheet(`${out}/lamps-${count}-${falloff}.png`, images, { columns: 2 });
    container.dispose();
  }
  scene.dispose();
}

export async function measureTimes(report, engine, options) {
  const { scene, move: turn } = await FRAME_SCENES.sponza(engine, options);
  for (const light of [...scene.lights]) light.dispose();
  let fewest;
  for (const count of COUNTS) {
    const { move, container } = addCluster(scene, count);
    let frame = 0;
    const step = () => (turn(frame), move(frame++));
    const time = async () => {
      frame = 0;
      await scene.whenReadyAsync();
      const script = await drawFrames(scene, FRAMES.warmUp, step);
      return { script, ...(await laptopTime(scene, FRAMES.timed, step)) };
    };
    const stock = await time();
    new RayTracedShadowGenerator(container);
    const { total, byPass, script } = await time();
    const value = total - stock.total;
    const note = Object.entries(byPass)
      .map(([name, ms]) => `${name} ${ms.toFixed(1)}`)
      .join(", ");
    const row = (title, result) => report.row(`${count} moving lamps: ${title}`, () => result);
    await row("what shadows add, in laptop time", { value, unit: "ms", atMost: 10, note });
    if (fewest) await row(`beside ${COUNTS[0]} lamps`, { value: value / fewest, unit: "x", atMost: 1.5 });
    await row("what they add to JavaScript", { value: script - stock.script, unit: "ms" });
    fewest ??= value;
    container.dispose();
  }
  scene.dispose();
}

/** The error of the pixels of a small picture, with the paths that a large one would get in a fixed time. */
export async function measurePaths(report, engine) {
  const [large, small] = [await createNave(engine, SCALE / 2), await createNave(engine, 1)];
  for (const scene of [large, small]) addLamps(scene, 100, Number.MAX_VALUE);
  const rate = await pathRate(large, PATHS.bounces, 4, 6);
  const tracer = new PathTracer(small, { maxBounces: PATHS.bounces, rayBudget: 1e8 });
  const samples = Math.ceil((1000 * rate * PATHS.milliseconds) / (192 * 108));
  const [image, reference] = [await traceTo(tracer, samples), await traceTo(tracer, PATHS.reference)];
  const [value, note] = [100 * relativeError(image, reference), `${samples} samples at ${format(rate)} Mpaths/s`];
  await report.row(`100 lamps: the path tracer's error after ${PATHS.milliseconds} ms`, () => ({
    value,
    unit: "%",
    note,
  }));
  for (const scene of [large, small]) scene.dispose();
}

/** How near the shadows of many lamps in Sponza come to their exact light, and what they cost. */
export function gpuLamps(report, options) {
  if (options.small) return report.print("\nMany lamps are not measured with --small.");
  const [width, height] = options.gpuImage;
  const run = async (engine) => {
    report.table(`GPU: Sponza by lamplight at ${width}x${height}; errors are relative RMSE on 48 by 27 blocks`);
    for (const falloff of ["gltf", "physical"]) {
      await report.guard(falloff, () => measureErrors(report, engine, options.out, falloff));
    }
    await report.guard("times", () => measureTimes(report, engine, options));
    await report.guard("paths", () => measurePaths(report, engine));
  };
  return withEngine(run, { width, height });
}
