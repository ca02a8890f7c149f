import { FRAME_SCENES } from "../frames/scenes.js";
import { SETUPS } from "../frames/setups.js";
import { timeStart } from "../frames/start.js";
import { withEngine } from "../harness/engine.js";

const MAX_BLOCK = 50;

/** Each setup gets an engine of its own, so that it finds no shader made. */
export async function gpuStart(report, options) {
  const [width, height] = options.gpuImage;
  for (const name of options.select("sponza", "hotel", "town-hall", "car")) {
    report.table(`GPU: starting effects on ${name}, beside stock's first frames`);
    for (const setup of ["sun", "sun and probes", "sun, perPixel and reflections"]) {
      const measure = async (engine) => {
        const stage = await FRAME_SCENES[name](engine, options);
        const stock = await timeStart(stage.scene, () => [stage.scene]);
        const frame = (await timeStart(stage.scene, () => [])).longest;
        const { longest, firstLit } = await timeStart(stage.scene, () => SETUPS[setup](stage));
        const note = `a stock frame is ${Math.round(frame)} ms of it`;
        const block = { value: longest, peer: stock.longest, atMost: MAX_BLOCK + frame, note };
        await report.row(`${setup}: longest block`, () => ({ ...block, unit: "ms" }));
        await report.row(`${setup}: first lit frame`, () => ({ value: firstLit, peer: stock.firstLit, unit: "ms" }));
      };
      await report.guard(setup, () => withEngine(measure, { width, height }));
    }
  }
}
