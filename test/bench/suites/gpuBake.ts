import { mkdirSync, writeFileSync } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { BakeLightingAsync, PathTracer } from "../../../src/pure.js";
import { drawLinear, saveSheet, shrink } from "../../effects/lightingRig.js";
import { savePng } from "../../support/pictures.js";
import { renderPicture } from "../../support/webgpuEngine.js";
import { laptopTime, scriptTimes } from "../frames/measure.js";
import { FRAME_SCENES } from "../frames/scenes.js";
import { withEngine } from "../harness/engine.js";
import { format } from "../harness/report.js";
import { elapsed } from "../harness/timing.js";
import { hasReferences, judge, referenceScene } from "../lighting/references.js";

const MAX_SECONDS = { hotel: 5, sponza: 15 };
/** The default. */
const SAMPLES = 64;
/** The part of the progress in which texels are traced. */
const TRACING = [0.15, 0.98];
const SMALL = { size: 128, samples: 4, probeSpacing: 1e4 };

function countLitTexels({ light }) {
  let count = 0;
  for (let i = 0; i < light.length; i += 4) if (light[i] | light[i + 1] | light[i + 2] | light[i + 3]) count++;
  return count;
}

/** From the call to a frame that shows the bake. */
async function timeBake(scene, options) {
  const marks = [];
  const delays = monitorEventLoopDelay();
  let bake;
  delays.enable();
  const ms = await elapsed(async () => {
    const onProgress = (part) => part > TRACING[0] && part <= TRACING[1] && marks.push(performance.now());
    marks.push(performance.now());
    bake = await BakeLightingAsync(scene, { ...options, onProgress });
    delays.disable();
    await renderPicture(scene);
  });
  return { bake, ms, before: marks[1] - marks[0], tracing: marks.at(-1) - marks[1], stall: delays.max / 1e6 };
}

async function stillRate(scene, [width, height], samples) {
  const tracer = new PathTracer(scene);
  const marks = [];
  const onProgress = (part) => part > 0 && part <= 0.99 && marks.push(performance.now());
  await tracer.renderImageAsync({ width, height, samples, onProgress });
  tracer.dispose();
  return (width * height * samples) / (marks.at(-1) - marks[0]) / 1000;
}

async function timeScene(report, engine, name, options) {
  const { small, out } = options;
  const stages = [await FRAME_SCENES[name](engine, options), await FRAME_SCENES[name](engine, options)];
  const [{ scene, step }, twin] = stages;
  const row = (title, result) => report.row(`${name}: ${title}`, () => result);
  await Promise.all(stages.map((stage) => renderPicture(stage.scene)));
  const { bake, ms, before, tracing, stall } = await timeBake(scene, small ? SMALL : {});
  const { width, height, pageCount } = bake.contents.data;
  const note = `${pageCount} of ${width}x${height}; ${format(before)} ms before tracing, ${format(tracing)} ms of it; longest task ${format(stall)} ms`;
  await row("from the call to the lit scene", { value: ms / 1000, unit: "s", atMost: MAX_SECONDS[name], note });
  savePng(`${out}/bake-${name}.png`, await renderPicture(scene));
  if (!small) {
    const value = (countLitTexels(bake.contents.data) * SAMPLES) / tracing / 1000;
    const peer = await stillRate(twin.scene, options.gpuImage, 64);
    await row("samples, beside the path tracer's", { value, peer, unit: "Mpaths/s", minRatio: 0.5 });
  }
  for (const stage of stages) stage.scene.enableRayTracing().dispose();
  await twin.scene.whenReadyAsync();
  const [script, stockScript] = await scriptTimes(stages, small ? 1 : 40);
  const [baked, stock] = [
    await laptopTime(scene, small ? 1 : 12, step),
    await laptopTime(twin.scene, small ? 1 : 12, twin.step),
  ];
  await row("a baked frame", {
    value: baked.total / stock.total,
    unit: "x stock",
    atMost: 1.2,
    note: `${format(baked.total)} ms`,
  });
  await row("its JavaScript", { value: script / stockScript, unit: "x stock", note: `${format(script)} ms` });
  await row("saved", { value: (await bake.saveAsync()).byteLength / 2 ** 20, unit: "MiB" });
  for (const stage of stages) stage.scene.dispose();
}

async function compareWithCycles(report, engine, name, { small, out }) {
  const scene = await referenceScene(engine, name, 4, { shadows: false });
  const bake = await BakeLightingAsync(scene, {
    directLight: true,
    ...(name === "cornell" && { size: 1024 }),
    ...(small && SMALL),
  });
  scene.enableRayTracing().dispose();
  await scene.whenReadyAsync();
  const image = await drawLinear(scene, 2);
  const reference = judge(name);
  await report.row(`${name}: error beside Cycles`, () => ({ value: reference.error(image), unit: "%", atMost: 6 }));
  saveSheet(`${out}/bake-${name}-reference.png`, [image, shrink(image, 4)], { exposure: 4 });
  mkdirSync(out, { recursive: true });
  writeFileSync(`${out}/${name}.bake`, await bake.saveAsync());
  scene.dispose();
}

/** How long a bake takes, what its frames cost, and how near it comes to Cycles' pictures. */
export function gpuBake(report, options) {
  const [width, height] = options.gpuImage;
  const run = async (engine) => {
    report.table("GPU: baking with the default options. The first scene also compiles the kernels");
    for (const name of options.select(...(options.small ? ["hotel"] : ["hotel", "sponza", "town-hall", "car"])))
      await report.guard(name, () => timeScene(report, engine, name, options));
    if (!hasReferences) return report.print("\nNo comparison with Cycles: it needs RAYTRACING_REFERENCES.");
    for (const name of options.select("cornell", ...(options.small ? [] : ["sponza"])))
      await report.guard(name, () => compareWithCycles(report, engine, name, options));
  };
  return withEngine(run, { width, height });
}
