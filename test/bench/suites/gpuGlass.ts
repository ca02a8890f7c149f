import { addGlassScene, VIEW } from "../../effects/cycles/babylonScene.js";
import { BLOCK, cyclesBlocks } from "../../effects/cycles/references.js";
import { BOUNCES, GLASS_SCENES, SIZE } from "../../effects/cycles/scenes.js";
import { linearScene, relativeError, saveSheet, shrink } from "../../effects/lightingRig.js";
import { withEngine } from "../harness/engine.js";
import { ourTracer } from "../stills/convergence.js";
import { meanOf } from "../stills/errors.js";

/** The path tracer's glass beside Cycles'. */
export function gpuGlass(report, { small, out }) {
  // More pixels fill a GPU better than more samples do.
  const [scale, samples] = small ? [1, 32] : [8, 64];
  return withEngine(async (engine) => {
    report.table(
      `GPU: glass at ${samples * scale ** 2} samples beside Cycles, as relative RMSE on blocks of 4 by 4 pixels`,
    );
    for (const name of Object.keys(GLASS_SCENES)) {
      await report.row(name, async () => {
        const scene = linearScene(engine, { ...VIEW, width: scale * SIZE[0], height: scale * SIZE[1] });
        addGlassScene(scene, name);
        const tracer = await ourTracer(scene, BOUNCES);
        await tracer.advanceTo(samples);
        const image = await tracer.read();
        scene.dispose();
        saveSheet(`${out}/glass-${name}.png`, [image], { exposure: 2 });
        const [ours, cycles] = [shrink(image, scale * BLOCK), cyclesBlocks(name)];
        const note = `mean ${(meanOf(ours) / meanOf(cycles)).toFixed(3)} of Cycles'`;
        return { value: 100 * relativeError(ours, cycles), unit: "%", atMost: 3, note };
      });
    }
  });
}
