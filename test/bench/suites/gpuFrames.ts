import { describePasses, drawFrames, laptopTime, scriptTimes } from "../frames/measure.js";
import { FRAME_SCENES } from "../frames/scenes.js";
import { SETUPS } from "../frames/setups.js";
import { withEngine } from "../harness/engine.js";
import { format } from "../harness/report.js";

/** Before timing, in motion and at rest; and timed, a multiple of the probes' period. */
const FRAMES = { warmUp: 40, toRest: 280, timed: 12 };
const FEW_FRAMES = { warmUp: 1, toRest: 1, timed: 1 };
const MAX_MS = { sponza: { "sun and probes": 16.7, "sun, perPixel and reflections": 33 } };
/** What a traced sun may add, as a multiple of what cascaded maps add. */
const MAX_SUN = { sponza: 1, hotel: 1, "town-hall": 0.5 };
const MAX_SCRIPT = { "town-hall": 1.15 };
const MAX_AT_REST = 1.3;

async function timeScene(report, name, [staged, twin], frames) {
  const { scene, step } = staged;
  const results = {};
  for (const [title, add] of Object.entries(SETUPS)) {
    const added = add(staged);
    const isTraced = added.some((one) => one.rayTracing);
    await scene.whenReadyAsync();
    const [script, stockScript] = await scriptTimes([staged, twin], frames.warmUp);
    const moving = await laptopTime(scene, frames.timed, step);
    results[title] = { ms: moving.total };
    const { stock } = results;
    const row = (text, result) => report.row(`${name}: ${title}${text}`, () => result);
    await row("", { value: moving.total, unit: "ms", atMost: MAX_MS[name]?.[title], note: describePasses(moving) });
    const atMost = isTraced ? MAX_SCRIPT[name] : undefined;
    await row(", JavaScript", { value: script / stockScript, unit: "x stock", atMost, note: `${format(script)} ms` });
    if (isTraced && !staged.isAnimated) {
      await drawFrames(scene, frames.toRest, () => {});
      const { total } = await laptopTime(scene, frames.timed, () => {});
      await row(", at rest", { value: total / stock.ms, unit: "x stock", atMost: MAX_AT_REST });
    }
    for (const one of added) one.dispose();
  }
  const [value, peer] = ["sun", "cascaded maps"].map((title) => results[title].ms - results.stock.ms);
  const minRatio = MAX_SUN[name] && 1 / MAX_SUN[name];
  report.add({ name: `${name}: what a sun's shadows add, beside cascaded maps`, value, peer, unit: "ms", minRatio });
}

/** What effects add to the whole frame, pass by pass, while the camera and the sun turn. */
export function gpuFrames(report, options) {
  const [width, height] = options.gpuImage;
  const run = async (engine) => {
    report.table(`GPU: whole frames at ${width}x${height} in laptop time, with adapting off`);
    for (const name of options.select(...(options.small ? ["crowd"] : Object.keys(FRAME_SCENES)))) {
      await report.guard(name, async () => {
        // The second stays as it is, to time JavaScript against.
        const stages = [await FRAME_SCENES[name](engine, options), await FRAME_SCENES[name](engine, options)];
        await stages[1].scene.whenReadyAsync();
        await timeScene(report, name, stages, options.small ? FEW_FRAMES : FRAMES);
        for (const { scene } of stages) scene.dispose();
      });
    }
  };
  return withEngine(run, { width, height });
}
